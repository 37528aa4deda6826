// One allocation on a backend, shared by buffers, batches and plans.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/allocation.hpp"
#include "device/open_mappings.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/data_type.hpp"
#include "support/convert.hpp"
#include "support/overlap.hpp"
#include "support/reentry.hpp"

namespace sheaf::detail {

class FailureMarks;

/// A buffer is smaller, which leaves room to add any two byte counts in 64 signed bits.
inline constexpr std::uint64_t buffer_bytes_limit = std::uint64_t{1} << 62U;

/// The size of `length` elements. Throws for a wrong type, and for a length that no buffer can have.
std::uint64_t checked_bytes(DataType type, std::int64_t length);

/// What the bytes of a compressed storage stand for.
struct Compression {
  int codec;
  DataType type;
  std::int64_t length;
};

/// Thread-safe, and never moves. Callers have checked offsets and counts, which are in elements unless the function is
/// about bytes. Reads and writes take effect after earlier work, and agree with the mirrors of open mappings.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  Storage(Allocation allocation, DataType type, std::int64_t length);

  /// True if it stands for a batch's scratch. It then has only a type and addresses.
  [[nodiscard]] bool is_scratch() const { return allocation_.is_stand_in(); }
  [[nodiscard]] Device& device() const { return allocation_.device(); }
  [[nodiscard]] const sheaf_memory& memory() const { return allocation_.memory(); }
  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] std::int64_t length() const { return length_; }
  [[nodiscard]] std::uint64_t address_of(std::int64_t index) const { return allocation_.address() + bytes_of(index); }
  [[nodiscard]] Interval addresses() const { return {address_of(0), address_of(length_)}; }
  [[nodiscard]] std::uint64_t bytes_of(std::int64_t count) const {
    return static_cast<std::uint64_t>(count) * element_size_;
  }

  // ---- Contents: storage.cpp. Callers have checked that the storage is writable, and that the types convert. ----

  void read_bytes(std::uint64_t offset, std::span<std::byte> to) const;
  void write_bytes(std::uint64_t offset, std::span<const std::byte> from);

  /// Both convert between `as` and the storage's type. The host's array may be the storage's own memory or mirror.
  void read(std::int64_t offset, std::int64_t count, DataType as, void* to, ConvertOptions options = {}) const;
  void write(std::int64_t offset, std::int64_t count, DataType as, const void* from, ConvertOptions options = {});

  /// `from` has the same device and type, and neither has a mirror. An overlap is read first.
  void copy(std::int64_t offset, const Storage& from, std::int64_t from_offset, std::int64_t count);

  /// The same, where the host can address the memory of just one, whose queue is paused. They do not overlap.
  void copy_across(std::int64_t offset, const Storage& from, std::int64_t from_offset, std::int64_t count);

  /// Returns when earlier work has finished, by reading the element at `index`, or the last one.
  void synchronize(std::int64_t index) const;

  // ---- Single elements of the storage's type: storage_scatter.cpp. The caller has paused the queue. ----

  void gather(std::span<const std::int64_t> positions, std::byte* to) const;
  void scatter(std::span<const std::int64_t> positions, const std::byte* from);

  // ---- Mappings: storage_mappings.cpp ----

  /// Fills the range's mirror, if it has one. The range must stay where it is until it is removed.
  void add_mapping(const MappedRange& range);
  void remove_mapping(const MappedRange& range) noexcept;
  /// Sends the writes of one mirror, or of all, to the device.
  void write_back(const MappedRange& range);
  void write_back_all();

  [[nodiscard]] bool mapped() const { return mapped_; }
  [[nodiscard]] bool mirrored() const { return mapped_ && !device().host_addressable(); }
  /// True if one of these host addresses is in a mirror.
  [[nodiscard]] bool mirrors_meet(const Interval& host) const;
  /// False if no storage of the process is mapped, which saves asking each.
  [[nodiscard]] static bool any_mapped();
  /// How many mappings the process has opened. While it stays the same, no storage has become mapped.
  [[nodiscard]] static std::uint64_t mappings_opened();

  // ---- State: storage_state.cpp ----

  [[nodiscard]] bool read_only() const { return read_only_; }
  void set_constant(bool constant);
  /// Makes the storage constant for ever. Call it before the storage is shared.
  void freeze();
  /// Freezes it as a constant of the cache, which all who ask for equal contents share.
  void set_interned();
  [[nodiscard]] bool interned() const { return interned_; }
  /// How often `set_constant` has made a storage of the process read-only. While it stays the same, none has become so.
  [[nodiscard]] static std::uint64_t constants_made();

  /// Null unless the storage's elements are a codec's payload.
  [[nodiscard]] const Compression* compression() const { return compression_ ? &*compression_ : nullptr; }
  /// Call it once the payload is written, and before the storage is shared. It freezes the storage.
  void set_compression(const Compression& compression);

  /// These refuse a compressed storage, and the second a read-only one too.
  void check_readable() const;
  void check_writable() const;

  /// True if the memory is adopted or was exported, so that the storage's mutex does not stop all who write it.
  [[nodiscard]] bool shared() const { return shared_; }
  void set_shared();
  void set_exported() { allocation_.set_exported(); }

  [[nodiscard]] bool dirty() const { return dirty_; }
  void set_dirty(bool dirty) { dirty_ = dirty; }

  [[nodiscard]] bool persistent() const { return allocation_.persistent(); }
  void set_persistent(bool persistent) { allocation_.set_persistent(persistent); }

  bool add_reference(std::string_view name);
  bool remove_reference(std::string_view name);
  [[nodiscard]] std::vector<std::string> references() const;

  /// Null until the backend's queue, which alone uses them, has made them.
  [[nodiscard]] std::shared_ptr<FailureMarks>& failure_marks() const { return failure_marks_; }

  [[nodiscard]] std::uint64_t tracking_id() const { return tracking_id_; }

 private:
  // The caller of these four holds the mutex.
  void read_locked(std::uint64_t offset, std::span<std::byte> to) const;
  void write_locked(std::uint64_t offset, std::span<const std::byte> from);
  void send_mirrors(std::uint64_t offset, std::uint64_t bytes) const;
  void update_mirrors(std::uint64_t offset, std::uint64_t bytes);

  // What each operand of a batch reads comes first.
  DataType type_;
  std::uint8_t element_size_ = static_cast<std::uint8_t>(size_of(type_));
  std::atomic<bool> read_only_ = false;
  std::atomic<bool> mapped_ = false;
  std::atomic<bool> dirty_ = false;
  mutable Allocation allocation_;  // a read first sends it what mirrors hold
  std::optional<Compression> compression_;
  std::int64_t length_;
  std::uint64_t tracking_id_;

  mutable NoReentryMutex mutex_;  // guards all below, and is held during each read and write
  bool frozen_ = false;
  std::atomic<bool> shared_ = allocation_.adopted();
  bool interned_ = false;
  std::unique_ptr<OpenMappings> mappings_;  // null until the first
  std::set<std::string> references_;

  mutable std::shared_ptr<FailureMarks> failure_marks_;  // the queue's mutex guards it
};

}  // namespace sheaf::detail
