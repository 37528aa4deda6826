// Typed memory on a backend.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sheaf/export.hpp"
#include "sheaf/host_array.hpp"
#include "sheaf/mapping.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/slices.hpp"

namespace sheaf {

class Backend;
class Matrices;
struct Piece;
struct SetShape;

namespace detail {

[[noreturn]] SHEAF_API void refuse_host_array(std::size_t length, std::size_t element_size);

/// Throws an Error, and not the standard library's exceptions, if the host has no room.
template <class T>
std::vector<T> host_vector(std::size_t length) {
  try {
    return std::vector<T>(length);
  } catch (const std::exception&) {
    refuse_host_array(length, sizeof(T));
  }
}

template <class T>
concept IndexType = std::integral<T> && !std::same_as<T, bool>;

}  // namespace detail

/// A reference-counted handle to elements of one type. Backend::allocate, zeros, upload and wrap make one.
///
/// Copies and views share the storage, which lives as long as any handle, mapping, batch or plan uses it, and keeps its
/// backend alive. As with a pointer, a const handle can still write. Threads may share the storage, and a handle that
/// none assigns to.
///
/// Reads and writes take effect after all work submitted before them, and convert between any two types as
/// ConvertOptions describes. A write is checked whole before it begins, and if it overlaps its source, gives the result
/// of reading first. A source may be on another backend.
///
/// If a run that wrote the buffer has failures that nobody has seen, a read, `map`, `flush` or copy to another backend
/// throws them as an ItemError, once. A copy within the backend passes them on to a read of its destination.
class SHEAF_API DataBuffer {
 public:
  /// Holds nothing. Its length is 0, and any other use throws.
  DataBuffer() = default;

  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// Empties this handle. The storage is freed once nothing else uses it.
  void destroy() noexcept { state_.reset(); }

  [[nodiscard]] Backend backend() const;
  [[nodiscard]] DataType type() const;
  [[nodiscard]] std::int64_t length() const noexcept { return region().length; }
  [[nodiscard]] std::size_t element_size() const { return size_of(type()); }
  [[nodiscard]] std::size_t size_bytes() const { return static_cast<std::size_t>(length()) * element_size(); }

  /// The address of element 0, in the backend's own space. Access through it is the caller's to synchronise.
  [[nodiscard]] std::uint64_t address() const;

  // ---- Views ----

  /// Some of this buffer's elements, without a copy.
  [[nodiscard]] DataBuffer view(const Window& window) const;

  /// The buffer that this is a view of; an empty handle if it is a root.
  [[nodiscard]] DataBuffer parent() const;
  /// The buffer that covers the whole storage, which may be this one.
  [[nodiscard]] DataBuffer root() const;

  /// Where element 0 is in the parent.
  [[nodiscard]] std::int64_t offset() const;
  /// Where element 0 is in the root.
  [[nodiscard]] std::int64_t original_offset() const;
  /// The root's length.
  [[nodiscard]] std::int64_t underlying_length() const;

  /// True if both have one storage, whichever of its elements they cover. Two wraps of one array are two storages.
  [[nodiscard]] bool same_underlying_data(const DataBuffer& other) const;

  // ---- Operands ----

  /// A packed, row-major matrix.
  [[nodiscard]] Matrix matrix(std::int64_t rows, std::int64_t cols, std::int64_t offset = 0) const noexcept {
    return {region(), rows, cols, offset, cols, 1};
  }

  /// A matrix in any layout. Packed and column-major is `row_stride = 1, col_stride = rows`.
  [[nodiscard]] Matrix matrix(std::int64_t rows, std::int64_t cols, std::int64_t offset, std::int64_t row_stride,
                              std::int64_t col_stride) const noexcept {
    return {region(), rows, cols, offset, row_stride, col_stride};
  }

  /// A vector operand. `offset` is where its element 0 is, also when the stride is negative.
  [[nodiscard]] Vector vector(std::int64_t length, std::int64_t offset = 0, std::int64_t stride = 1) const noexcept {
    return {region(), length, offset, stride};
  }

  /// One element, as an operand or a Scalar.
  [[nodiscard]] Element element(std::int64_t index) const noexcept { return {region(), index}; }

