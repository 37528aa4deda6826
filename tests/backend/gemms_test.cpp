// The bulk form of Gemm.
#include "checks.hpp"
#include "model/host_model.hpp"
#include "model/random.hpp"

namespace sheaf::test {
namespace {

Layout layout(bool column_major) { return column_major ? Layout::column_major : Layout::row_major; }

View packed(std::size_t array, std::int64_t rows, std::int64_t cols, std::int64_t offset, Layout order) {
  View view = lay_out(rows, cols, {.column_major = order == Layout::column_major});
  view.array = array;
  view.offset = offset;
  return view;
}

/// Products into a few shared blocks, with each array of integers in another type.
struct BlockProducts {
  std::vector<std::uint8_t> m;
  std::vector<std::int16_t> n;
  std::vector<std::int32_t> k;
  std::vector<std::uint32_t> a_offsets;
  std::vector<std::size_t> b_offsets;
  std::vector<std::int64_t> c_offsets;

  BlockProducts(Random& random, int count) {
    for (int i = 0; i < count; ++i) {
      const std::int64_t block = random.between(0, 15);
      m.push_back(block == 0 ? 130 : block);  // past the range of a signed byte
      n.push_back(block * 7 % 16 + 1);
      k.push_back(random.between(0, 13));
      a_offsets.push_back(random.between(0, 2000));
      b_offsets.push_back(random.between(0, 2000));
      c_offsets.push_back(block * 250);
    }
  }

  [[nodiscard]] std::vector<Item> items(const Gemms& form, double alpha) const {
    std::vector<Item> all;
    all.reserve(m.size());
    for (std::size_t i = 0; i < m.size(); ++i) {
      all.push_back(
          {SHEAF_OP_GEMM,
           {packed(0, m[i], k[i], a_offsets[i], form.a_layout), packed(1, k[i], n[i], b_offsets[i], form.b_layout),
            packed(2, m[i], n[i], c_offsets[i], form.c_layout)},
           {{alpha}, {1}}});
    }
    return all;
  }
};

TEST_CASE_TEMPLATE("Gemms matches the host model in all eight layouts", T, float, double) {
  Random random(51);
  for (unsigned layouts = 0; layouts < 8; ++layouts) {
    CAPTURE(layouts);
    Program program{Arrays(3, {data_type_of<T>, Doubles(4000)}), {}};
    std::vector<DataBuffer> buffers;
    for (Array& array : program.arrays) {
      for (double& value : array.values) value = random.value(Values::integers);
      buffers.push_back(buffer_of(array.type, array.values));
    }
    const BlockProducts products(random, 700);
    const DataBuffer alpha = backend().upload(Floats{-2});
    const Gemms gemms{buffers[0],
                      buffers[1],
                      buffers[2],
                      products.m,
                      products.n,
                      products.k,
                      products.a_offsets,
                      products.b_offsets,
                      products.c_offsets,
                      layouts % 3 == 0 ? Scalar(alpha.element(0)) : Scalar(-2),
                      1,
                      layout((layouts & 1U) != 0),
                      layout((layouts & 2U) != 0),
                      layout((layouts & 4U) != 0)};
    run(gemms);

    program.items = products.items(gemms, -2);
    Arrays got;
    for (const DataBuffer& buffer : buffers) got.push_back({buffer.type(), buffer.to_vector<double>()});
    check_no_fault(compare_values(program, got, run_on_host(program)));
  }
}

TEST_CASE("Gemms takes its place among other items, and needs its arrays only for the call") {
  const DataBuffer x = counting(DataType::f32, 4);
  Batch batch = batch_of(Fill{x.element(0), 3});
  {
    const std::vector<int> ones{1, 1};
    const std::vector<int> from{0, 1};
    const std::vector<int> to{1, 2};
    batch.add(Gemms{x, x, x, ones, ones, ones, from, from, to});
  }
  batch.add(Axpy{x.element(2), x.element(3)});
  CHECK(batch.size() == 4);
  backend().executor().run(batch);
  CHECK(x.to_vector<float>() == Floats{3, 9, 81, 85});
}

TEST_CASE("Gemms with arrays of different lengths throws, and leaves the batch as it was") {
  const DataBuffer x = counting(DataType::f32, 2);
  const std::vector<int> three(3, 1);
  const std::vector<int> five(5, 1);
  Batch batch = batch_of(Scale{x.vector(2), 2});
  for (Integers Gemms::*array :
       {&Gemms::m, &Gemms::n, &Gemms::k, &Gemms::a_offsets, &Gemms::b_offsets, &Gemms::c_offsets}) {
    Gemms gemms{x, x, x, three, three, three, three, three, three};
    gemms.*array = five;
    check_error(ErrorCode::invalid_argument, {"3", "5"}, [&] { batch.add(gemms); });
  }
  batch.add(Gemms{x, x, x, {}, {}, {}, {}, {}, {}});
  CHECK(batch.size() == 1);
  backend().executor().run(batch);
  CHECK(x.to_vector<float>() == Floats{2, 4});
}

}  // namespace
}  // namespace sheaf::test
