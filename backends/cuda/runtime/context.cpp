#include "runtime/context.hpp"

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {

// The pools' limits leave most of the card to whatever else the application runs on it.
Context::Context(int device_number, std::optional<cudaStream_t> borrowed_stream)
    : device(device_number),
      stream(device, borrowed_stream),
      buffer_pool(stream, device.card().memory_bytes / 8),
      internal_pool(stream, device.card().memory_bytes / 32) {}

Memory Context::allocate(std::size_t bytes, From from) {
  if (from == From::pinned) return Memory::pinned(stream, bytes);
  const auto from_card = [&] {
    if (from == From::direct) return Memory::direct(stream, bytes);
    return (from == From::pool ? buffer_pool : internal_pool).take(bytes);
  };
  try {
    return from_card();
  } catch (const plugin::Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  trim();
  return from_card();
}

void Context::trim() noexcept {
  columns.trim();
  buffer_pool.trim();
  internal_pool.trim();
}

}  // namespace sheaf::cuda
