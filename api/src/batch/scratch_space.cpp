#include "batch/scratch_space.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace sheaf::detail {

Region ScratchSpace::take(DataType type, std::int64_t length) {
  constexpr std::uint64_t first_address = std::uint64_t{1} << 61U;  // above any pointer
  constexpr std::uint64_t room = std::uint64_t{1} << 52U;           // for each type
  const std::uint64_t bytes = checked_bytes(type, length);
  auto own = std::ranges::find(types_, type, [](const OfType& each) { return each.storage->type(); });
  if (own == types_.end()) {
    const std::uint64_t address = first_address + room * static_cast<unsigned>(type);
    own = types_.insert(own, {std::make_shared<Storage>(Allocation::stand_in(address), type, room / size_of(type)),
                              std::make_shared<std::atomic<std::uint64_t>>(0)});
  }
  std::uint64_t start = *own->taken_bytes;
  do {
    if (bytes > room - start)
      fail(ErrorCode::out_of_memory, "a batch has at most {} bytes of scratch of one type", +room);
  } while (!own->taken_bytes->compare_exchange_weak(start, start + bytes));
  return {own->storage.get(), static_cast<std::int64_t>(start / size_of(type)), length};
}

bool ScratchSpace::owns(const Storage& storage) const {
  return std::ranges::any_of(types_, [&](const OfType& each) { return each.storage.get() == &storage; });
}

}  // namespace sheaf::detail
