#include "plan/member_needs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace sheaf::cuda {
namespace {

/// The needs of a packed member follow from its sizes, and a set has few different ones. So they are worked out for the
/// first member with those sizes, and then looked up.
class NeedsBySize {
 public:
  NeedsBySize(const GroupTable& table, const MemberVariant& variant, std::uint32_t members)
      : table_(table), variant_(variant), entries_(std::bit_ceil(std::clamp(members / 4, 64U, 1U << 16U))) {}

  /// Takes up to `stretch` members, from `first` on.
  void find(std::uint32_t first, std::span<MemberNeeds> to) {
    std::array<std::uint64_t, stretch> keys{};
    const auto add = [&](const GroupOperand& operand) {
      return add_sizes(operand.column, first, std::span(keys).first(to.size()));
    };
    const bool has_keys = std::ranges::all_of(table_.operands, add);
    const int shift = 64 - std::countr_zero(entries_.size());
    Entry* entries = entries_.data();
    for (std::uint32_t i = 0; i < to.size(); ++i) {
      Entry& entry = entries[keys[i] * 0x9E3779B97F4A7C15U >> shift];
      if (entry.key != keys[i] || !has_keys)
        entry = {has_keys ? keys[i] : no_key, variant_.needs_of(table_, first + i)};
      to[i] = entry.needs;
    }
  }

  static constexpr std::uint32_t stretch = 256;

 private:
  static constexpr std::uint64_t no_key = std::uint64_t{1} << 63U;

  struct Entry {
    std::uint64_t key = no_key;
    MemberNeeds needs{};
  };

  /// Each of three operands takes 13 bits for its rows, and 8 for its columns. False if that is too few, or the set is
  /// strided.
  static bool add_sizes(const sheaf_column& column, std::uint32_t first, std::span<std::uint64_t> keys) {
    if (column.packed == nullptr) return column.strided == nullptr;
    const sheaf_packed_member* members = column.packed;
    const std::uint32_t* picks = column.picks;
    std::uint32_t row_bits = 0;
    std::uint32_t col_bits = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const sheaf_packed_member& member = members[picks != nullptr ? picks[first + i] : first + i];
      const auto rows = static_cast<std::uint32_t>(member.rows);
      const auto cols = static_cast<std::uint32_t>(member.cols);
      row_bits |= rows;
      col_bits |= cols;
      keys[i] = keys[i] << 21U | rows << 8U | cols;
    }
    return (row_bits >> 13U | col_bits >> 8U) == 0;
  }

  const GroupTable& table_;
  const MemberVariant& variant_;
  std::vector<Entry> entries_;
};

MemberNeeds one_after_another(MemberNeeds x, MemberNeeds y) {
  return {static_cast<std::uint16_t>(std::min(x.time + y.time, UINT16_MAX)), std::max(x.log2_span, y.log2_span),
          std::max(x.shared_units, y.shared_units)};
}

}  // namespace

ChainNeeds::ChainNeeds(std::uint32_t chains) { std::fill_n(chains_.extend(chains), chains, MemberNeeds{}); }

// The columns are read in the members' own order, and only the four bytes of their needs in that of the chains.
void ChainNeeds::add(const plugin::Group& group, const GroupTable& table, const MemberVariant& variant) {
  NeedsBySize by_size(table, variant, group.size());
  plugin::FlatArray<MemberNeeds> members;
  const std::span all(members.extend(group.size()), group.size());
  for (std::uint32_t first = 0; first < group.size(); first += NeedsBySize::stretch) {
    by_size.find(first, all.subspan(first, std::min(NeedsBySize::stretch, group.size() - first)));
  }
  const std::span<const std::uint32_t> order = group.order();
  const std::span<const std::uint32_t> starts = group.chain_starts();
  std::uint32_t position = 0;
  const std::span chains(chains_.data(), chains_.size());
  for (std::uint32_t chain = 0; chain < chains.size(); ++chain) {
    MemberNeeds needs = chains[chain];
    for (const std::uint32_t end = starts.empty() ? chain + 1 : starts[chain + 1]; position < end; ++position) {
      needs = one_after_another(needs, all[order.empty() ? position : order[position]]);
    }
    chains[chain] = needs;
  }
}

}  // namespace sheaf::cuda
