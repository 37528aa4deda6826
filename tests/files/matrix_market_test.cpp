#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <map>
#include <sheaf/matrix_market.hpp>

#include "support/error_of.hpp"
#include "support/memory_file.hpp"

namespace {
namespace market {

using doctest::Contains;
using Entries = std::map<std::pair<std::int64_t, std::int64_t>, std::complex<double>>;

/// Duplicates add.
Entries read(const std::string& text, const sheaf::MatrixNeeds& needs = {}) {
  const auto [rows, cols, values, imaginary] = sheaf::read_matrix_market(MemoryFile(text).path(), needs).entries;
  Entries sums;
  for (std::size_t i = 0; i < rows.size(); ++i)
    sums[{rows[i], cols[i]}] += std::complex(values[i], imaginary.empty() ? 0 : imaginary[i]);
  return sums;
}

std::string file(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n" + body;
}

std::string dense(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix array " + kind + "\n" + body;
}

std::string general(const std::string& body) { return file("real general", body); }

TEST_CASE("entries come in the file's order, with their duplicates") {
  const sheaf::MatrixFile matrix =
      sheaf::read_matrix_market(MemoryFile(general("3 4 3\n3 1 1.5\n1 4 0\n3 1 -2\n")).path());
  CHECK(std::pair(matrix.rows, matrix.cols) == std::pair<std::int64_t, std::int64_t>(3, 4));
  CHECK((matrix.entries.rows == std::vector<std::int64_t>{2, 0, 2}));
  CHECK((matrix.entries.cols == std::vector<std::int64_t>{0, 3, 0}));
  CHECK((matrix.entries.values == std::vector<double>{1.5, 0, -2}));
  CHECK_FALSE(matrix.is_complex);
}

TEST_CASE("a complex file's symmetry says how its other half follows") {
  using Complex = std::complex<double>;
  CHECK(read(file("complex symmetric", "2 2 1\n2 1 3 4\n")).at({0, 1}) == Complex(3, 4));
  CHECK(read(file("complex hermitian", "2 2 1\n2 1 3 4\n")).at({0, 1}) == Complex(3, -4));
  CHECK(read(dense("complex skew-symmetric", "2 2\n0 4\n")).at({0, 1}) == Complex(0, -4));
  CHECK(error_of([] { read(file("complex hermitian", "1 1 1\n1 1 3 4\n")); }) ==
        Contains("line 3: entry (1, 1) has the imaginary part 4"));
  CHECK(error_of([] { read(file("complex general", "1 1 1\n1 1 3\n")); }) == Contains("ROW COLUMN REAL IMAGINARY"));
}

TEST_CASE("a value need not be finite, unless the program needs that") {
  CHECK(std::isnan(read(general("1 1 1\n1 1 NaN\n")).at({0, 0}).real()));
  CHECK(read(general("1 1 1\n1 1 -Infinity\n")).at({0, 0}).real() == -HUGE_VAL);
  CHECK(error_of([] { read(file("integer general", "1 1 1\n1 1 inf\n")); }) == Contains("not a finite number"));
}

TEST_CASE("each field and symmetry") {
  CHECK(read(file("integer general", "2 2 1\n1 2 -7\n")) == Entries{{{0, 1}, -7}});
  CHECK(read(file("unsigned-integer general", "2 2 1\n1 2 18446744073709551615\n")) == Entries{{{0, 1}, 0x1p64}});
  CHECK(read(file("real hermitian", "2 2 1\n2 1 3\n")) == Entries{{{0, 1}, 3}, {{1, 0}, 3}});
  CHECK(read(file("pattern general", "2 2 1\n1 2\n")) == Entries{{{0, 1}, 1}});
  CHECK(read(file("pattern symmetric", "2 2 2\n1 1\n2 1\n")) == Entries{{{0, 0}, 1}, {{0, 1}, 1}, {{1, 0}, 1}});
  CHECK(read(file("real skew-symmetric", "2 2 2\n2 1 3\n1 1 0\n")) == Entries{{{0, 0}, 0}, {{0, 1}, -3}, {{1, 0}, 3}});
}

TEST_CASE("an array goes by columns, and its zeros are no entries") {
  CHECK(read(dense("real general", "2 2\n1\n2\n0\n4\n")) == Entries{{{0, 0}, 1}, {{1, 0}, 2}, {{1, 1}, 4}});
  CHECK(read(dense("integer symmetric", "3 3\n1\n0\n3\n4\n0\n6\n")) ==
        Entries{{{0, 0}, 1}, {{0, 2}, 3}, {{1, 1}, 4}, {{2, 0}, 3}, {{2, 2}, 6}});
  CHECK(read(dense("real skew-symmetric", "3 3\n1\n2\n3\n")) ==
        Entries{{{0, 1}, -1}, {{0, 2}, -2}, {{1, 0}, 1}, {{1, 2}, -3}, {{2, 0}, 2}, {{2, 1}, 3}});
  CHECK(read(dense("real skew-symmetric", "1 1\n")).empty());
  CHECK(read(dense("real general", "0 0\n")).empty());
}

TEST_CASE("a symmetric file may give an entry in either half") {
  CHECK(read(file("real skew-symmetric", "3 3 2\n1 2 3\n3 1 4\n")) ==
        Entries{{{0, 1}, 3}, {{0, 2}, -4}, {{1, 0}, -3}, {{2, 0}, 4}});
}

TEST_CASE("an untidy file reads like a clean one") {
  const std::string files[] = {
      "\xEF\xBB\xBF" + general("2 2 2\n1 2 150\n2 1 -0.5\n"),
      "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 2 150\r\n2 1 -0.5\r\n",
      "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 2 150\r2 1 -0.5\r",
      "%%MATRIXMARKET Matrix COORDINATE Real geNeral\n2 2 2\n1 2 1.5E2\n2 1 -.5",
      "\n" + general("% a comment\n\n  \n2 2 2\n\n1 2 150 % another\n%\n2 1 -0.5\n\n% the end\n"),
      general("\t2  2\t2 \n  +1 002\t+150.\n2 1 -5e-1  \n"),
      general("2 2 2\n1 2 1.5D+02\n2 1 -5d-1\n"),
  };
  for (const std::string& text : files) {
    CAPTURE(text);
    CHECK(read(text) == Entries{{{0, 1}, 150}, {{1, 0}, -0.5}});
  }
}

TEST_CASE("tiny values round") {
  CHECK(read(general("2 2 2\n1 1 1e-400\n2 2 5e-324\n")) == Entries{{{0, 0}, 0}, {{1, 1}, 5e-324}});
}

TEST_CASE("the declared size costs nothing") {
  CHECK(read(general("0 0 0\n")).empty());
  CHECK(read(general("9223372036854775807 9223372036854775807 1\n9223372036854775807 1 2\n")) ==
        Entries{{{9223372036854775806, 0}, 2}});
}

TEST_CASE("a bad file's message gives the line and the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "line 1: the file is empty"},
      {"2 2 1\n1 1 1\n", "line 1: not a Matrix Market file"},
      {std::string(3'000'000, 'x'), "goes on for more than 1048576 bytes"},
      {std::string("\xFF\xFE%\0%\0M\0\r\0\n\0", 12), "this is UTF-16"},
      {file("real", ""), "line 1: the banner must have five words"},
      {"%%MatrixMarket vector coordinate real general\n", "line 1: the object \"vector\" is not supported"},
      {"%%MatrixMarket matrix dense real general\n", "line 1: the format \"dense\" is not supported"},
      {dense("pattern general", "1 1\n"), "line 1: an array lists values"},
      {dense("real general", "2 2 4\n"), "line 2: expected the 2 words \"ROWS COLUMNS\", but found 3"},
      {dense("real symmetric", "2 1\n"), "line 2: the matrix is 2 x 1, but its symmetry needs a square one"},
      {dense("real general", "4000000000 4000000000\n"), "more than an array file can hold"},
      {dense("real general", "3000000000 3000000000\n1\n"), "line 3: the file is cut short: it ends after 1 of"},
      {dense("real symmetric", "2 2\n1\n2\n2\n4\n"), "line 6: there are more entries than the 3"},
      {dense("real general", "2 2\n1 2\n3 4\n"), "line 3: expected the 1 word \"VALUE\", but found 2"},
      {file("unsigned-integer general", "1 1 1\n1 1 -1\n"), "line 3: the value \"-1\" is negative"},
      {file("complex general", "1 1 1\n1 1 1 1\n"), "line 1: the field \"complex\" is not supported"},
      {file("real upper", "1 1 0\n"), "line 1: the symmetry \"upper\" is not supported"},
      {general("% only a comment\n"), "line 2: the file is cut short: it ends before the line of sizes"},
      {general("2 2\n"), "line 2: expected the 3 words \"ROWS COLUMNS ENTRIES\", but found 2"},
      {general("%\n\n2 3 0\n"), "line 4: the matrix is 2 x 3, which is not square"},
      {general("2 2 -1\n"), "line 2: the number of entries -1 must not be negative"},
      {general("2 2 99999999999999999999\n"), "line 2: the number of entries \"99999999999999999999\" is out of range"},
      {general("2 2 999999999999999\n1 1 1\n"),
       "line 3: the file is cut short: it ends after 1 of its 999999999999999"},
      {general("2 2 2\n1 1 1\n2 2"), "line 4: the file is cut short"},
      {general("2 2 1\n1 1 1\n\n2 2 1\n"), "line 5: there are more entries than the 1 that line 2 declares"},
      {general("2 2 1\n1 1 1 1\n"), "line 3: expected the 3 words \"ROW COLUMN VALUE\", but found 4"},
      {general("2 2 1\n0 1 1\n"), "line 3: the row index 0 is out of range; it must be 1 to 2"},
      {general("2 2 1\n1 3 1\n"), "line 3: the column index 3 is out of range"},
      {general("2 2 1\n1.5 1 1\n"), "line 3: the row index \"1.5\" is not a whole number"},
      {general("2 2 1\n+-1 1 1\n"), "line 3: the row index \"+-1\" is not a whole number"},
      {general("2 2 1\n1 1 1,5\n"), "line 3: the value \"1,5\" is not a finite number"},
      {general("2 2 1\n1 1 1e\n"), "line 3: the value \"1e\" is not a finite number"},
      {general("2 2 1\n1 1 0x1d\n"), "line 3: the value \"0x1d\" is not a finite number"},
      {general("2 2 1\n1 1 NaN\n"), "line 3: the value \"NaN\" is not a finite number"},
      {general("2 2 1\n1 1 \x1b\xff\n"), R"(line 3: the value "\x1b\xff" is not a finite number)"},
      {general("2 2 1\n1 1 1e999\n"), "line 3: the value \"1e999\" is too large for f64"},
      {file("integer general", "2 2 1\n1 1 1.5\n"), "line 3: the value \"1.5\" is not a whole number"},
      {file("pattern general", "2 2 1\n1 1 5\n"), "line 3: expected the 2 words \"ROW COLUMN\", but found 3"},
      {file("real skew-symmetric", "2 2 1\n2 2 4\n"), "line 3: entry (2, 2) is 4, but the diagonal"},
      {file("real symmetric", "2 2 2\n1 2 4\n2 1 4\n"), "line 3: entries (1, 2) and (2, 1) are both given"},
  };
  for (const auto& bad : cases) {
    CHECK(error_of([&] { return read(bad.first, {.square = true, .real = true, .finite = true}); }) ==
          Contains(bad.second.c_str()));
  }
}

TEST_CASE("a path that cannot be read") {
  CHECK(error_of([] { return sheaf::read_matrix_market("absent.mtx"); }) ==
        Contains("cannot read 'absent.mtx': No such file"));
  CHECK(error_of([] { return sheaf::read_matrix_market("."); }) == Contains("Is a directory"));
}

}  // namespace market
}  // namespace
