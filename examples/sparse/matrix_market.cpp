#include "sparse/matrix_market.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <utility>

#include "sparse/line_reader.hpp"

namespace sparse {
namespace {

enum class Field { real, integer, unsigned_integer, pattern };
enum class Symmetry { general, symmetric, skew };

bool word_is(const LineReader& in, std::size_t index, std::string_view name) {
  return boost::iequals(in.words()[index], name);
}

Field field_of_banner(const LineReader& in) {
  if (word_is(in, 3, "real") || word_is(in, 3, "double")) return Field::real;
  if (word_is(in, 3, "integer")) return Field::integer;
  if (word_is(in, 3, "unsigned-integer")) return Field::unsigned_integer;
  if (word_is(in, 3, "pattern")) return Field::pattern;
  in.fail("the field {} is not supported; it must be real, integer, unsigned-integer or pattern", in.quoted(3));
}

Symmetry symmetry_of_banner(const LineReader& in) {
  if (word_is(in, 4, "general")) return Symmetry::general;
  // Real numbers are their own conjugates.
  if (word_is(in, 4, "symmetric") || word_is(in, 4, "hermitian")) return Symmetry::symmetric;
  if (word_is(in, 4, "skew-symmetric")) return Symmetry::skew;
  in.fail("the symmetry {} is not supported; it must be general, symmetric, hermitian or skew-symmetric", in.quoted(4));
}

class Parser {
 public:
  /// Reads as far as the sizes, so that the caller can refuse them.
  explicit Parser(reading::Reader& file) : in_(file) {
    read_banner();
    read_sizes();
  }

  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::int64_t cols() const noexcept { return cols_; }

  [[noreturn]] void refuse_sizes(std::string_view why) const {
    in_.fail("the matrix is {} x {}, {}", rows_, cols_, why);
  }

  /// In no order, and with their duplicates.
  std::vector<Entry> entries() && {
    // Nothing is reserved, as the declared count may be false.
    for (std::int64_t read = 0; read < count_; ++read) {
      if (!next_data()) in_.fail("the file is cut short: it ends after {} of its {} entries", read, count_);
      if (dense_) {
        read_dense_entry();
      } else {
        read_sparse_entry();
      }
    }
    if (next_data()) in_.fail("there are more entries than the {} that line {} declares", count_, sizes_line_);
    if (symmetry_ != Symmetry::general) mirror();
    return std::move(entries_);
  }

 private:
  /// An entry above the diagonal of a symmetric matrix, whose file should hold only the lower half.
  struct Upper {
    Entry entry;
    std::int64_t line;
  };

  /// Moves to the next line that is not a comment.
  bool next_data() {
    while (in_.next()) {
      if (!in_.words().front().starts_with('%')) return true;
    }
    return false;
  }

  /// The line must have `count` words, which a comment may follow.
  void expect_words(std::ptrdiff_t count, std::string_view form) const {
    const auto& words = in_.words();
    const auto comment = std::ranges::find_if(words, [](std::string_view word) { return word.starts_with('%'); });
    const std::ptrdiff_t found = comment - words.begin();
    if (found == count) return;
    if (found < count && in_.unfinished()) in_.fail("the file is cut short: it ends inside \"{}\"", form);
    in_.fail("expected the {} word{} \"{}\", but found {}", count, count == 1 ? "" : "s", form, found);
  }

  void read_banner() {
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
    field_ = field_of_banner(in_);
    symmetry_ = symmetry_of_banner(in_);
    if (dense_ && field_ == Field::pattern) in_.fail("an array lists values, so its field cannot be pattern");
  }

  void read_sizes() {
    if (!next_data()) in_.fail("the file is cut short: it ends before the line of sizes");
    expect_words(dense_ ? 2 : 3, dense_ ? "ROWS COLUMNS" : "ROWS COLUMNS ENTRIES");
    sizes_line_ = in_.line();
    rows_ = size(0, "number of rows");
    cols_ = size(1, "number of columns");
    if (symmetry_ != Symmetry::general && rows_ != cols_) refuse_sizes("but its symmetry needs a square one");
    count_ = dense_ ? dense_count() : size(2, "number of entries");
    place_.row = first_dense_row(0);
  }

  [[nodiscard]] std::int64_t size(std::size_t word, std::string_view what) const {
    const std::int64_t number = in_.integer(word, what);
    if (number < 0) in_.fail("the {} {} must not be negative", what, number);
    return number;
  }