  /// Many matrices of this buffer, as in `matrices({.rows = m, .cols = n})`. Throws if one does not lie inside it.
  [[nodiscard]] Matrices matrices(const SetShape& shape) const;

  // ---- Access ----

  /// One element, converted to T. Waits for earlier work.
  template <ElementType T>
  [[nodiscard]] T get(std::int64_t index, const ConvertOptions& options = {}) const {
    T value{};
    read_elements({index, 1}, data_type_of<T>, &value, options);
    return value;
  }

  /// Converts `value` to the buffer's type, and stores it.
  template <ElementType T>
  void put(std::int64_t index, T value, const ConvertOptions& options = {}) const {
    write_elements(index, {data_type_of<T>, &value, 1}, options);
  }

  /// The elements of a slice, converted to T. Waits for earlier work.
  template <ElementType T>
  [[nodiscard]] std::vector<T> read(const Slice& slice, const ConvertOptions& options = {}) const {
    // std::vector<bool> packs its bits, so booleans arrive as bytes.
    using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
    std::vector<Stored> values = detail::host_vector<Stored>(length_of(slice));
    read_elements(slice, data_type_of<T>, values.data(), options);
    if constexpr (std::same_as<T, bool>) {
      return std::vector<bool>(values.begin(), values.end());
    } else {
      return values;
    }
  }

  /// All elements, converted to T. Waits for earlier work.
  template <ElementType T>
  [[nodiscard]] std::vector<T> to_vector(const ConvertOptions& options = {}) const {
    return read<T>({}, options);
  }

  /// Fills `values` with the elements from `offset` on.
  template <HostArray Range>
  void read_into(Range&& values, std::int64_t offset = 0, const ConvertOptions& options = {}) const {
    read_elements({offset, std::ranges::ssize(values)}, data_type_of<std::ranges::range_value_t<Range>>,
                  std::ranges::data(values), options);
  }

  /// Stores `values` from `offset` on.
  template <HostArray Range>
  void write(const Range& values, std::int64_t offset = 0, const ConvertOptions& options = {}) const {
    write_elements(offset, detail::elements_of(values), options);
  }

  template <ElementType T>
  void write(std::initializer_list<T> values, std::int64_t offset = 0, const ConvertOptions& options = {}) const {
    write(std::span(values), offset, options);
  }

  /// Replaces every element. The lengths must be equal.
  template <HostArray Range>
  void set_data(const Range& values, const ConvertOptions& options = {}) const {
    replace_elements(detail::elements_of(values), options);
  }

  template <ElementType T>
  void set_data(std::initializer_list<T> values, const ConvertOptions& options = {}) const {
    set_data(std::span(values), options);
  }

  /// The elements as they are stored, in the host's byte order.
  [[nodiscard]] std::vector<std::byte> to_bytes() const;
  /// Fills `to` with the stored bytes from `byte_offset` on.
  void read_bytes(std::span<std::byte> to, std::int64_t byte_offset = 0) const;
  /// Stores the bytes from `byte_offset` on.
  void write_bytes(std::span<const std::byte> from, std::int64_t byte_offset = 0) const;

  /// Waits for submitted work, and gives the elements to the host: `map<const float>()` to read, and `map<float>()` to
  /// write too. T is the buffer's own type, or std::byte. Two mappings may overlap only if both read.
  template <class T>
  requires ElementType<std::remove_const_t<T>> || std::same_as<const T, const std::byte>
  [[nodiscard]] Mapping<T> map() const {
    if constexpr (ElementType<std::remove_const_t<T>>) check_mapped_type(data_type_of<std::remove_const_t<T>>);
    return Mapping<T>(open_mapping(!std::is_const_v<T>));
  }

  // ---- Bulk writes ----

  /// Sets the elements from `offset` to the end.
  template <ElementType T>
  void fill(T value, std::int64_t offset = 0, const ConvertOptions& options = {}) const {
    fill_elements(offset, {data_type_of<T>, &value, 1}, options);
  }

  /// Sets `this[indices[i]] = values[i]`. The indices are integers, and where one repeats, the last value stays.
  template <HostArray Indices, HostArray Range>
  requires detail::IndexType<std::ranges::range_value_t<Indices>>
  void scatter(const Indices& indices, const Range& values, const ConvertOptions& options = {}) const {
    scatter_elements(detail::elements_of(indices), detail::elements_of(values), options);
  }

