// Batches with more chains, longer chains and more levels than fit a fixed table, a 16-bit index or one side of a grid.
#include "areas.hpp"
#include "verify.hpp"

namespace sheaf::check {
namespace {

constexpr std::int64_t many_items = 66'000;
constexpr std::int64_t many_levels = 1'100;  // fewer, since each may cost a launch

/// Item i does `x[to] += x[from] * x[by]`, in an array that starts with `1, 1, 0, 0...`.
struct Product {
  std::int64_t to, from, by;
};
using Pattern = Product (*)(std::int64_t i);

struct ProductOp {
  std::uint32_t number;
  DataType type;
};

ProductOp claimed_product_op(const Backend& backend) {
  for (const DataType type : {DataType::f32, DataType::f64}) {
    if (backend.supports("axpy", type)) return {SHEAF_OP_AXPY, type};
    if (backend.supports("gemm", type)) return {SHEAF_OP_GEMM, type};
  }
  skip("the backend claims none of the ops that it uses");
}

Program products(ProductOp op, Pattern pattern, std::int64_t count) {
  Program program{{{op.type, std::vector<double>(count + 2), true}}, {}};
  program.arrays[0].values[0] = program.arrays[0].values[1] = 1;
  for (std::int64_t i = 0; i < count; ++i) {
    const Product places = pattern(i);
    const View to{.offset = places.to};
    const View from{.offset = places.from};
    const View by{.offset = places.by};
    program.items.push_back(op.number == SHEAF_OP_AXPY ? Item{op.number, {from, to}, {{.element = by}}}
                                                       : Item{op.number, {from, by, to}, {{1}, {1}}});
  }
  return program;
}

void verify_many(const Subject& subject, Pattern pattern, std::int64_t count) {
  const ProductOp op = claimed_product_op(subject.backend);
  verify_up_to(subject, count, [&](std::int64_t items) { return modelled(products(op, pattern, items)); });
}

Product side_by_side(std::int64_t i) { return {i + 2, 0, 1}; }

Product into_one_sum(std::int64_t /*i*/) { return {2, 0, 1}; }

/// Both items of a level need both of the level before.
Product in_pairs(std::int64_t i) { return {i + 2, i, i ^ 1}; }

}  // namespace

CaseList large_cases() {
  return {{"large/many_chains", [](const Subject& subject) { verify_many(subject, side_by_side, many_items); }},
          {"large/long_chain", [](const Subject& subject) { verify_many(subject, into_one_sum, many_items); }},
          {"large/many_levels", [](const Subject& subject) { verify_many(subject, in_pairs, 2 * many_levels); }}};
}

}  // namespace sheaf::check
