// Bad input and a lack of memory, which every rank hears of, whichever one has met it.
#include <cmath>
#include <numeric>

#include "sparse/model.hpp"

namespace sheaf::test {
namespace {

TEST_CASE("operands that do not go together are refused by name") {
  on_each_grid([](const Grid& grid) {
    const auto zeros = [&](const Ints& rows, const Ints& cols) {
      return BlockSparse::zeros(grid, DataType::f64, {rows, cols});
    };
    const BlockSparse x = zeros({1, 2}, {1, 2});
    const BlockSparse y = zeros({2, 1}, {3});
    const DataBuffer three = grid.backend().zeros(DataType::f64, 3);
    const std::pair<Words, std::function<void()>> cases[] = {
        {{"block 0", "size 1 in the columns of a", "2 in the rows of b"}, [&] { (void)multiply(x, y); }},
        {{"the columns of a have 2", "the columns of b have 1"}, [&] { (void)multiply(x, y, {.transpose_b = true}); }},
        {{"the rows of c", "the rows of a"}, [&] { multiply_into(y, x, x); }},
        {{"add", "the rows of b"}, [&] { (void)add(x, y); }},
        {{"dot", "the rows of the other"}, [&] { (void)x.dot(y); }},
        {{"trace", "the rows", "the columns"}, [&] { (void)y.trace(); }},
        {{"a is f64 but b is f32"},
         [&] {
           (void)add(x, BlockSparse::identity(grid, DataType::f32, Ints{1, 2}));
         }},
        {{"different grids"},
         [&] {
           (void)add(x, BlockSparse::identity(backend(), DataType::f64, Ints{1, 2}));
         }},
        {{"BlockSparse", "empty"}, [&] { (void)multiply({}, x); }},
        {{"filter is nan"}, [&] { x.filter(std::nan("")); }},
        {{"filter is -1"}, [&] { (void)multiply(x, x, {.filter = -1}); }},
        {{"retain_sparsity", "multiply_into"}, [&] { (void)multiply(x, x, {.retain_sparsity = true}); }},
        {{"x and y overlap"}, [&] { multiply_into(three, x, three); }},
        {{"3 x 3", "2 and 3"}, [&] { multiply_into(three, x, grid.backend().zeros(DataType::f64, 2)); }},
        {{"col_blocks[1] is -2"},
         [&] {
           (void)zeros({1}, {1, -2});
         }},
    };
    for (const auto& [words, call] : cases) check_error(ErrorCode::invalid_argument, words, call);
    check_error(ErrorCode::out_of_range, {"no block (2, 0)"}, [&] { (void)x.block(2, 0); });
    check_error(ErrorCode::unsupported, {"i32"}, [&] {
      (void)BlockSparse::from_entries(grid, {Ints{1}, Ints{1}}, Ints{0}, Ints{0}, Ints{1});
    });
  });
}

TEST_CASE("bad input on one rank is the same error on all") {
  on_each_grid([](const Grid& grid) {
    const Ints sizes{2, 2};
    const BlockSparse one = BlockSparse::identity(grid, DataType::f64, sizes);
    const bool is_bad = grid.rank() == one.owner(1, 1);
    const Ints places = is_bad ? Ints{1, 1} : Ints{};
    const DataBuffer values = grid.backend().zeros(DataType::f64, 8);
    const Words suffix = grid.size() > 1 ? Words{"rank " + std::to_string(one.owner(1, 1))} : Words{};
    const auto entry_outside = [&] {
      (void)BlockSparse::from_entries(grid, {sizes, sizes}, Ints{is_bad ? 4 : 0}, Ints{0}, Doubles{1});
    };
    check_error(ErrorCode::out_of_range, {"entry 0", "(4, 0)"}, entry_outside);
    check_error(ErrorCode::out_of_range, suffix, entry_outside);
    check_error(ErrorCode::invalid_argument, {"values has length 2"}, [&] {
      (void)BlockSparse::from_entries(grid, {sizes, sizes}, Ints{0}, Ints{0}, Doubles(is_bad ? 2 : 1));
    });
    check_error(ErrorCode::invalid_argument, {"block (1, 1) is given twice"}, [&] {
      (void)BlockSparse::from_pattern(grid, {sizes, sizes}, places, places, values);
    });
    check_error(ErrorCode::invalid_argument, {"member 0 is 1 x 2"}, [&] {
      (void)BlockSparse::from_blocks(grid, {sizes, sizes}, places, places,
                                     values.matrices({.rows = places, .cols = 2}));
    });
    check_error(ErrorCode::io_failed, {"own step"}, [&] {
      grid.together([&] {
        if (is_bad) throw Error(ErrorCode::io_failed, "the program's own step");
        (void)multiply(one, one);
      });
    });

    check_error(ErrorCode::io_failed, {"another grid"}, [&] {
      grid.together([&] {
        if (is_bad) throw GridError(ErrorCode::io_failed, "from another grid");
      });
    });

    if (is_bad) one.blocks().buffer().set_constant();
    check_error(ErrorCode::invalid_argument, {}, [&] { one.scale(2); });
    check_error(ErrorCode::invalid_argument, {}, [&] { one.add_to_diagonal(2); });
    check_error(ErrorCode::invalid_argument, {"read-only"},
                [&] { multiply_into(one, one, one, {.retain_sparsity = true}); });
    CHECK(one.trace() == 4);
  });
}

TEST_CASE("blocks that overlap in their buffer are refused") {
  const Ints sizes{2, 2};
  check_error(ErrorCode::invalid_argument, {"overlap"}, [&] {
    (void)BlockSparse::from_pattern(backend(), {sizes, sizes}, Ints{0, 1}, Ints{0, 1},
                                    backend().zeros(DataType::f32, 8), {.offsets = Ints{3, 0}});
  });
}

TEST_CASE("ranks that differ in their arguments are refused") {
  on_each_grid([](const Grid& grid) {
    const bool is_odd = grid.rank() == 1;
    const BlockSparse x = BlockSparse::identity(grid, DataType::f64, Ints{1, 2});
    const BlockSparse y = x.dup();
    const std::function<void()> cases[] = {
        [&] {
          (void)BlockSparse::zeros(grid, DataType::f64, {Ints{1, is_odd ? 2 : 3}, Ints{1}});
        },
        [&] { (void)multiply(x, x, {.filter = is_odd ? 1e-8 : 1e-9}); },
        [&] { (void)multiply(x, is_odd ? y : x); },
        [&] { (void)(is_odd ? x.trace() : x.frobenius_norm()); },
    };
    for (const auto& call : cases) {
      if (grid.size() > 1) check_error(ErrorCode::invalid_argument, {"ranks differ"}, call);
    }
    const auto only_one_calls = [&] { grid.together([&] { (void)(is_odd && x.trace() == 3); }); };
    if (grid.size() > 1) check_error(ErrorCode::invalid_argument, {"ranks differ"}, only_one_calls);
    CHECK(multiply(x, y).trace() == 3);
  });
}

TEST_CASE("wherever one rank runs out of memory, all throw, and the matrices stay as they were") {
  const Ints sizes(8, 12);
  const SparseModel model(sizes, sizes, 0.6, 1);
  const ProductOptions options{.filter = 1};
  const SparseModel expected = model_product(model, model, model, options);
  on_each_grid([&](const Grid& grid) {
    const BlockSparse x = model.on(grid);
    const Backend own = grid.backend();
    int failures = 0;
    for (std::uint64_t room = 0; room < 1'000'000; room += 1500 + room / 16, ++failures) {
      if (grid.rank() + 1 == grid.size()) own.set_memory_limit(own.live_bytes() + room);
      try {
        multiply_into(x, x, x, options);
        break;
      } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::out_of_memory);
      }
    }
    own.set_memory_limit({});
    CHECK(failures > 3);
    CHECK(grid.sum(failures) == failures * grid.size());
    check_same(x, expected);
  });
}

TEST_CASE("a product that no rank could hold is refused at once" * doctest::test_suite("large")) {
  const Ints sizes(200'000, 1);
  Ints all(sizes.size());
  std::iota(all.begin(), all.end(), 0);
  const BlockSparse column =
      BlockSparse::from_entries(backend(), {sizes, Ints{1}}, all, Ints(all.size(), 0), Doubles(all.size(), 1));
  check_error(ErrorCode::out_of_memory, {"40000000000 blocks"},
              [&] { (void)multiply(column, column, {.transpose_b = true}); });
  const Ints vast{1 << 30};
  check_error(ErrorCode::out_of_memory, {"GB"}, [&] { (void)BlockSparse::identity(backend(), DataType::f64, vast); });
}

}  // namespace
}  // namespace sheaf::test
