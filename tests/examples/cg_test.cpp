// Runs sheaf-cg, on whichever backend SHEAF_BACKEND names.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <fstream>
#include <limits>
#include <sheaf/sheaf.hpp>
#include <vector>

#include "support/report.hpp"

namespace {
namespace solving {

using namespace sheaf::test;
using doctest::Approx;
using doctest::Contains;
using Doubles = std::vector<double>;
using Extents = std::vector<std::int64_t>;

Report run(std::string_view arguments) { return {run_program("sheaf-cg", arguments_in(arguments))}; }

/// The message of a run that must end with this status, and with no report.
doctest::String refusal(const Run& ended, int status = 1) {
  CHECK(ended.status == status);
  CHECK(ended.out.find("\niterations:") == std::string::npos);
  return ended.err.c_str();
}

doctest::String refusal(std::string_view arguments, int status = 1) { return refusal(run(arguments), status); }

/// The files of a test.
class Folder : public WorkingFolder {
 public:
  static void store_matrix(const std::string& lines, const std::string& symmetry = "symmetric") {
    std::ofstream("a.mtx") << "%%MatrixMarket matrix coordinate real " << symmetry << '\n' << lines;
  }

  /// `unit` times 2 on the diagonal, and times -1 beside it.
  static void store_second_difference(int size, double unit = 1) {
    std::string lines = fmt::format("{0} {0} {1}\n1 1 {2}\n", size, 2 * size - 1, 2 * unit);
    for (int row = 2; row <= size; ++row) {
      lines += fmt::format("{0} {1} {2}\n{0} {0} {3}\n", row, row - 1, -unit, 2 * unit);
    }
    store_matrix(lines);
  }

  template <class T = double>
  void store_rhs(const std::vector<T>& values, const Extents& extents = {}) const {
    const sheaf::ShapeInfo shape = backend_.shapes().get(sheaf::data_type_of<T>, sheaf::Layout::row_major,
                                                         extents.empty() ? Extents{std::ssize(values)} : extents);
    sheaf::write_npy(sheaf::Array(backend_.upload(values), shape), "b.npy");
  }

  [[nodiscard]] sheaf::Array output() const { return sheaf::read_npy(backend_, "x.npy"); }
  [[nodiscard]] Doubles x() const { return output().buffer().to_vector<double>(); }