  [[nodiscard]] std::int64_t dense_count() const {
    std::int64_t all = 0;
    if (__builtin_mul_overflow(rows_, cols_, &all)) refuse_sizes("which is more than an array file can hold");
    if (symmetry_ == Symmetry::general) return all;
    const std::int64_t below_diagonal = (all - rows_) / 2;
    return symmetry_ == Symmetry::skew ? below_diagonal : below_diagonal + rows_;
  }

  /// An array goes down each column in turn, and leaves out what its symmetry implies.
  [[nodiscard]] std::int64_t first_dense_row(std::int64_t col) const {
    if (symmetry_ == Symmetry::general) return 0;
    return symmetry_ == Symmetry::skew ? col + 1 : col;
  }

  [[nodiscard]] std::int64_t index(std::size_t word, std::string_view what, std::int64_t last) const {
    const std::int64_t number = in_.integer(word, what);
    if (number < 1 || number > last) in_.fail("the {} {} is out of range; it must be 1 to {}", what, number, last);
    return number - 1;
  }

  [[nodiscard]] double value(std::size_t word) const {
    if (field_ == Field::pattern) return 1;
    const double number = in_.real(word, "value");
    if (field_ != Field::real && number != std::trunc(number)) {
      in_.fail("the value {} is not a whole number, but the banner says integer", in_.quoted(word));
    }
    if (field_ == Field::unsigned_integer && number < 0) {
      in_.fail("the value {} is negative, but the banner says unsigned-integer", in_.quoted(word));
    }
    return number;
  }

  void read_dense_entry() {
    expect_words(1, "VALUE");
    place_.value = value(0);
    if (place_.value != 0) entries_.push_back(place_);
    if (++place_.row == rows_) place_.row = first_dense_row(++place_.col);
  }

  void read_sparse_entry() {
    if (field_ == Field::pattern) {
      expect_words(2, "ROW COLUMN");
    } else {
      expect_words(3, "ROW COLUMN VALUE");
    }
    const Entry entry{index(0, "row index", rows_), index(1, "column index", cols_), value(2)};
    if (symmetry_ == Symmetry::skew && entry.row == entry.col && entry.value != 0) {
      in_.fail("entry ({0}, {0}) is {1}, but the diagonal of a skew-symmetric matrix is 0", entry.row + 1, entry.value);
    }
    if (symmetry_ != Symmetry::general && entry.row < entry.col) {
      uppers_.push_back({entry, in_.line()});
    } else {
      entries_.push_back(entry);
    }
  }

  /// A file that holds both halves could mean each entry once or twice.
  void refuse_entries_in_both_halves() {
    std::stable_sort(entries_.begin(), entries_.end(), RowMajor{});
    for (const auto& [entry, line] : uppers_) {
      if (std::binary_search(entries_.begin(), entries_.end(), Entry{entry.col, entry.row}, RowMajor{})) {
        in_.fail_at(line, fmt::format("entries ({0}, {1}) and ({1}, {0}) are both given, but the symmetry makes one "
                                      "from the other; keep one half, or write general in the banner",
                                      entry.row + 1, entry.col + 1));
      }
    }
  }

  void mirror() {
    if (!uppers_.empty()) refuse_entries_in_both_halves();
    for (const Upper& upper : uppers_) entries_.push_back(upper.entry);

    const double sign = symmetry_ == Symmetry::skew ? -1 : 1;
    for (std::size_t i = 0, stored = entries_.size(); i < stored; ++i) {
      const Entry entry = entries_[i];
      if (entry.row != entry.col) entries_.push_back({entry.col, entry.row, sign * entry.value});
    }
  }

  LineReader in_;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  bool dense_ = false;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t count_ = 0;
  std::int64_t sizes_line_ = 0;
  Entry place_;  // of an array's next value
  std::vector<Entry> entries_;
  std::vector<Upper> uppers_;
};

}  // namespace

SparseMatrix read_matrix_market(const std::string& path) {
  reading::Reader file(path);
  Parser parser(file);
  const std::int64_t size = parser.rows();
  if (parser.cols() != size) parser.refuse_sizes("which is not square");
  return {size, std::move(parser).entries()};
}

ShapedVector read_matrix_market_vector(reading::Reader& file, std::int64_t length) {
  Parser parser(file);
  const std::vector extents{parser.rows(), parser.cols()};
  if (extents != std::vector<std::int64_t>{length, 1} && extents != std::vector<std::int64_t>{1, length}) {
    parser.refuse_sizes(fmt::format("but must be one vector of length {}", length));
  }
  std::vector<double> values(length);
  for (const Entry& entry : std::move(parser).entries()) values[entry.row + entry.col] += entry.value;
  return {std::move(values), extents};
}

}  // namespace sparse
