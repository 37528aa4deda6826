#include "streamed_bundle.hpp"

#include <vector>

namespace sheaf::cpu {
namespace {

/// Records are run once they fill this.
constexpr std::size_t stretch_bytes = 8 << 10;
/// No record of one item is longer.
constexpr std::size_t most_record_bytes = 512;

/// The most members that any one chain has, in all of the groups.
std::size_t longest_chain(std::span<const plugin::Group> groups) {
  std::size_t total = 0;
  for (const plugin::Group& group : groups) {
    std::uint32_t longest = 0;
    for (std::uint32_t chain = 0; chain < group.chain_count(); ++chain)
      longest = std::max(longest, group.positions_of(chain).size());
    total += longest;
  }
  return total;
}

}  // namespace

bool StreamedBundle::suits(std::span<const plugin::Group> groups, int threads) {
  const std::size_t fewest_chains = threads == 1 ? 256 / groups.size() : 2'048;
  constexpr std::size_t most_in_a_chain = 1'024;
  return groups.front().chain_count() >= fewest_chains && longest_chain(groups) <= most_in_a_chain;
}

StreamedBundle::StreamedBundle(const sheaf_batch& batch, std::span<const plugin::Group> groups,
                               std::span<const OpEncoders> encoders, std::span<plugin::FlatArray<std::byte>> buffers)
    : arrays_(batch), chain_count_(groups.front().chain_count()) {
  std::vector<plugin::Group> own;
  own.reserve(groups.size());
  for (const plugin::Group& group : groups) own.emplace_back(arrays_, group.item().index());
  const std::size_t room = stretch_bytes + BundleWalker::most_chains * longest_chain(groups) * most_record_bytes;
  for (plugin::FlatArray<std::byte>& buffer : buffers) {
    buffer.make_room(room);
    lanes_.emplace_back(batch_, unused_scratch_, own, encoders);
  }
}

std::span<std::byte> StreamedBundle::Lane::record_next(plugin::Range& chains) {
  recorder.stream().truncate(0);
  while (chains.size() != 0 && recorder.stream().size() < stretch_bytes)
    chains.begin = walker.record_some(chains, recorder);
  return {recorder.stream().data(), recorder.close()};
}

}  // namespace sheaf::cpu
