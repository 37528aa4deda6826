// Reads a Matrix Market file, some entries at a time.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/line_reader.hpp"
#include "sheaf/matrix_market.hpp"

namespace sheaf::detail {

/// An entry that a symmetric file gave above the diagonal, although it should hold only the lower half.
struct UpperEntry {
  std::int64_t row;
  std::int64_t col;
  std::int64_t line;
};

class MatrixMarketParser {
 public:
  /// Borrows the file, and reads as far as the sizes.
  MatrixMarketParser(text::Reader& file, const MatrixNeeds& needs);

  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::int64_t cols() const noexcept { return cols_; }
  [[nodiscard]] bool is_complex() const noexcept { return field_ == Field::complex; }

  /// Appends the entries of up to `lines` lines, each with its mirror image. False once the file has ended.
  bool read(std::int64_t lines, Entries& entries, std::vector<UpperEntry>& uppers);

 private:
  enum class Field : std::uint8_t { real, complex, integer, unsigned_integer, pattern };
  enum class Symmetry : std::uint8_t { general, symmetric, hermitian, skew };
  struct Entry {
    std::int64_t row = 0;
    std::int64_t col = 0;
    std::complex<double> value;
  };

  bool next_data();
  void expect_words(std::ptrdiff_t count, std::string_view form) const;
  void read_banner();
  [[nodiscard]] Field field_of_banner() const;
  [[nodiscard]] Symmetry symmetry_of_banner() const;
  void read_sizes();
  [[noreturn]] void refuse_sizes(std::string_view why) const;
  [[nodiscard]] std::int64_t size(std::size_t word, std::string_view what) const;
  [[nodiscard]] std::int64_t dense_count() const;
  [[nodiscard]] std::int64_t first_dense_row(std::int64_t col) const;
  [[nodiscard]] std::int64_t index(std::size_t word, std::string_view what, std::int64_t last) const;
  [[nodiscard]] std::complex<double> value(std::size_t word) const;
  Entry dense_entry();
  [[nodiscard]] Entry sparse_entry() const;
  void check_diagonal(const Entry& entry) const;
  [[nodiscard]] Entry mirror_of(const Entry& entry) const;

  LineReader in_;
  MatrixNeeds needs_;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  bool dense_ = false;
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t count_ = 0;
  std::int64_t taken_ = 0;
  std::int64_t sizes_line_ = 0;
  Entry place_;  // of an array's next value
};

/// A symmetric file that gives an entry in both halves could mean it once or twice. This gives "line N: CAUSE" for the
/// first such entry. `entries` must hold all those that lie where one of `uppers` does.
std::optional<std::string> fault_of_both_halves(const Entries& entries, std::span<const UpperEntry> uppers);

}  // namespace sheaf::detail
