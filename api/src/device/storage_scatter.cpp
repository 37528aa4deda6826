// Reading and writing a storage's elements at any positions.
#include <algorithm>
#include <cstring>
#include <utility>

#include "device/storage.hpp"
#include "support/staging.hpp"

namespace sheaf::detail {
namespace {

using Positions = std::span<const std::int64_t>;

/// One transfer of this many bytes costs a device about as much as a few transfers of one element.
constexpr std::uint64_t cluster_bytes = std::uint64_t{1} << 18U;

/// Consecutive entries of a list of positions, all among the `extent` elements from `lowest`.
struct Cluster {
  Positions positions;
  std::int64_t lowest;
  std::int64_t extent;
};

/// The longest cluster that starts the list. Without `gaps`, its positions name every element that it covers.
Cluster first_cluster(const Storage& storage, Positions positions, bool gaps) {
  const auto max_extent = static_cast<std::int64_t>(cluster_bytes / storage.bytes_of(1));
  std::int64_t lowest = positions[0];
  std::int64_t highest = lowest;
  std::size_t count = 1;
  for (; count < positions.size(); ++count) {
    const std::int64_t next = positions[count];
    if (std::max(highest, next) - std::min(lowest, next) >= max_extent) break;
    if (!gaps && (next < lowest - 1 || next > highest + 1)) break;
    lowest = std::min(lowest, next);
    highest = std::max(highest, next);
  }
  return {positions.first(count), lowest, highest - lowest + 1};
}

/// Calls `visit` with the size as a constant, which turns a memcpy of one element into one instruction.
template <class Visit>
void with_element_size(std::size_t size, Visit visit) {
  [&]<std::size_t... sizes>(std::index_sequence<sizes...>) {
    ((size == sizes ? visit(std::integral_constant<std::size_t, sizes>()) : void()), ...);
  }
  (std::index_sequence<1, 2, 4, 8, 16>());
}

/// `from` holds the elements from `lowest` on.
void pick(const std::byte* from, std::int64_t lowest, Positions positions, std::size_t element_size, std::byte* to) {
  with_element_size(element_size, [=](auto size) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      std::memcpy(to + i * size, from + (positions[i] - lowest) * size, size);
    }
  });
}

/// `to` holds the elements from `lowest` on.
void place(std::byte* to, std::int64_t lowest, Positions positions, std::size_t element_size, const std::byte* from) {
  with_element_size(element_size, [=](auto size) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      std::memcpy(to + (positions[i] - lowest) * size, from + i * size, size);
    }
  });
}

}  // namespace

void Storage::gather(Positions positions, std::byte* to) const {
  if (positions.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (device().host_addressable()) {
    synchronize(positions[0]);
    return pick(reinterpret_cast<const std::byte*>(address_of(0)), 0, positions, element_size_, to);
  }
  while (!positions.empty()) {
    const Cluster cluster = first_cluster(*this, positions, /*gaps=*/!mirrored());
    const Staging covered(type_, cluster.extent);
    read_locked(bytes_of(cluster.lowest), covered.bytes());
    pick(covered.data(), cluster.lowest, cluster.positions, element_size_, to);
    to += cluster.positions.size() * element_size_;
    positions = positions.subspan(cluster.positions.size());
  }
}

// A device's elements between the positions are read and written back, if the mutex and the paused queue keep other
// writers away meanwhile. They do not stop the owner of a mirror, or those who share the memory.
void Storage::scatter(Positions positions, const std::byte* from) {
  if (positions.empty()) return;
  const std::scoped_lock lock(mutex_);
  if (device().host_addressable()) {
    synchronize(positions[0]);
    return place(reinterpret_cast<std::byte*>(address_of(0)), 0, positions, element_size_, from);
  }
  const bool gaps = !mirrored() && !shared();
  while (!positions.empty()) {
    const Cluster cluster = first_cluster(*this, positions, gaps);
    const Staging covered(type_, cluster.extent);
    if (gaps && cluster.extent > 1) read_locked(bytes_of(cluster.lowest), covered.bytes());
    place(covered.data(), cluster.lowest, cluster.positions, element_size_, from);
    write_locked(bytes_of(cluster.lowest), covered.bytes());
    from += cluster.positions.size() * element_size_;
    positions = positions.subspan(cluster.positions.size());
  }
}

}  // namespace sheaf::detail
