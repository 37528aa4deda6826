#include "files/matrix_market.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <locale>
#include <map>
#include <new>
#include <utility>

#include "support/fail.hpp"

namespace sheaf {
namespace detail {
namespace {

bool word_is(const LineReader& in, std::size_t index, std::string_view name) {
  return boost::iequals(in.words()[index], name, std::locale::classic());
}

}  // namespace

MatrixMarketParser::MatrixMarketParser(text::Reader& file, const MatrixNeeds& needs) : in_(file), needs_(needs) {
  read_banner();
  read_sizes();
}

// Nothing is reserved, as the declared count may be false.
bool MatrixMarketParser::read(std::int64_t lines, Entries& entries, std::vector<UpperEntry>& uppers) {
  const auto append = [&](const Entry& entry) {
    entries.rows.push_back(entry.row);
    entries.cols.push_back(entry.col);
    entries.values.push_back(entry.value.real());
    if (is_complex()) entries.imaginary.push_back(entry.value.imag());
  };
  for (; lines > 0 && taken_ < count_; --lines, ++taken_) {
    if (!next_data()) in_.fail("the file is cut short: it ends after {} of its {} entries", taken_, count_);
    const Entry entry = dense_ ? dense_entry() : sparse_entry();
    if (dense_ && entry.value == 0.0) continue;
    append(entry);
    if (entry.row == entry.col) check_diagonal(entry);
    if (entry.row == entry.col || symmetry_ == Symmetry::general) continue;
    append(mirror_of(entry));
    if (entry.row < entry.col) uppers.push_back({entry.row, entry.col, in_.line()});
  }
  if (taken_ < count_) return true;
  if (next_data()) in_.fail("there are more entries than the {} that line {} declares", count_, sizes_line_);
  return false;
}

/// Moves to the next line that is not a comment.
bool MatrixMarketParser::next_data() {
  while (in_.next()) {
    if (!in_.words().front().starts_with('%')) return true;
  }
  return false;
}

/// The line must have `count` words, which a comment may follow.
void MatrixMarketParser::expect_words(std::ptrdiff_t count, std::string_view form) const {
  const auto& words = in_.words();
  const auto comment = std::ranges::find_if(words, [](std::string_view word) { return word.starts_with('%'); });
  const std::ptrdiff_t found = comment - words.begin();
  if (found == count) return;
  if (found < count && in_.unfinished()) in_.fail("the file is cut short: it ends inside \"{}\"", form);
  in_.fail("expected the {} word{} \"{}\", but found {}", count, count == 1 ? "" : "s", form, found);
}

void MatrixMarketParser::read_banner() {
  constexpr std::string_view example = "%%MatrixMarket matrix coordinate real general";
  if (!in_.next()) in_.fail("the file is empty; it must begin with a line such as \"{}\"", example);
  if (!word_is(in_, 0, "%%MatrixMarket") && !word_is(in_, 0, "%MatrixMarket")) {
    in_.fail("not a Matrix Market file, which is plain text and begins with a line such as \"{}\"", example);
  }
  if (in_.words().size() != 5) in_.fail("the banner must have five words, as in \"{}\"", example);
  if (!word_is(in_, 1, "matrix")) in_.fail("the object {} is not supported; it must be matrix", in_.quoted(1));
  dense_ = word_is(in_, 2, "array");
  if (!dense_ && !word_is(in_, 2, "coordinate")) {
    in_.fail("the format {} is not supported; it must be coordinate or array", in_.quoted(2));
  }
  field_ = field_of_banner();
  symmetry_ = symmetry_of_banner();
  if (dense_ && field_ == Field::pattern) in_.fail("an array lists values, so its field cannot be pattern");
}

MatrixMarketParser::Field MatrixMarketParser::field_of_banner() const {
  if (word_is(in_, 3, "real") || word_is(in_, 3, "double")) return Field::real;
  if (word_is(in_, 3, "complex") && !needs_.real) return Field::complex;
  if (word_is(in_, 3, "integer")) return Field::integer;
  if (word_is(in_, 3, "unsigned-integer")) return Field::unsigned_integer;
  if (word_is(in_, 3, "pattern")) return Field::pattern;
  in_.fail("the field {} is not supported; it must be real, {}integer, unsigned-integer or pattern", in_.quoted(3),
           needs_.real ? "" : "complex, ");
}

MatrixMarketParser::Symmetry MatrixMarketParser::symmetry_of_banner() const {
  if (word_is(in_, 4, "general")) return Symmetry::general;
  if (word_is(in_, 4, "symmetric")) return Symmetry::symmetric;
  if (word_is(in_, 4, "hermitian")) return Symmetry::hermitian;
  if (word_is(in_, 4, "skew-symmetric")) return Symmetry::skew;
  in_.fail("the symmetry {} is not supported; it must be general, symmetric, hermitian or skew-symmetric",
           in_.quoted(4));
}

void MatrixMarketParser::read_sizes() {
  if (!next_data()) in_.fail("the file is cut short: it ends before the line of sizes");
  expect_words(dense_ ? 2 : 3, dense_ ? "ROWS COLUMNS" : "ROWS COLUMNS ENTRIES");
  sizes_line_ = in_.line();
  rows_ = size(0, "number of rows");
  cols_ = size(1, "number of columns");
  if (symmetry_ != Symmetry::general && rows_ != cols_) refuse_sizes("but its symmetry needs a square one");
  count_ = dense_ ? dense_count() : size(2, "number of entries");
  if (needs_.square && rows_ != cols_) refuse_sizes("which is not square");
  place_.row = first_dense_row(0);
}

void MatrixMarketParser::refuse_sizes(std::string_view why) const {
  in_.fail("the matrix is {} x {}, {}", rows_, cols_, why);
}

std::int64_t MatrixMarketParser::size(std::size_t word, std::string_view what) const {
  const std::int64_t number = in_.integer(word, what);
  if (number < 0) in_.fail("the {} {} must not be negative", what, number);
  return number;
}

std::int64_t MatrixMarketParser::dense_count() const {
  std::int64_t all = 0;
  if (__builtin_mul_overflow(rows_, cols_, &all)) refuse_sizes("which is more than an array file can hold");
  if (symmetry_ == Symmetry::general) return all;
  const std::int64_t below_diagonal = (all - rows_) / 2;
  return symmetry_ == Symmetry::skew ? below_diagonal : below_diagonal + rows_;
}

/// An array goes down each column in turn, and leaves out what its symmetry implies.
std::int64_t MatrixMarketParser::first_dense_row(std::int64_t col) const {
  if (symmetry_ == Symmetry::general) return 0;
  return symmetry_ == Symmetry::skew ? col + 1 : col;
}

std::int64_t MatrixMarketParser::index(std::size_t word, std::string_view what, std::int64_t last) const {
  const std::int64_t number = in_.integer(word, what);
  if (number < 1 || number > last) in_.fail("the {} {} is out of range; it must be 1 to {}", what, number, last);
  return number - 1;
}

std::complex<double> MatrixMarketParser::value(std::size_t word) const {
  if (field_ == Field::pattern) return 1;
  const double number = in_.real(word, "value", needs_.finite || (field_ != Field::real && !is_complex()));
  if (is_complex()) return {number, in_.real(word + 1, "imaginary part", needs_.finite)};
  if (field_ != Field::real && number != std::trunc(number)) {
    in_.fail("the value {} is not a whole number, but the banner says integer", in_.quoted(word));
  }
  if (field_ == Field::unsigned_integer && number < 0) {
    in_.fail("the value {} is negative, but the banner says unsigned-integer", in_.quoted(word));
  }
  return number;
}

MatrixMarketParser::Entry MatrixMarketParser::dense_entry() {
  expect_words(is_complex() ? 2 : 1, is_complex() ? "REAL IMAGINARY" : "VALUE");
  const Entry entry{place_.row, place_.col, value(0)};
  if (++place_.row == rows_) place_.row = first_dense_row(++place_.col);
  return entry;
}

MatrixMarketParser::Entry MatrixMarketParser::sparse_entry() const {
  if (field_ == Field::pattern) {
    expect_words(2, "ROW COLUMN");
  } else if (is_complex()) {
    expect_words(4, "ROW COLUMN REAL IMAGINARY");
  } else {
    expect_words(3, "ROW COLUMN VALUE");
  }
  return {index(0, "row index", rows_), index(1, "column index", cols_), value(2)};
}

void MatrixMarketParser::check_diagonal(const Entry& entry) const {
  const auto [row, col, number] = entry;
  if (symmetry_ == Symmetry::skew && number != 0.0) {
    in_.fail("entry ({0}, {0}) is {1}, but the diagonal of a skew-symmetric matrix is 0", row + 1,
             is_complex() ? fmt::format("{}{:+}i", number.real(), number.imag()) : fmt::to_string(number.real()));
  }
  if (symmetry_ == Symmetry::hermitian && number.imag() != 0) {
    in_.fail("entry ({0}, {0}) has the imaginary part {1}, but the diagonal of a hermitian matrix is real", row + 1,
             number.imag());
  }
}

MatrixMarketParser::Entry MatrixMarketParser::mirror_of(const Entry& entry) const {
  if (symmetry_ == Symmetry::skew) return {entry.col, entry.row, -entry.value};
  return {entry.col, entry.row, symmetry_ == Symmetry::hermitian ? std::conj(entry.value) : entry.value};
}

// A place above the diagonal that has more entries than the file gave there has a mirror image among them.
std::optional<std::string> fault_of_both_halves(const Entries& entries, std::span<const UpperEntry> uppers) {
  if (uppers.empty()) return std::nullopt;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> mirrored;
  for (const UpperEntry& upper : uppers) --mirrored[{upper.row, upper.col}];
  for (std::size_t i = 0; i < entries.rows.size(); ++i) {
    if (const auto place = mirrored.find({entries.rows[i], entries.cols[i]}); place != mirrored.end()) ++place->second;
  }
  const auto twice = std::ranges::find_if(uppers, [&](const UpperEntry& x) { return mirrored[{x.row, x.col}] > 0; });
  if (twice == uppers.end()) return std::nullopt;
  return fmt::format(
      "line {2}: entries ({0}, {1}) and ({1}, {0}) are both given, but the symmetry makes one from the other; keep one "
      "half, or write general in the banner",
      twice->row + 1, twice->col + 1, twice->line);
}

}  // namespace detail

MatrixFile read_matrix_market(text::Reader& file, const MatrixNeeds& needs) try {
  detail::MatrixMarketParser parser(file, needs);
  MatrixFile matrix{parser.rows(), parser.cols(), parser.is_complex(), {}};
  std::vector<detail::UpperEntry> uppers;
  parser.read(INT64_MAX, matrix.entries, uppers);
  if (const auto fault = detail::fault_of_both_halves(matrix.entries, uppers)) file.fail(*fault);
  return matrix;
} catch (const std::bad_alloc&) {
  detail::fail(ErrorCode::out_of_memory, "the host has no memory for the entries of the Matrix Market file");
}

MatrixFile read_matrix_market(const std::string& path, const MatrixNeeds& needs) {
  text::Reader file(path);
  return read_matrix_market(file, needs);
}

}  // namespace sheaf
