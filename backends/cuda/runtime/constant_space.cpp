#include "runtime/constant_space.hpp"

#include <algorithm>
#include <set>

namespace sheaf::cuda {
namespace {

constexpr std::size_t slot_alignment = 16;
constexpr std::size_t first_shape_byte = constant_space_bytes / 4 * 3;

/// The cards whose array a backend has.
struct Claims {
  std::mutex mutex;
  std::set<int> cards;

  static Claims& of_process() {
    static auto* const claims = new Claims;  // never destroyed: a backend may be a global
    return *claims;
  }

  bool take(int card) {
    const std::scoped_lock lock(mutex);
    return cards.insert(card).second;
  }

  void drop(int card) {
    const std::scoped_lock lock(mutex);
    cards.erase(card);
  }
};

}  // namespace

ConstantSpace::ConstantSpace(const Stream& stream, PinnedStaging& staging)
    : stream_(stream), staging_(staging), twin_(Memory::direct(stream, constant_space_bytes)) {}

ConstantSpace::~ConstantSpace() {
  if (!claimed_ || !process_may_call_cuda()) return;
  stream_.settle();
  Claims::of_process().drop(stream_.device().card().number);
}

ConstantSpace::Slot ConstantSpace::place(Use use, std::span<const std::byte> bytes) {
  const Gpu::Scope scope(stream_.device());
  const std::optional<std::size_t> offset = reserve(use, bytes.size());
  if (!offset) return nullptr;
  Slot slot(twin_.data() + *offset, {this});
  if (bytes.empty()) return slot;
  staging_.upload(slot.get(), bytes);
  for (const void* symbol : stream_.device().kernels().constant_spaces) {
    stream_.device().check(
        cudaMemcpyToSymbolAsync(symbol, slot.get(), bytes.size(), *offset, cudaMemcpyDeviceToDevice, stream_.handle()),
        "cudaMemcpyToSymbolAsync");
  }
  return slot;
}

/// Takes the first gap that is wide enough.
std::optional<std::size_t> ConstantSpace::reserve(Use use, std::size_t bytes) {
  const std::size_t size = (std::max<std::size_t>(bytes, 1) + slot_alignment - 1) / slot_alignment * slot_alignment;
  std::size_t begin = use == Use::constant ? 0 : first_shape_byte;
  const std::size_t end = use == Use::constant ? first_shape_byte : constant_space_bytes;
  if (size > end - begin) return std::nullopt;

  const std::scoped_lock lock(mutex_);
  claimed_ = claimed_ || Claims::of_process().take(stream_.device().card().number);
  if (!claimed_) return std::nullopt;
  for (auto slot = slots_.lower_bound(begin); slot != slots_.end() && slot->first < begin + size; ++slot) {
    begin = slot->second;
    if (begin + size > end) return std::nullopt;
  }
  slots_.emplace(begin, begin + size);
  return begin;
}

void ConstantSpace::release(const std::byte* twin) noexcept {
  if (!process_may_call_cuda()) return;
  const std::scoped_lock lock(mutex_);
  slots_.erase(twin - twin_.data());
}

}  // namespace sheaf::cuda