 private:
  sheaf::Backend backend_ = sheaf::load_backend();
};

/// The second difference of `unit` times i (n + 1 - i) / 2 is `unit`.
void check_parabola(const Doubles& x, std::size_t size, double unit = 1) {
  REQUIRE(x.size() == size);
  for (std::size_t i = 1; i <= size; ++i) {
    CHECK(x[i - 1] / unit == Approx(static_cast<double>(i * (size + 1 - i)) / 2).epsilon(1e-8));
  }
}

const std::string with_files = "a.mtx --rhs b.npy --output x.npy ";

TEST_SUITE("solver") {
  TEST_CASE_FIXTURE(Folder, "the solution does not depend on the blocks, but the iterations do") {
    store_second_difference(40);
    store_rhs(Doubles(40, 1));
    const auto iterations = [&](const std::string& blocks) {
      CAPTURE(blocks);
      const Report report = run(with_files + blocks);
      CHECK(report.status == 0);
      CHECK(std::stod(report["true residual"]) <= 1e-10);
      check_parabola(x(), 40);
      return std::stoi(report["iterations"]);
    };
    CHECK(iterations("--blocks 1") == 20);  // b lies in the span of the 20 symmetric eigenvectors
    CHECK(iterations("--blocks 99") == 1);
    // What the blocks leave out has rank 2 for each cut, and each rank costs at most one more iteration.
    CHECK(iterations("--blocks 33") <= 3);
    CHECK(iterations("") <= 9);
  }

  TEST_CASE_FIXTURE(Folder, "the printed residual is that of the output") {
    store_matrix("3 3 5\n1 1 4\n2 1 1\n2 2 3\n3 2 1\n3 3 2\n");
    store_rhs({1.0, 2.0, 2.0});
    const Report report = run(with_files + "--blocks 1 --tolerance 0.2");
    const Doubles v = x();
    const double norm = std::hypot(1 - 4 * v[0] - v[1], 2 - v[0] - 3 * v[1] - v[2], 2 - v[1] - 2 * v[2]);
    CHECK(norm > 1e-3);
    CHECK(std::stod(report["true residual"]) / (norm / 3) == Approx(1).epsilon(0.005));
  }

  TEST_CASE_FIXTURE(Folder, "the units of A and b do not matter") {
    for (const auto& [of_a, of_b] : {std::pair(1e300, 1e300), {1e-300, 1e-300}, {1e-150, 1e150}, {1e150, -1e-150}}) {
      store_second_difference(12, of_a);
      store_rhs(Doubles(12, of_b));
      CHECK(run(with_files + "--blocks 5").status == 0);
      check_parabola(x(), 12, of_b / of_a);
    }
  }

  TEST_CASE_FIXTURE(Folder, "a block that is not positive definite is named") {
    store_matrix("5 5 6\n1 1 1\n2 2 1\n3 3 1\n4 3 2\n4 4 1\n5 5 0\n");
    CHECK(refusal("a.mtx --blocks 2") ==
          Contains("diagonal block 2 (rows 3 to 4) is not positive definite: its pivot in row 4 is not above 0; "
                   "2 of the 3 blocks failed"));
    store_matrix("2000000000 2000000000 2\n1 1 1\n3 3 1\n");
    CHECK(refusal("a.mtx") == Contains("block 1 (rows 1 to 13) is not positive definite: row 2 has no entry"));
  }
}

TEST_CASE_FIXTURE(Folder, "with no files, a generated matrix gives a vector of ones") {
  const Report report = run("--output x.npy");
  CHECK(report.status == 0);
  CHECK(std::stoi(report["iterations"]) > 10);
  CHECK(std::stod(report["replay time"]) > 0);
  CHECK(std::stod(report["one use time"]) > std::stod(report["replay time"]));
  CHECK(std::stod(report["time"]) > std::stod(report["replay time"]));
  double error = 0;
  for (const double value : x()) error = std::max(error, std::abs(value - 1));
  CHECK(error < 1e-8);
  CHECK(report["error"] == fmt::format("{:.3g}", error));
  CHECK(report["size"] == std::to_string(x().size()));
}

TEST_CASE_FIXTURE(Folder, "b may be a row or a column of any real type, and x has its shape") {
  store_second_difference(6);
  const auto check = [&](const auto& ones, const Extents& extents) {
    store_rhs(ones, extents);
    CHECK(run(with_files).status == 0);
    check_parabola(x(), 6);
    CHECK(output().shape().descriptor().extents == extents);
    CHECK(output().shape().type() == sheaf::DataType::f64);
  };
  check(std::vector<float>(6, 1), {6, 1});
  check(std::vector<std::int64_t>(6, 1), {1, 6});
  check(std::vector<std::uint8_t>(6, 1), {6});
}

TEST_CASE_FIXTURE(Folder, "b may be a Matrix Market file, and either kind may be gzip or standard input") {
  store_second_difference(3);
  store_rhs(Doubles(3, 1));
  std::ofstream("column") << "%%MatrixMarket matrix array real general\n3 1\n1\n1\n1\n";
  std::ofstream("row") << "%%MatrixMarket matrix coordinate integer general\n1 3 4\n1 3 1\n1 1 3\n1 2 1\n1 1 -2\n";
  succeed(run_shell("gzip -k a.mtx b.npy column"));
  for (const auto& [files, extents] : {std::pair("a.mtx --rhs column", Extents{3, 1}),
                                       {"- --rhs row <a.mtx.gz", {1, 3}},
                                       {"a.mtx.gz --rhs - <column.gz", {3, 1}},
                                       {"a.mtx --rhs - <b.npy.gz", {3}}}) {
    fs::remove("x.npy");
    CHECK(run_shell(std::string("sheaf-cg --output x.npy ") + files).status == 0);
    check_parabola(x(), 3);
    CHECK(output().shape().descriptor().extents == extents);
  }
  CHECK(refusal("a.mtx --rhs a.mtx") == Contains("a.mtx: the matrix is 3 x 3, but must be one vector of length 3"));
}

TEST_CASE_FIXTURE(Folder, "a system without a solution is not told to iterate longer") {
  // A chain of springs that is fixed nowhere, and is pulled one way.
  constexpr int size = 60;
  const auto store_chain = [&](double shift) {
    std::string lines = fmt::format("{0} {0} {1}\n", size, 4 * (size - 1));
    for (int i = 1; i < size; ++i) {
      const double spring = 1 + 0.1 * (i % 7);
      lines += fmt::format("{0} {0} {2}\n{1} {1} {2}\n{1} {0} -{2}\n{0} {0} {3}\n", i, i + 1, spring, shift);
    }
    store_matrix(lines);
  };
  store_chain(0);
  store_rhs(Doubles(size, 1));
  for (const char* options : {"", "--blocks 1", "--blocks 1 --max-iterations 100000", "--blocks 2"}) {
    CHECK(refusal(with_files + options) == Contains("singular"));
  }
  store_chain(1e-3);
  CHECK(refusal(with_files + "--blocks 1 --max-iterations 3") == Contains("raise --max-iterations"));
  CHECK(run(with_files + "--blocks 1").status == 0);

  // Whether p'Ap stays above 0 until the iterations run out is a matter of rounding. Here it does.
  store_matrix("3 3 4\n1 1 1\n2 1 -1\n2 2 1.000000000000004\n3 3 1\n");
  store_rhs({1.0, 1.0, 1e-9});
  CHECK(refusal(with_files + "--blocks 1 --max-iterations 1") == Contains("singular, or too nearly so for f64; add"));
}

TEST_CASE_FIXTURE(Folder, "a right-hand side of zeros and an empty matrix need no iteration") {
  store_second_difference(3);
  store_rhs(Doubles(3));
  CHECK(run(with_files)["iterations"] == "0");
  CHECK(x() == Doubles(3));
  store_matrix("0 0 0\n");
  CHECK(run("a.mtx --output x.npy")["true residual"] == "0");
  CHECK(x().empty());
}

TEST_CASE_FIXTURE(Folder, "a matrix whose rows sum to zero has no default right-hand side") {
  store_matrix("2 2 3\n1 1 1\n2 1 -1\n2 2 1\n");
  CHECK(refusal("a.mtx --blocks 1") == Contains("each of its rows sums to 0"));
}

TEST_CASE_FIXTURE(Folder, "counts are decimal, and a wrong one is a wrong command line") {
  store_second_difference(3);
  CHECK(run("a.mtx --blocks 010,09 --max-iterations 09")["block sizes"] == "10,9");
  for (const char* wrong : {"--blocks 0", "--blocks 5,-1", "--max-iterations 0", "--max-iterations 1e3"}) {
    CHECK(run(std::string("missing.mtx ") + wrong).status == 2);
  }
}

TEST_CASE_FIXTURE(Folder, "a general file must be symmetric, but for rounding") {
  store_matrix("2 2 4\n1 1 2\n1 2 0.30000000000000004\n2 1 0.3\n2 2 2\n", "general");
  CHECK(std::stod(run("a.mtx")["error"]) < 1e-12);
  store_matrix("2 2 4\n1 1 2\n1 2 0.3001\n2 1 0.3\n2 2 2\n", "general");
  CHECK(refusal("a.mtx") == Contains("not symmetric: entry (1, 2) is 0.3001, but entry (2, 1) is 0.3"));
  store_matrix("2 2 3\n1 1 2\n2 1 1\n2 2 2\n", "general");
  CHECK(refusal("a.mtx") == Contains("write symmetric in its banner"));
  store_matrix("2 2 1\n2 1 1\n", "skew-symmetric");
  CHECK(refusal("a.mtx") == Contains("not symmetric"));
}

TEST_CASE_FIXTURE(Folder, "a wrong right-hand side is refused") {
  store_second_difference(4);
  CHECK(refusal(with_files) == Contains("b.npy"));
  store_rhs(Doubles(5, 1));
  CHECK(refusal(with_files) == Contains("b.npy: the right-hand side has length 5, but the matrix has 4 rows"));
  store_rhs(Doubles(4, 1), {2, 2});
  CHECK(refusal(with_files) == Contains("is 2 x 2, but must be one vector of length 4"));
  store_rhs(std::vector<std::complex<double>>(4));
  CHECK(refusal(with_files) == Contains("must be real"));
  store_rhs({1.0, 1.0, std::numeric_limits<double>::quiet_NaN(), 1.0});
  CHECK(refusal(with_files) == Contains("holds nan in row 3"));
  CHECK_FALSE(fs::exists("x.npy"));
}

TEST_CASE_FIXTURE(Folder, "a run that does not converge says why, and keeps the old output") {
  store_second_difference(40);
  store_rhs(Doubles(40, 0.1));
  CHECK(run(with_files + "--blocks 1 --max-iterations 20").status == 0);
  const Doubles before = x();
  CHECK(refusal(with_files + "--blocks 1 --max-iterations 19") == Contains("did not converge in 19 iterations"));
  CHECK(refusal(with_files + "--tolerance 1e-30") == Contains("rounding keeps it from falling further"));

  store_matrix("2 2 3\n1 1 1\n2 1 2\n2 2 1\n");
  store_rhs({1.0, -1.0});
  CHECK(refusal(with_files + "--blocks 1") == Contains("not positive definite, although its diagonal blocks are"));
  store_matrix("2 2 3\n1 1 1\n2 1 1\n2 2 1\n");
  CHECK(refusal(with_files + "--blocks 1") == Contains("p'Ap = 0"));
  store_matrix("2 2 2\n1 1 1e-300\n2 2 1e-300\n");
  store_rhs({1e300, 1e300});
  CHECK(refusal(with_files) == Contains("row 1 of x overflows f64"));
  CHECK(x() == before);
}

TEST_CASE_FIXTURE(Folder, "a bad file name or option is refused before any work") {
  store_second_difference(4);
  store_rhs(Doubles(4, 1));
  CHECK(refusal("absent.mtx") == Contains("cannot read 'absent.mtx'"));
  CHECK(refusal("absent.mtx --output nowhere/x.npy") == Contains("cannot write \"nowhere/x.npy\": No such file"));
  CHECK(refusal("absent.mtx --output .") == Contains("Is a directory"));
  CHECK(refusal("a.mtx --output ./a.mtx") == Contains("is also an input"));
  CHECK(refusal(run_shell("sheaf-cg - --output a.mtx <a.mtx")) == Contains("is also an input"));
  CHECK(refusal(run_shell("sheaf-cg - --rhs - <a.mtx"), 2) == Contains("cannot hold both"));
  CHECK(refusal("a.mtx --rhs b.npy --output b.npy") == Contains("is also an input"));
  for (const std::string option : {"--rhs", "--output", "--tolerance", "--max-iterations"}) {
    CHECK(refusal(run_shell("sheaf-cg a.mtx " + option + " ''"), 2) == Contains(option.c_str()));
  }
  for (const std::string value : {"0", "-1", "1", "nan", "small"}) {
    CHECK(refusal("a.mtx --tolerance " + value, 2) == Contains("--tolerance"));
  }
  CHECK(refusal("a.mtx --max-iterations 0", 2) == Contains("--max-iterations"));
}

TEST_CASE("stiffness matrices of the SuiteSparse collection" * doctest::test_suite("real files")) {
  const std::string folder = real_matrices();
  if (folder.empty()) return;
  for (const auto& [file, iterations] : {std::pair("bcsstk03.mtx", 91), {"lund_a.mtx", 86}}) {
    const Report report{run_program("sheaf-cg", {folder + file, "--blocks", "13,5,5"})};
    CHECK(std::abs(std::stoi(report["iterations"]) - iterations) <= 6);
    CHECK(std::stod(report["true residual"]) <= 1e-10);
    CHECK(std::stod(report["error"]) < 1e-6);
  }
  CHECK(refusal(run_program("sheaf-cg", {folder + "west0067.mtx"})) == Contains("not symmetric"));
  CHECK(refusal(run_program("sheaf-cg", {folder + "dwt_992.mtx"})) == Contains("is not positive definite"));
}

}  // namespace solving
}  // namespace