  template <detail::IndexType Index, ElementType T>
  void scatter(std::initializer_list<Index> indices, std::initializer_list<T> values,
               const ConvertOptions& options = {}) const {
    scatter(std::span(indices), std::span(values), options);
  }

  /// Copies all of `source`. The lengths must be equal.
  void assign(const DataBuffer& source, const ConvertOptions& options = {}) const {
    copy_at_stride({}, source, {}, options);
  }

  /// Copies the slice `from` of `source` into the slice `to` of this buffer. If only one slice has a length, it serves
  /// for both; otherwise their lengths must be equal.
  void copy_at_stride(const Slice& to, const DataBuffer& source, const Slice& from,
                      const ConvertOptions& options = {}) const;

  /// Writes the sources one after another. Together they must fill this buffer exactly.
  void concatenate(const std::vector<DataBuffer>& sources, const ConvertOptions& options = {}) const;

  /// Like `concatenate`, but takes a slice of each source.
  void concatenate_slices(const std::vector<Piece>& pieces, const ConvertOptions& options = {}) const;

  /// A new, writable root on the same backend that holds a copy of the elements. The copy of a compressed buffer is
  /// compressed too, and so is not writable.
  [[nodiscard]] DataBuffer dup() const;

  /// Like `dup`, in another type.
  [[nodiscard]] DataBuffer cast(DataType type, const ConvertOptions& options = {}) const;

  // ---- State, which belongs to the storage and so is shared by its views ----

  /// True if a method of this class, or a mapping, has written the storage since the last `flush`. Batches do not
  /// count.
  [[nodiscard]] bool dirty() const;

  /// Sends the writes of the storage's open mappings to the device, waits for all submitted work, and clears `dirty`.
  void flush() const;

  /// Makes the storage refuse writes: through any view, and by any batch or plan that is submitted from now on. Throws
  /// while it is mapped for writing. Cached constants and wraps of const memory can never be made writable.
  void set_constant(bool constant = true) const;
  [[nodiscard]] bool is_constant() const;

  /// Persistent storage goes back to the system when it is freed, and not into the backend's pool. For a workspace's
  /// buffer, that goes for its whole block.
  void persist() const;
  void unpersist() const;
  [[nodiscard]] bool is_persistent() const;

  /// Adds a name to a set that the storage keeps for programs that track who uses it, and returns whether it is new.
  /// The set has no effect on lifetime.
  bool add_reference(std::string_view name) const;  // NOLINT(modernize-use-nodiscard): the result is optional
  /// Removes a name from that set, and returns whether it was there.
  bool remove_reference(std::string_view name) const;  // NOLINT(modernize-use-nodiscard)
  /// The names in that set, sorted.
  [[nodiscard]] std::vector<std::string> references() const;

  /// A number above 0 that no other storage of the process has or will have.
  [[nodiscard]] std::uint64_t tracking_id() const;

  /// A compressed buffer holds its payload as u8. Its bytes can be read, but it has no elements to read, write, view or
  /// use as an operand.
  [[nodiscard]] bool is_compressed() const;

 private:
  friend struct detail::Access;
  using HostElements = detail::HostElements;

  [[nodiscard]] const detail::Region& region() const noexcept;
  [[nodiscard]] std::size_t length_of(const Slice& slice) const;
  void read_elements(const Slice& slice, DataType as, void* to, ConvertOptions options) const;
  void write_elements(std::int64_t offset, HostElements values, ConvertOptions options) const;
  void replace_elements(HostElements values, ConvertOptions options) const;
  void check_mapped_type(DataType type) const;
  [[nodiscard]] std::shared_ptr<detail::MappingState> open_mapping(bool writable) const;
  void fill_elements(std::int64_t offset, HostElements value, ConvertOptions options) const;
  void scatter_elements(HostElements indices, HostElements values, ConvertOptions options) const;

  std::shared_ptr<detail::BufferState> state_;
};

/// One source of DataBuffer::concatenate_slices.
struct Piece {
  DataBuffer buffer;
  Slice slice = {};
};

}  // namespace sheaf
