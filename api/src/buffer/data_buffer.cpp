// A DataBuffer's views and state.
#include "sheaf/data_buffer.hpp"

#include <utility>

#include "buffer/buffer_state.hpp"
#include "buffer/stretch.hpp"
#include "plan/backend_state.hpp"
#include "sheaf/backend.hpp"

namespace sheaf {

using detail::Access;
using detail::BufferState;
using detail::state_of;
using detail::storage_of;

namespace {

detail::Interval bytes_covered_by(const BufferState& buffer) {
  const detail::Region& region = buffer.region;
  return {buffer.storage->address_of(region.start), buffer.storage->address_of(region.start + region.length)};
}

}  // namespace

void detail::throw_unseen_failures(const BufferState& buffer) {
  throw_unseen_failures(buffer, bytes_covered_by(buffer));
}

void detail::throw_unseen_failures(const BufferState& buffer, const Interval& read) {
  if (!read.empty()) buffer.backend->queue.throw_failures_of({*buffer.storage, bytes_covered_by(buffer)}, read);
}

// Lets go of a chain of views in a loop. Each step holds the next ancestor, so the destructor that it calls stops
// there.
BufferState::~BufferState() {
  while (parent.use_count() == 1) parent = std::shared_ptr(parent->parent);
}

DataBuffer detail::buffer_handle(std::shared_ptr<BackendState> backend, std::shared_ptr<Storage> storage) {
  auto state = std::make_shared<BufferState>();
  state->region = {.storage = storage.get(), .start = 0, .length = storage->length()};
  state->backend = std::move(backend);
  state->storage = std::move(storage);
  return Access::make<DataBuffer>(std::move(state));
}

const detail::Region& DataBuffer::region() const noexcept {
  static constexpr detail::Region nothing;
  return state_ ? state_->region : nothing;
}

Backend DataBuffer::backend() const { return Access::make<Backend>(state_of(*this).backend); }

DataType DataBuffer::type() const { return storage_of(*this).type(); }

std::uint64_t DataBuffer::address() const { return storage_of(*this).address_of(region().start); }

DataBuffer DataBuffer::view(const Window& window) const {
  const detail::Stretch covered = detail::readable(*this, {window.offset, window.length});
  auto view = std::make_shared<BufferState>();
  view->region = {.storage = region().storage, .start = covered.start, .length = covered.length};
  view->backend = state_->backend;
  view->storage = state_->storage;
  view->root = state_->root ? state_->root : state_;
  view->parent = state_;
  return Access::make<DataBuffer>(std::move(view));
}

DataBuffer DataBuffer::parent() const { return Access::make<DataBuffer>(state_of(*this).parent); }

DataBuffer DataBuffer::root() const { return state_of(*this).root ? Access::make<DataBuffer>(state_->root) : *this; }

std::int64_t DataBuffer::offset() const {
  const BufferState& state = state_of(*this);
  return state.parent ? state.region.start - state.parent->region.start : 0;
}

std::int64_t DataBuffer::original_offset() const { return state_of(*this).region.start; }

std::int64_t DataBuffer::underlying_length() const { return storage_of(*this).length(); }

bool DataBuffer::same_underlying_data(const DataBuffer& other) const {
  return &storage_of(*this) == &storage_of(other);
}

bool DataBuffer::dirty() const { return storage_of(*this).dirty(); }

void DataBuffer::set_constant(bool constant) const { storage_of(*this).set_constant(constant); }

bool DataBuffer::is_constant() const { return storage_of(*this).read_only(); }

void DataBuffer::persist() const { storage_of(*this).set_persistent(true); }

void DataBuffer::unpersist() const { storage_of(*this).set_persistent(false); }

bool DataBuffer::is_persistent() const { return storage_of(*this).persistent(); }

bool DataBuffer::add_reference(std::string_view name) const { return storage_of(*this).add_reference(name); }

bool DataBuffer::remove_reference(std::string_view name) const { return storage_of(*this).remove_reference(name); }

std::vector<std::string> DataBuffer::references() const { return storage_of(*this).references(); }

std::uint64_t DataBuffer::tracking_id() const { return storage_of(*this).tracking_id(); }

bool DataBuffer::is_compressed() const { return storage_of(*this).compression() != nullptr; }

}  // namespace sheaf
