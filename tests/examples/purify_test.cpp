// Runs sheaf-purify, alone and under the launcher that SHEAF_TEST_MPIRUN names.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <numbers>
#include <sheaf/matrix_market.hpp>

#include "support/report.hpp"

namespace {
namespace purifying {

using namespace sheaf::test;
using doctest::Approx;

Report run(std::string_view options, const Arguments& files = {}) {
  return {run_program("sheaf-purify", arguments_in(options, files))};
}

/// The second differences on a line, whose eigenvectors are sines.
struct Line : WorkingFolder {
  static constexpr int size = 30;

  Line() {
    std::string text =
        fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n1 1 2\n", size, 2 * size - 1);
    for (int i = 2; i <= size; ++i) text += fmt::format("{0} {0} 2\n{0} {1} -1\n", i, i - 1);
    write_file("line.mtx", text);
  }

  /// The same line, where each step turns the phase by `twist`. So does each element of an eigenvector.
  static void write_twisted(std::string_view symmetry, double twist) {
    const std::complex<double> step = -std::polar(1.0, twist);
    std::string text = fmt::format("%%MatrixMarket matrix coordinate complex {0}\n{1} {1} {2}\n1 1 2 0\n", symmetry,
                                   size, 2 * size - 1);
    for (int i = 2; i <= size; ++i)
      text += fmt::format("{0} {0} 2 0\n{0} {1} {2} {3}\n", i, i - 1, step.real(), step.imag());
    write_file("twisted.mtx", text);
  }

  static void write_general(const std::string& body) {
    write_file("x.mtx", "%%MatrixMarket matrix coordinate real general\n" + body);
  }

