// A square matrix, held as its entries.
#pragma once

#include <cstdint>
#include <sheaf/block_sparse.hpp>
#include <string>
#include <utility>
#include <vector>

namespace sparse {

/// Rows and columns count from 0.
struct Entry {
  std::int64_t row = 0;
  std::int64_t col = 0;
  double value = 0;

  bool operator==(const Entry&) const = default;
};

/// Orders entries, or blocks, by row and then by column.
struct RowMajor {
  bool operator()(const auto& a, const auto& b) const { return std::pair(a.row, a.col) < std::pair(b.row, b.col); }
};

class SparseMatrix {
 public:
  /// The entries may come in any order, and must lie inside the matrix. Those in one place add.
  SparseMatrix(std::int64_t size, std::vector<Entry> entries);

  /// Reads a Matrix Market file, which must be square, real and finite.
  explicit SparseMatrix(const std::string& path);

  /// The number of rows, and of columns.
  [[nodiscard]] std::int64_t size() const noexcept { return size_; }

  /// In RowMajor order, one to a place.
  [[nodiscard]] const std::vector<Entry>& entries() const noexcept { return entries_; }
  /// The same, as Sheaf takes them.
  [[nodiscard]] sheaf::Entries arrays() const;

 private:
  std::int64_t size_;
  std::vector<Entry> entries_;
};

}  // namespace sparse
