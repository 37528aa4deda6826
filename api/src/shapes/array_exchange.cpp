// Sharing an array's memory with other libraries: the part of dlpack.hpp that needs nothing of DLPack's.
#include <algorithm>
#include <limits>
#include <utility>

#include "buffer/buffer_state.hpp"
#include "plan/backend_state.hpp"
#include "shapes/shape_words.hpp"
#include "sheaf/array.hpp"
#include "sheaf/backend.hpp"

namespace sheaf::detail {

Array adopt_array(const ShapeInfo& shape, std::uint64_t address, bool writable, std::shared_ptr<const void> owner) {
  const Reach reach = WordReader(shape.words()).reach();
  // The one width that would overflow is too long for a buffer anyway.
  const std::int64_t width = std::min(reach.highest - reach.lowest, std::numeric_limits<std::int64_t>::max() - 1);
  const std::uint64_t lowest = address + static_cast<std::uint64_t>(reach.lowest) * size_of(shape.type());
  return {shape.backend().adopt(shape.type(), lowest, shape.is_empty() ? 0 : width + 1, writable, std::move(owner)),
          shape, -reach.lowest};
}

Loan lend_array(const Array& array, bool may_be_constant) {
  const bool copied = storage_of(array.buffer()).interned();
  const DataBuffer buffer = copied ? array.buffer().dup() : array.buffer();
  const BufferState& state = state_of(buffer);
  if (buffer.is_constant() && !may_be_constant) {
    fail(ErrorCode::invalid_argument,
         "cannot export a constant as a DLManagedTensor, which is always writable; export a dup() of it, or use "
         "to_dlpack_versioned with DLPack 1.x");
  }
  if (state.storage->mapped()) {
    fail(ErrorCode::invalid_argument,
         "cannot export a buffer that is mapped; end every mapping of it and of its views first");
  }
  state.storage->set_shared();
  if (!state.storage->device().host_addressable()) state.storage->set_exported();
  state.backend->queue.drain();
  throw_unseen_failures(state);
  return {.owner = state.storage,
          .first = state.storage->address_of(state.region.start + array.offset()),
          .copied = copied};
}

}  // namespace sheaf::detail
