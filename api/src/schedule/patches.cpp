#include "schedule/patches.hpp"

#include <bit>
#include <numeric>

namespace sheaf::detail {
namespace {

constexpr std::size_t bucket_size = 4;

}  // namespace

Patch patch_of(const sheaf_operand& operand) {
  const auto [inner, outer, element_size] = sides_of(operand);
  const Interval bytes = bounds_of(operand);
  const std::uint64_t line = inner.reach + element_size;
  if (inner.step > element_size) {
    const std::uint64_t step = std::gcd(inner.step, outer.step);
    if (step > element_size && step / element_size > outer.step / line) return {bytes, step, element_size};
  }
  return outer.step > line ? Patch{bytes, outer.step, line} : Patch{bytes};
}

// Neighbours of one shape start at neighbouring buckets, so a batch that walks through memory walks through the table.
PatchNumbers::Probe PatchNumbers::probe_for(const Patch& patch) {
  const auto mix = [](std::uint64_t bits) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return std::rotl((bits ^ bits >> 32U) * golden_ratio, 32);
  };
  const std::uint64_t shape = mix(patch.bytes.size() + std::rotl(patch.pitch, 20) + std::rotl(patch.width, 40));
  const std::uint64_t index = patch.bytes.begin >> (std::bit_width(patch.bytes.size()) - 1);
  return {mix(shape + index / 256) + index, mix(shape + patch.bytes.begin) | 1U};
}

template <class Accepts>
PatchNumbers::Slot& PatchNumbers::search(Probe probe, Accepts accepts) {
  for (;; probe.bucket += probe.step) {
    for (Slot& slot : std::span(&slots_[probe.bucket * bucket_size & (slots_.size() - 1)], bucket_size)) {
      if (slot.tag == 0 || (slot.tag == probe.tag() && accepts(slot.number))) return slot;
    }
  }
}

// Each step is taken for all patches before the next, so that their cache misses overlap.
std::array<std::size_t, PatchNumbers::group_size> PatchNumbers::numbers_of(std::span<const Patch> patches) {
  if (2 * (patches_.size() + group_size) > slots_.size()) grow();
  std::array<Probe, group_size> probes;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    probes[i] = probe_for(patches[i]);
    __builtin_prefetch(&slots_[probes[i].bucket * bucket_size & (slots_.size() - 1)]);
  }
  for (const Probe probe : std::span(probes).first(patches.size())) {
    const Slot likely = search(probe, [](std::size_t) { return true; });
    if (likely.tag == 0) continue;
    __builtin_prefetch(&patches_[likely.number].bytes);
    __builtin_prefetch(&patches_[likely.number].width);  // A patch may lie across two cache lines.
  }
  std::array<std::size_t, group_size> numbers{};
  for (std::size_t i = 0; i < patches.size(); ++i) {
    Slot& slot = search(probes[i], [&](std::size_t number) { return patches_[number] == patches[i]; });
    if (slot.tag == 0) {
      slot = {patches_.size(), probes[i].tag()};
      patches_.push_back(patches[i]);
    }
    numbers[i] = slot.number;
  }
  return numbers;
}

void PatchNumbers::grow() {
  slots_.assign(4 * slots_.size(), {});
  for (std::size_t number = 0; number < patches_.size(); ++number) {
    const Probe probe = probe_for(patches_[number]);
    search(probe, [](std::size_t) { return false; }) = {number, probe.tag()};
  }
}

}  // namespace sheaf::detail
