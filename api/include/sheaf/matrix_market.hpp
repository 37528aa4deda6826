// Matrix Market files.
//
// A file is sparse (coordinate) or dense (array), whose zeros are no entries. It is real, complex, integer,
// unsigned-integer or pattern, where each entry is 1; and general, symmetric, hermitian or skew-symmetric, whose
// missing half is filled in. It may be gzip, and "-" is a standard stream. A fault in it is an `invalid_argument` error
// that begins "NAME: line N: ".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/block_sparse.hpp"
#include "sheaf/export.hpp"
#include "sheaf/text_reader.hpp"

namespace sheaf {

/// What a program cannot do without. A file that lacks it is refused at the line that shows so.
struct MatrixNeeds {
  bool square = false;
  bool real = false;
  bool finite = false;
};

/// A file's matrix, on the host.
struct MatrixFile {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  bool is_complex = false;
  Entries entries;  ///< In the file's order, with their duplicates.
};

/// Memory follows the entries that are really there, whatever size the file declares.
[[nodiscard]] SHEAF_API MatrixFile read_matrix_market(const std::string& path, const MatrixNeeds& needs = {});
/// Reads the rest of an open file.
[[nodiscard]] SHEAF_API MatrixFile read_matrix_market(text::Reader& file, const MatrixNeeds& needs = {});

/// How a file becomes a BlockSparse.
struct MatrixReading {
  std::vector<std::int64_t> row_blocks;    ///< They repeat, as with `repeat_blocks`.
  std::vector<std::int64_t> col_blocks{};  ///< By default, `row_blocks`.
  std::optional<DataType> type{};          ///< By default f64, or complex128 for a complex file.
  MatrixNeeds needs{};
};

/// Collective. Rank 0 reads the file, and passes its entries on as it goes. Duplicates add.
[[nodiscard]] SHEAF_API BlockSparse read_matrix_market(const Grid& grid, const std::string& path,
                                                       const MatrixReading& reading);

/// Collective. Writes the elements that are not 0 as a general coordinate file, in digits that read back exactly.
/// Rank 0 writes a few blocks at a time, and replaces the file only once the new one is whole.
SHEAF_API void write_matrix_market(const BlockSparse& matrix, const std::string& path);

}  // namespace sheaf
