// Runs the program, on whichever backend SHEAF_BACKEND names.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "sparse/sparse_matrix.hpp"
#include "support/report.hpp"

namespace {
namespace squaring {

using namespace sheaf::test;
using doctest::Approx;
using doctest::Contains;

Report run(std::string_view options, const Arguments& files = {}, std::string_view input = {}) {
  return {run_program("sheaf-blocksparse", arguments_in(options, files), input)};
}

/// Runs on a general real matrix, given without its banner.
Report run_on(const std::string& matrix, std::string_view options = "") {
  return run(options, {"-"}, "%%MatrixMarket matrix coordinate real general\n" + matrix);
}

/// The message of a run that must have failed.
doctest::String refusal(const Report& report) {
  CHECK(report.status > 0);
  CHECK(report.out.find("sum:") == std::string::npos);
  return report.err.c_str();
}

// Its square is [[1, 2, 6], [12, 0, 15], [24, 8, 25]].
constexpr const char* small = "3 3 5\n1 1 1\n1 2 2\n2 3 3\n3 1 4\n3 3 5\n";

TEST_CASE("the square does not depend on the blocks, the type or the repeats") {
  for (const char* options :
       {"", "--blocks 1 --repeat 1", "--blocks 2,1 --repeat 4", "--blocks 1,2 --dtype F32", "--blocks 99999999999"}) {
    INFO(std::string(options));
    const Report report = run_on(small, options);
    CHECK(report.status == 0);
    CHECK(report["sum"] == "93");
    CHECK(report["trace"] == "26");
  }
}

TEST_CASE("the matrix may be gzip, which nothing else may follow") {
  const std::string pack = fmt::format("printf '%s' '%%MatrixMarket matrix coordinate real general\n{}' | gzip", small);
  const auto run_after = [](const std::string& source) {
    return Report{run_shell(fmt::format("({}) | sheaf-blocksparse -", source))};
  };
  CHECK(run_after(pack)["sum"] == "93");
  CHECK(refusal(run_after(pack + "; echo 3 2 1")) == Contains("followed by bytes that are not gzip"));
}

TEST_CASE("only pairs of stored blocks are multiplied") {
  const Report report = run_on(small, "--blocks 1");
  CHECK(report["gemms"] == "9");
  CHECK(report["output blocks"] == "8");
}

TEST_CASE("the sums' digits round-trip") {
  CHECK(std::stod(run_on("1 1 1\n1 1 0.1\n")["sum"]) == 0.1 * 0.1);
  CHECK(std::stod(run_on("1 1 1\n1 1 0.1\n", "--dtype f32")["trace"]) == 0.1F * 0.1F);
}

TEST_CASE("a square with no products is zero") {
  for (const char* matrix : {"0 0 0\n", "5 5 0\n", "50 50 1\n1 50 3\n"}) {
    const Report report = run_on(matrix);
    CHECK(report["gemms"] == "0");
    CHECK(report["sum"] == "0");
  }
}

TEST_CASE("a huge matrix with three entries runs") {
  const Report report = run_on("2000000000 2000000000 3\n1 2000000000 2\n2000000000 1 3\n1000 1000 4\n");
  CHECK(report["gemms"] == "3");
  CHECK(report["trace"] == "28");
}

TEST_CASE("a square that does not fit is refused at once") {
  constexpr int size = 100'000;
  std::string arrow = fmt::format("{0} {0} {1}\n", size, 2 * size);
  for (int i = 1; i <= size; ++i) arrow += fmt::format("1 {0} 1\n{0} 1 1\n", i);
  CHECK(refusal(run_on(arrow, "--blocks 1")) == Contains("a rank holds at most 1073741824; try other --blocks"));
}

TEST_CASE("with no file, a generated matrix is squared and checked") {
  const Report report = run("--repeat 1");
  CHECK(report.status == 0);
  CHECK(report["check"] == "passed");
  CHECK(report["checked rows"] == "6900 of 6900");
  CHECK(std::stoll(report["gemms"]) > 100'000);
  CHECK(std::stod(report["GFLOP/s"]) > 0);
  CHECK(report["one use time"] == report["time"]);
  CHECK(std::stod(report["prepare time"]) < std::stod(report["time"]));
  CHECK_FALSE(report["backend"].empty());
}

TEST_CASE("bad input gets a message and a failing status") {
  CHECK(refusal(run("absent.mtx")) == Contains("cannot read 'absent.mtx'"));
  CHECK(refusal(run_on("2 2 1\n3 1 1\n")) == Contains("line 3: the row index 3 is out of range"));
  CHECK(refusal(run_on("1 1 1\n1 1 1e39\n", "--dtype f32")) == Contains("entry (1, 1) is 1e+39, which overflows f32"));
  CHECK(refusal(run_on("1 1 2\n1 1 1e308\n1 1 1e308\n")) == Contains("entry (1, 1) is inf"));
  CHECK(refusal(run_on("1 1 1\n1 1 1e30\n", "--dtype f32")) == Contains("of the square overflows f32"));
  CHECK(refusal(run("--blocks 13,0")) == Contains("'0' is not a whole number from 1 up"));
  CHECK(refusal(run("--blocks 1000000000")) == Contains("the limit is 4096"));
  CHECK(refusal(run("--blocks 5,x")) == Contains("--blocks"));
  CHECK(refusal(run("--dtype f16")) == Contains("{f32,f64}"));
  CHECK(refusal(run("--repeat 0")) == Contains("--repeat"));
}

void check_against_manifest(const std::string& path, const nlohmann::json& facts) {
  if (facts["field"] == "complex") {
    CHECK(refusal(run("", {path})) == Contains("line 1: the field \"complex\""));
    return;
  }
  const sparse::SparseMatrix matrix(path);
  double sum = 0;
  for (const sparse::Entry& entry : matrix.entries()) sum += entry.value;
  CHECK(matrix.entries().size() == facts["expanded_entries"].get<std::size_t>());
  CHECK(sum == Approx(facts["sum"].get<double>()).epsilon(1e-12));

  CHECK(run("--dtype f32", {path})["check"] == "passed");
  const double trace = std::stod(run("", {path})["trace"]);
  // The trace of a symmetric matrix's square is the sum of its entries' squares.
  const double norm = facts["frobenius"];
  if (facts["symmetry"] == "symmetric") CHECK(trace == Approx(norm * norm).epsilon(1e-12));
}

TEST_CASE("matrices of the SuiteSparse collection" * doctest::test_suite("real files")) {
  const std::string folder = real_matrices();
  if (folder.empty()) return;

  const Report report = run("--blocks 13,5,5", {folder + "dwt_992.mtx"});
  CHECK(report["gemms"] == "16308");
  CHECK(report["output blocks"] == "3054");
  CHECK(report["sum"] == "288368");
  CHECK(report["trace"] == "16744");

  const auto manifest = nlohmann::json::parse(std::ifstream(folder + "manifest.json"));
  for (const nlohmann::json& facts : manifest.at("files")) {
    const std::string path = folder + facts["file"].get<std::string>();
    CAPTURE(path);
    check_against_manifest(path, facts);
  }
}

}  // namespace squaring
}  // namespace