  /// The largest distance of the file's entries from those of the true projector.
  static double error_of_projector(const std::string& path, int occupied, double twist = 0) {
    const sheaf::Entries p = sheaf::read_matrix_market(path).entries;
    CHECK(p.values.size() > size * size / 2);
    double worst = 0;
    for (std::size_t i = 0; i < p.values.size(); ++i) {
      double exact = 0;
      for (int state = 1; state <= occupied; ++state) {
        const double angle = std::numbers::pi * state / (size + 1);
        exact += std::sin(angle * static_cast<double>(p.rows[i] + 1)) *
                 std::sin(angle * static_cast<double>(p.cols[i] + 1)) * 2 / (size + 1);
      }
      const std::complex<double> found(p.values[i], p.imaginary.empty() ? 0 : p.imaginary[i]);
      const std::complex<double> phase = std::polar(1.0, twist * static_cast<double>(p.rows[i] - p.cols[i]));
      worst = std::max(worst, std::abs(found - exact * phase));
    }
    return worst;
  }
};

TEST_CASE_FIXTURE(Line, "the projector is that of the lowest eigenvectors") {
  for (const int occupied : {1, 7, 29}) {
    const Report report = run(fmt::format("line.mtx --occupied {} --blocks 4,3 --output p.mtx", occupied));
    CHECK(std::stod(report["trace"]) == Approx(occupied).epsilon(1e-8));
    CHECK(std::stod(report["idempotency error"]) < 1e-7);
    CHECK(error_of_projector("p.mtx", occupied) < 1e-7);
  }
  CHECK(std::stoi(run("line.mtx --tolerance 1e-3")["iterations"]) <
        std::stoi(run("line.mtx --filter 0")["iterations"]));
  CHECK(std::stod(run("line.mtx --occupied 30")["trace"]) == Approx(30));
}

TEST_CASE_FIXTURE(Line, "a Hermitian matrix has a complex projector and a real energy") {
  write_twisted("hermitian", 0.7);
  const Report report = run("twisted.mtx --occupied 7 --blocks 4,3 --output p.mtx");
  CHECK(std::stod(report["trace"]) == Approx(7).epsilon(1e-8));
  CHECK(std::stod(report["energy"]) == Approx(std::stod(run("line.mtx --occupied 7")["energy"])).epsilon(1e-7));
  CHECK(error_of_projector("p.mtx", 7, 0.7) < 1e-7);
  write_twisted("symmetric", 0.7);
  check_says(run("twisted.mtx"), "not Hermitian");
}

TEST_CASE_FIXTURE(Line, "the units of the matrix do not matter") {
  for (const char* unit : {"e-310", "e300"}) {
    write_general(fmt::format("2 2 2\n1 1 5{0}\n2 2 3{0}\n", unit));
    succeed(run("x.mtx --blocks 1 --output p.mtx"));
    const sheaf::Entries p = sheaf::read_matrix_market("p.mtx").entries;
    CHECK(p.rows.back() == 1);
    CHECK(p.values.back() == Approx(1));
  }
}

TEST_CASE("with no file, a generated matrix stays sparse") {
  const Report report = run("--filter 1e-5 --occupied 920");
  CHECK(std::stod(report["trace"]) == Approx(920).epsilon(1e-6));
  CHECK(std::stod(report["filling"]) < 0.1);
  CHECK(std::stod(report["GFLOP/s"]) > 0);
}

TEST_CASE_FIXTURE(Line, "what has no projector gets a message and status 1, and the old output stays") {
  write_file("p.mtx", "old");
  check_says(run("line.mtx --occupied 31 --output p.mtx"),
             "--occupied is 31, but must be from 1 to the matrix's 30 rows");
  check_says(run("line.mtx --occupied -1"), "--occupied is -1");
  check_says(run("line.mtx --tolerance 1e-30 --output p.mtx"), "raise --tolerance");
  check_says(run("line.mtx --blocks 1 --filter 0.2 --output p.mtx"), "--filter");
  check_says(run("line.mtx --output line.mtx"), "is also an input");
  check_says(run("line.mtx --output absent/p.mtx"), "cannot write");
  write_general("2 2 1\n2 1 1\n");
  check_says(run("x.mtx --output p.mtx"), "not symmetric");
  write_general("2 2 2\n1 1 1\n2 2 1\n");
  check_says(run("x.mtx --output p.mtx"), "there may be no gap");
  write_general("4 4 8\n1 1 -1\n2 2 1e-7\n3 3 -1e-7\n4 4 1\n2 3 1e-6\n3 2 1e-6\n1 4 0.1\n4 1 0.1\n");
  check_says(run("x.mtx --blocks 1 --filter 1e-5 --output p.mtx"), "they may have mixed with others; lower --filter");
  CHECK(std::stod(run("x.mtx --blocks 1")["distance bound"]) < 1e-6);
  write_general("2 3 0\n");
  check_says(run("x.mtx"), "line 2: the matrix is 2 x 3, which is not square");
  check_says(run("--filter nan"), "--filter", 2);
  CHECK(read_file("p.mtx") == "old");
}

TEST_CASE_FIXTURE(Line,
                  "under mpirun, the output has the same bytes, and one rank speaks" * doctest::test_suite("mpirun")) {
  const auto launch = [](int ranks, std::string_view options) {
    return Report{
        run_shell(fmt::format("$SHEAF_TEST_MPIRUN -n {} sheaf-purify line.mtx --blocks 2,3 {}", ranks, options))};
  };
  const Report alone = run("line.mtx --blocks 2,3 --occupied 7 --filter 1e-4 --output alone.mtx");
  for (const int ranks : {1, 2, 3, 4}) {
    const Report report = launch(ranks, "--occupied 7 --filter 1e-4 --output p.mtx");
    CHECK(report["ranks"] == std::to_string(ranks));
    CHECK(report["trace"] == alone["trace"]);
    CHECK(report.out.find("trace") == report.out.rfind("trace"));
    CHECK((read_file("p.mtx") == read_file("alone.mtx")));
  }
  const Report failed = launch(3, "--output absent/p.mtx");
  check_says(failed, "cannot write");
  CHECK(failed.err.find("cannot write") == failed.err.rfind("cannot write"));
}

TEST_CASE_FIXTURE(Line, "lund_a has a projector onto 49 states" * doctest::test_suite("real files")) {
  const std::string folder = real_matrices();
  if (folder.empty()) return;
  const Report report = run("--occupied 49", {folder + "lund_a.mtx"});
  CHECK(std::stod(report["trace"]) == Approx(49).epsilon(1e-9));
  CHECK(std::stod(report["energy"]) == Approx(13628662.41).epsilon(1e-7));  // the sum of LAPACK's 49 lowest eigenvalues
  check_says(run("--occupied 10 --filter 1e-4", {folder + "lund_a.mtx"}), "lower --filter");
  CHECK(std::stod(run("--occupied 2 --filter 0", {folder + "lund_a.mtx"})["trace"]) == Approx(2));
}

}  // namespace purifying
}  // namespace
