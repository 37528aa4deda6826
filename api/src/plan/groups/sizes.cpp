#include "plan/groups/sizes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

namespace sheaf::detail {
namespace {

/// The sizes of this many members are gathered at a time.
constexpr std::uint32_t sizes_at_once = 256;
using Sizes = std::array<std::int64_t, sizes_at_once>;

/// One dimension of all of a group's members.
class SizeColumn {
 public:
  explicit SizeColumn(std::int64_t common) : common_(common) {}

  SizeColumn(const plugin::Group& group, std::span<const SetColumn> sets, SizeRule::Dimension dimension)
      : column_(&group.columns()[dimension.operand]), of_cols_(dimension.is_cols != (column_->transposed != 0)) {
    const sheaf_operand& single = group.item().operands()[dimension.operand];
    const SetColumn& set = sets[dimension.operand];
    common_ = set ? set.common_size(dimension.is_cols) : dimension.is_cols ? single.cols : single.rows;
  }

  [[nodiscard]] bool varies() const { return !common_; }

  void gather(std::uint32_t first, std::uint32_t count, Sizes& to) const {
    if (common_) return to.fill(*common_);
    if (column_->packed != nullptr) return gather_from(column_->packed, first, count, to);
    gather_from(column_->strided, first, count, to);
  }

 private:
  template <class Member>
  void gather_from(const Member* members, std::uint32_t first, std::uint32_t count, Sizes& to) const {
    const auto size = of_cols_ ? &Member::cols : &Member::rows;
    const std::uint32_t* picks = column_->picks;
    for (std::uint32_t i = 0; i < count; ++i) to[i] = members[picks != nullptr ? picks[first + i] : first + i].*size;
  }

  const sheaf_column* column_ = nullptr;
  bool of_cols_ = false;  // as the members are kept
  std::optional<std::int64_t> common_;
};

}  // namespace

std::uint32_t first_with_wrong_sizes(const Op& op, const plugin::Group& group, std::span<const SetColumn> sets) {
  std::vector<std::pair<SizeColumn, SizeColumn>> comparisons;
  for (const SizeRule& rule : op.sizes) {
    if (!group.item().has(rule.one.operand) || !group.item().has(rule.other.operand)) continue;
    const SizeColumn one(group, sets, rule.one);
    const SizeColumn other = rule.is_unit ? SizeColumn(1) : SizeColumn(group, sets, rule.other);
    if (one.varies() || other.varies()) comparisons.emplace_back(one, other);
  }

  Sizes ones;
  Sizes others;
  for (std::uint32_t first = 0; first < group.size() && !comparisons.empty(); first += sizes_at_once) {
    const std::uint32_t count = std::min(sizes_at_once, group.size() - first);
    std::uint32_t sound = count;
    for (const auto& [one, other] : comparisons) {
      one.gather(first, sound, ones);
      other.gather(first, sound, others);
      if (std::equal(ones.begin(), ones.begin() + sound, others.begin())) continue;
      sound = static_cast<std::uint32_t>(std::ranges::mismatch(ones, others).in1 - ones.begin());
    }
    if (sound < count) return first + sound;
  }
  return group.size();
}

}  // namespace sheaf::detail
