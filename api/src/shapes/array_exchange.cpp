// Sharing an array's memory with other libraries: the part of dlpack.hpp that needs nothing of DLPack's.
#include <algorithm>
#include <limits>
#include <utility>

#include "buffer_state.hpp"
#include "shape_words.hpp"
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

std::shared_ptr<const void> lend_array(const Array& array) {
  const std::shared_ptr<Storage>& storage = state_of(array.buffer()).storage;
  if (storage->mapped()) {
    fail(ErrorCode::invalid_argument,
         "cannot export a buffer that is mapped; end every mapping of it and of its views first");
  }
  storage->set_shared();
  array.buffer().backend().executor().wait();
  return storage;
}

}  // namespace sheaf::detail
