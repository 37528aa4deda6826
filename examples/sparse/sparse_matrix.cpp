#include "sparse/sparse_matrix.hpp"

#include <algorithm>
#include <sheaf/matrix_market.hpp>

namespace sparse {
namespace {

SparseMatrix read(const std::string& path) {
  const sheaf::MatrixFile file = sheaf::read_matrix_market(path, {.square = true, .real = true, .finite = true});
  std::vector<Entry> entries(file.entries.values.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    entries[i] = {file.entries.rows[i], file.entries.cols[i], file.entries.values[i]};
  return {file.rows, std::move(entries)};
}

}  // namespace

SparseMatrix::SparseMatrix(const std::string& path) : SparseMatrix(read(path)) {}

sheaf::Entries SparseMatrix::arrays() const {
  sheaf::Entries all;
  for (const auto [row, col, value] : entries_) {
    all.rows.push_back(row);
    all.cols.push_back(col);
    all.values.push_back(value);
  }
  return all;
}

SparseMatrix::SparseMatrix(std::int64_t size, std::vector<Entry> entries) : size_(size) {
  // Stable, so that duplicates add in the order given.
  std::stable_sort(entries.begin(), entries.end(), RowMajor{});
  entries_.reserve(entries.size());
  for (const Entry& entry : entries) {
    if (entries_.empty() || RowMajor{}(entries_.back(), entry)) {
      entries_.push_back(entry);
    } else {
      entries_.back().value += entry.value;
    }
  }
}

}  // namespace sparse
