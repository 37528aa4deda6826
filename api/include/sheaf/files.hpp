// Arrays in NumPy's .npy files and in ND4J's streams.
//
// A reader takes one array, and leaves a stream at the byte after it. Streams need not seek, and must be binary. The
// array keeps the file's type and strides. No size that a file declares is allocated until the bytes are known to be
// there. A damaged file is an `invalid_argument` or `out_of_range` error, and data that Sheaf has no type for is
// `unsupported`.
//
// A writer waits for submitted work, takes any strides, and refuses a type that the format lacks before it writes. Like
// any host read, it throws the failures of runs that wrote the array, if nobody has looked at them. Given a path, it
// replaces the file only once the new one is whole.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>

#include "sheaf/array.hpp"
#include "sheaf/backend.hpp"
#include "sheaf/export.hpp"

namespace sheaf {

namespace detail {
struct FileContents;
}  // namespace detail

/// Reads a .npy file of version 1 to 3, in either byte order and either layout, into a new buffer.
[[nodiscard]] SHEAF_API Array read_npy(const Backend& backend, const std::string& path);
/// Reads the stream's next .npy array.
[[nodiscard]] SHEAF_API Array read_npy(const Backend& backend, std::istream& stream);

/// Writes a .npy file. NumPy lacks bf16 and the float8 types.
SHEAF_API void write_npy(const Array& array, const std::string& path);
/// Writes a .npy array at the stream's position.
SHEAF_API void write_npy(const Array& array, std::ostream& stream);

/// Reads what `Nd4j.write` gives, in any release, into a new buffer. Compressed data is decompressed.
[[nodiscard]] SHEAF_API Array read_nd4j(const Backend& backend, const std::string& path);
/// Reads the stream's next ND4J array.
[[nodiscard]] SHEAF_API Array read_nd4j(const Backend& backend, std::istream& stream);

/// Writes a file for ND4J 1.0.0-beta4 and later, which lacks the float8 and complex types.
SHEAF_API void write_nd4j(const Array& array, const std::string& path);
/// Writes an ND4J array at the stream's position.
SHEAF_API void write_nd4j(const Array& array, std::ostream& stream);

/// Reads one record without a shape, as ND4J's `DataBuffer.write` gives, into a new buffer.
[[nodiscard]] SHEAF_API DataBuffer read_nd4j_buffer(const Backend& backend, const std::string& path);
/// Reads the stream's next record.
[[nodiscard]] SHEAF_API DataBuffer read_nd4j_buffer(const Backend& backend, std::istream& stream);
/// Writes a file of one record without a shape. A compressed buffer is refused.
SHEAF_API void write_nd4j_buffer(const DataBuffer& buffer, const std::string& path);
/// Writes such a record at the stream's position.
SHEAF_API void write_nd4j_buffer(const DataBuffer& buffer, std::ostream& stream);

/// The formats that ArrayFile recognises.
enum class FileFormat : std::uint8_t { npy = 1, nd4j = 2, nd4j_buffer = 3 };

/// "npy", "nd4j" or "nd4j-buffer".
[[nodiscard]] SHEAF_API std::string_view name_of(FileFormat format) noexcept;

/// The first array of a file in any of the formats, which is recognised by its content. The constructor reads it, and
/// keeps no hold on the file or stream. It is immutable, so any thread may use it.
class SHEAF_API ArrayFile {
 public:
  ArrayFile(const Backend& backend, const std::string& path);
  /// Looks one byte past the array, and so waits for it, or for the end of the stream.
  ArrayFile(const Backend& backend, std::istream& stream);

  /// The array, which is a vector if the file is a single buffer record.
  [[nodiscard]] Array array() const;
  [[nodiscard]] FileFormat format() const;
  /// "1.0" to "3.0" for .npy, "A" to "D" for the era of an ND4J array, and the mode's name for a buffer record.
  [[nodiscard]] std::string version() const;
  /// ND4J's name for the codec, such as "GZIP". Empty if the data was not compressed.
  [[nodiscard]] std::string compression() const;
  /// True if the file goes on after the array.
  [[nodiscard]] bool more_follows() const;

 private:
  std::shared_ptr<const detail::FileContents> state_;
};

}  // namespace sheaf
