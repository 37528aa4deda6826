// A BlockSparse in Matrix Market files. tests/files has the cases of the format itself.
#include <cmath>
#include <complex>
#include <cstdlib>

#include "sparse/model.hpp"
#include "support/files.hpp"

namespace sheaf::test {
namespace {

// Only the first rank touches a file, so each may have a folder of its own.

TEST_CASE("a file has the same bytes on any grid, and reads back exactly") {
  const Ints sizes = repeat_blocks({7, 2}, 190);
  SparseModel model(sizes, repeat_blocks({5}, 143), 0.8, 1);
  model.roughen(1e-3);
  on_each_grid([&](const Grid& grid) {
    const TemporaryFolder folder;
    write_matrix_market(model.on(grid), folder.root / "x.mtx");
    if (grid.rank() == 0) {
      write_matrix_market(model.on(grid.backend()), folder.root / "alone.mtx");
      CHECK((read_file(folder.root / "x.mtx") == read_file(folder.root / "alone.mtx")));
    }
    check_same(read_matrix_market(grid, folder.root / "x.mtx", {.row_blocks = {7, 2}, .col_blocks = {5}}), model);
  });
}

TEST_CASE("complex numbers, and those that are not finite, survive a gzip file") {
  using Complex = std::complex<double>;
  on_each_grid([](const Grid& grid) {
    const TemporaryFolder folder;
    write_file(folder.root / "h.mtx",
               "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 -inf 0\n2 1 0.1 3\n");
    write_matrix_market(read_matrix_market(grid, folder.root / "h.mtx", {.row_blocks = {1}}), folder.root / "h.mtx.gz");
    const BlockSparse h = read_matrix_market(grid, folder.root / "h.mtx.gz", {.row_blocks = {2}});
    CHECK((h.to_dense().to_vector<Complex>() == std::vector<Complex>{-infinity, {0.1, -3}, {0.1, 3}, 0}));
    check_error(ErrorCode::invalid_argument, {"line 1", "complex"}, [&] {
      (void)read_matrix_market(grid, folder.root / "h.mtx", {.row_blocks = {1}, .type = DataType::f32});
    });
  });
}

TEST_CASE("a fault in a file reaches every rank") {
  on_each_grid([](const Grid& grid) {
    const TemporaryFolder folder;
    const auto read = [&](const std::string& body) {
      write_file(folder.root / "x.mtx", "%%MatrixMarket matrix coordinate real symmetric\n" + body);
      return read_matrix_market(grid, folder.root / "x.mtx", {.row_blocks = {1}});
    };
    CHECK(read("3 3 3\n1 2 4\n1 2 1\n3 1 2\n").to_dense().to_vector<double>() == Doubles{0, 5, 2, 5, 0, 0, 2, 0, 0});
    check_error(ErrorCode::invalid_argument, {"line 4", "both given"}, [&] { read("3 3 2\n3 2 4\n2 3 4\n"); });
    check_error(ErrorCode::invalid_argument, {"line 3", "cut short"}, [&] { read("3 3 2\n1 1 4\n"); });
    CHECK(read("2 2 1\n2 2 1e300\n").trace() == 1e300);
    check_error(ErrorCode::invalid_argument, {"entry (2, 2) overflows f32"}, [&] {
      (void)read_matrix_market(grid, folder.root / "x.mtx",
                               {.row_blocks = {1}, .type = DataType::f32, .needs = {.finite = true}});
    });
    check_error(ErrorCode::out_of_range, {"blocks"}, [&] { read("9000000000 9000000000 0\n"); });
    check_error(ErrorCode::io_failed, {"absent.mtx"},
                [&] { (void)read_matrix_market(grid, "absent.mtx", {.row_blocks = {1}}); });
    check_error(ErrorCode::io_failed, {"cannot write"},
                [&] { write_matrix_market(read("1 1 0\n"), folder.root / "no/x.mtx"); });
  });
}

TEST_CASE("a rank that fails while a file is written leaves the old one") {
  on_each_grid([](const Grid& grid) {
    const TemporaryFolder folder;
    write_file(folder.root / "x.mtx", "old");
    const BlockSparse x = SparseModel(Ints(6, 30), Ints(6, 30), 1, 1).on(grid);
    if (grid.rank() + 1 == grid.size()) grid.backend().set_memory_limit(grid.backend().live_bytes());
    check_error(ErrorCode::out_of_memory, {}, [&] { write_matrix_market(x, folder.root / "x.mtx"); });
    CHECK(read_file(folder.root / "x.mtx") == "old");
    CHECK(folder.names().size() == 1);
  });
}

TEST_CASE("a complex matrix of the SuiteSparse collection" * doctest::test_suite("real files")) {
  const char* data = std::getenv("SHEAF_TEST_DATA");
  if (data == nullptr || *data == '\0') {
    MESSAGE("skipped: SHEAF_TEST_DATA does not name a folder of real files");
    return;
  }
  const std::string path = std::string(data) + "/mtx/young1c.mtx";
  const MatrixFile file = read_matrix_market(path);
  std::vector<std::complex<double>> dense(file.rows * file.cols);
  const auto& [rows, cols, real, imaginary] = file.entries;
  for (std::size_t i = 0; i < rows.size(); ++i)
    dense[rows[i] * file.cols + cols[i]] += std::complex(real[i], imaginary[i]);
  CHECK(rows.size() == 4089);
  on_each_grid([&](const Grid& grid) {
    CHECK((read_matrix_market(grid, path, {.row_blocks = {13, 5, 5}}).to_dense().to_vector<std::complex<double>>() ==
           dense));
  });
}

}  // namespace
}  // namespace sheaf::test
