// Batches with more chains, longer chains and more levels than fit a fixed table, a 16-bit index or one side of a grid.
#include <fmt/core.h>

#include <numeric>
#include <optional>

#include "areas.hpp"
#include "verify.hpp"

namespace sheaf::check {
namespace {

constexpr std::int64_t many_items = 66'000;
constexpr std::int64_t many_levels = 1'100;  // fewer, since each may cost a launch
constexpr std::size_t items_shown_of_many = 3;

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

std::optional<Finding> try_products(const Subject& subject, const Program& program) {
  if (!subject.begin_step({})) return Finding{"the process ends"};
  try {
    return judge(modelled(program), in_one_batch()(subject.backend, program));
  } catch (const Error& error) {
    return Finding{"a legal batch ended in an error", "no error", error.what()};
  }
}

/// A failure names the count from which batches fail, since that is the limit to look for.
void verify_many(const Subject& subject, Pattern pattern, std::int64_t count) {
  const ProductOp op = claimed_product_op(subject.backend);
  std::optional<Finding> finding = try_products(subject, products(op, pattern, count));
  if (!finding) return;
  for (std::int64_t passing = 0; passing + 1 < count;) {
    const std::int64_t middle = std::midpoint(passing, count);
    std::optional<Finding> smaller = try_products(subject, products(op, pattern, middle));
    (smaller ? count : passing) = middle;
    if (smaller) finding = std::move(smaller);
  }
  finding->problem += fmt::format(", in a batch of {} items that begins like this; {} pass", count, count - 1);
  finding->items = describe_items(products(op, pattern, count), items_shown_of_many);
  fail(*finding);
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
