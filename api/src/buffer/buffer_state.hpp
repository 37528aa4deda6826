// What a DataBuffer handle points to.
#pragma once

#include <memory>

#include "device/storage.hpp"
#include "sheaf/data_buffer.hpp"
#include "support/access.hpp"

namespace sheaf::detail {

/// Does not change once made.
struct BufferState {
  BufferState() = default;
  BufferState(const BufferState&) = delete;
  BufferState& operator=(const BufferState&) = delete;
  ~BufferState();

  Region region;
  std::shared_ptr<BackendState> backend;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<BufferState> root;    ///< Null for a root.
  std::shared_ptr<BufferState> parent;  ///< Null for a root.
};

/// A handle to all of `storage`.
DataBuffer buffer_handle(std::shared_ptr<BackendState> backend, std::shared_ptr<Storage> storage);

/// Both refuse an empty handle.
inline const BufferState& state_of(const DataBuffer& buffer) { return held(Access::state(buffer), "DataBuffer"); }
inline Storage& storage_of(const DataBuffer& buffer) { return *state_of(buffer).storage; }

/// Comes before the host gets a buffer's contents. It waits for pending runs, and throws the unseen failures of those
/// that wrote the buffer. Call it with no lock held.
void throw_unseen_failures(const BufferState& buffer);
/// The same, where the host gets only these addresses of it.
void throw_unseen_failures(const BufferState& buffer, const Interval& read);

}  // namespace sheaf::detail
