// Opening, flushing and ending a DataBuffer's mappings.
#include <utility>

#include "buffer/buffer_state.hpp"
#include "plan/backend_state.hpp"
#include "support/reentry.hpp"
#include "support/staging.hpp"

namespace sheaf {
namespace detail {

/// What a Mapping points to.
class MappingState {
 public:
  MappingState(const DataBuffer& buffer, bool writable)
      : buffer_(buffer),
        storage_(storage_of(buffer)),
        mirror_(storage_.device().host_addressable() ? 0 : buffer.size_bytes()),
        unsent_(writable) {
    std::byte* host =
        storage_.device().host_addressable() ? reinterpret_cast<std::byte*>(buffer.address()) : mirror_.data();
    range_ = {storage_.bytes_of(buffer.original_offset()), {host, buffer.size_bytes()}, writable};
    // A batch that another thread submits now either comes before the mapping, or is refused.
    const auto paused = state_of(buffer).backend->queue.pause();
    storage_.add_mapping(range_);
    if (writable) storage_.set_dirty(true);
  }

  MappingState(const MappingState&) = delete;
  MappingState& operator=(const MappingState&) = delete;

  ~MappingState() {
    try {
      write_back();
    } catch (const std::exception&) {  // Mapping::unmap is there for those who want to know
    }
    storage_.remove_mapping(range_);
  }

  [[nodiscard]] std::span<std::byte> bytes() const { return range_.host; }

  /// The host has finished with the mapping.
  void write_back() {
    if (!unsent_) return;
    storage_.write_back(range_);
    storage_.set_dirty(true);
    unsent_ = false;
  }

 private:
  DataBuffer buffer_;
  Storage& storage_;
  Staging mirror_;
  MappedRange range_{};
  bool unsent_;
};

std::span<std::byte> bytes_of(const MappingState& mapping) noexcept { return mapping.bytes(); }

void write_back(MappingState& mapping) { mapping.write_back(); }

}  // namespace detail

void DataBuffer::check_mapped_type(DataType type) const {
  const detail::Storage& storage = detail::storage_of(*this);
  storage.check_readable();
  if (type == storage.type()) return;
  detail::fail(ErrorCode::invalid_argument,
               "a buffer of {} cannot be mapped as {}, since a mapping does not convert; read() and cast() do",
               name_of(storage.type()), name_of(type));
}

std::shared_ptr<detail::MappingState> DataBuffer::open_mapping(bool writable) const {
  throw_unseen_failures(detail::state_of(*this));
  return detail::make_shared_outliving_runs<detail::MappingState>(*this, writable);
}

void DataBuffer::flush() const {
  detail::Storage& storage = detail::storage_of(*this);
  storage.write_back_all();
  state_->backend->queue.drain();
  storage.set_dirty(false);
  throw_unseen_failures(*state_);
}

}  // namespace sheaf
