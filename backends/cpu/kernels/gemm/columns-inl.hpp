// Records the gemms of a group straight from its columns, with the result that `record_gemm` gives for each.
//
// Packed members need no strides, and the terms of a sum share all but k, so most take a few instructions. Members that
// are thin or large may take other methods, and go to `record_gemm`.
#if defined(SHEAF_CPU_GEMM_COLUMNS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_COLUMNS
#undef SHEAF_CPU_GEMM_COLUMNS
#else
#define SHEAF_CPU_GEMM_COLUMNS
#endif

#include <algorithm>
#include <cstdint>
#include <new>

#include "kernels/gemm/records-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// One operand of all members, as a set of packed matrices.
template <class T>
struct PackedColumn {
  PackedColumn() = default;
  PackedColumn(const sheaf_column& column, const sheaf_operand& whole)
      : members(column.packed),
        picks(column.picks),
        start(whole.address - static_cast<std::uint64_t>(column.origin) * sizeof(T)) {}

  HWY_INLINE const sheaf_packed_member& operator[](std::uint32_t member) const {
    return members[picks != nullptr ? picks[member] : member];
  }
  [[nodiscard]] HWY_INLINE T* data(const sheaf_packed_member& member) const {
    return plugin::host_pointer<T>(start + static_cast<std::uint64_t>(member.offset) * sizeof(T));
  }
  HWY_INLINE void prefetch_pick(std::uint32_t member) const {
    if (picks != nullptr) __builtin_prefetch(picks + member);
  }

  const sheaf_packed_member* members = nullptr;
  const std::uint32_t* picks = nullptr;
  std::uint64_t start = 0;  ///< The address of offset 0.
};

template <class T>
class GemmColumns {
 public:
  HWY_INLINE GemmColumns(plugin::GroupMembers& members, const Zeroing* zeroing, Recorder& recorder)
      : members_(members), group_(members.group()), zeroing_(zeroing), recorder_(recorder) {
    const auto op = arguments<schema::Gemm>(group_.item());
    const auto columns = plugin::columns_of<schema::Gemm>(group_);
    // A column-major result is computed as its transpose, as in `oriented`.
    const bool turned = columns.c.transposed != 0;
    a_ = turned ? PackedColumn<T>(columns.b, op.b) : PackedColumn<T>(columns.a, op.a);
    b_ = turned ? PackedColumn<T>(columns.a, op.a) : PackedColumn<T>(columns.b, op.b);
    c_ = PackedColumn<T>(columns.c, op.c);
    a_by_columns_ = ((turned ? columns.b : columns.a).transposed != 0) != turned;
    const bool b_by_columns = ((turned ? columns.a : columns.b).transposed != 0) != turned;
    alpha_ = static_cast<T>(op.alpha.value);
    beta_ = static_cast<T>(op.beta.value);
    const bool known_now = (op.alpha.address | op.beta.address | columns.alpha.set_size | columns.beta.set_size) == 0;
    const bool packed = a_.members != nullptr && b_.members != nullptr && c_.members != nullptr && !b_by_columns;
    is_plain_ = known_now && packed && alpha_ != 0;
    adds_up_ = is_plain_ && alpha_ == 1 && beta_ == 1;
  }

  HWY_INLINE void record(plugin::Range chains) {
    for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain) record_chain(chain);
    recorder_.add_cost(cost::of_item * static_cast<double>(items_) +
                       cost::of_multiply_add * static_cast<double>(multiply_adds_) +
                       cost::of_byte * static_cast<double>(bytes_));
    recorder_.add_bytes(static_cast<double>(bytes_));
  }

 private:
  static HWY_INLINE bool is_between(std::int64_t size, std::int64_t most) { return size > 1 && size <= most; }

  HWY_INLINE void record_chain(std::uint32_t chain) {
    const plugin::Range positions = group_.positions_of(chain);
    // A sum that starts from +0 is one whose first beta is 0, and then the output need not be cleared or read.
    const bool is_zeroed = zeroing_ != nullptr && zeroing_->members.group().positions_of(chain).size() != 0;
    const bool starts_at_zero =
        is_zeroed && adds_up_ && positions.size() != 0 && is_small(group_.member_at(positions.begin));
    const bool is_cleared = is_zeroed && !starts_at_zero;
    if (is_cleared) record_zeroing(chain);
    for (std::uint32_t position = positions.begin; position < positions.end;) {
      const std::uint32_t member = group_.member_at(position);
      const bool is_first = position++ == positions.begin;
      recorder_.start_item(group_.number_of(member), is_first && !is_cleared);
      if (!is_plain_ || !is_small(member)) {
        record_slowly(member);
        continue;
      }
      record_small(member, is_first && starts_at_zero ? 0 : beta_);
      if (position < positions.end && adds_up_) position = record_terms(position, positions.end);
    }
  }

  HWY_NOINLINE void record_zeroing(std::uint32_t chain) {
    const plugin::Group& fills = zeroing_->members.group();
    const plugin::Item fill = zeroing_->members[fills.member_at(fills.chain_start(chain))];
    recorder_.start_item(fill.index(), true);
    zeroing_->encode(fill, recorder_);
  }

  HWY_NOINLINE void record_slowly(std::uint32_t member) { record_gemm<T>(members_[member], recorder_); }

  [[nodiscard]] HWY_INLINE bool is_small(std::uint32_t member) const {
    const sheaf_packed_member& c = c_[member];
    return is_between(c.rows, max_small_side) && is_between(c.cols, max_small_side) &&
           is_between(b_[member].rows, panel_depth);
  }

  HWY_INLINE void count(std::int64_t items, std::int64_t m, std::int64_t n, std::int64_t depth) {
    items_ += items;
    multiply_adds_ += m * divide_up(n, lanes<T>) * depth;
    bytes_ += static_cast<std::int64_t>(sizeof(T)) * ((m + n) * depth + m * n * items);
  }

  HWY_INLINE void record_small(std::uint32_t member, T beta) {
    const sheaf_packed_member& b = b_[member];
    const sheaf_packed_member& c = c_[member];
    const std::int64_t m = c.rows;
    const std::int64_t n = c.cols;
    const std::int64_t k = b.rows;
    count(1, m, n, k);
    const HostMatrix<const T> a{a_.data(a_[member]), m, k, a_by_columns_ ? 1 : k, a_by_columns_ ? m : 1};
    add_to_group<T>({a, {b_.data(b), k, n, n, 1}, {c_.data(c), m, n, n, 1}, alpha_, beta}, recorder_);
  }

  /// Adds the members from `first` on to the last output's sum, while they fit its record. Returns the position of the
  /// first that does not.
  HWY_INLINE std::uint32_t record_terms(std::uint32_t first, std::uint32_t end) {
    constexpr std::uint32_t most_terms = 64;
    const std::uint32_t room = std::min(end - first, most_terms);
    auto* terms = static_cast<GemmTerm<T>*>(recorder_.extend(room * sizeof(GemmTerm<T>)));
    auto& record = *recorder_.open_record<GroupRecord<T>>(run_group<T>);
    const auto step_bytes = static_cast<std::int64_t>(sizeof(T)) * (record.group.m + record.group.n);
    const std::int64_t free_bytes = max_group_bytes - record.operand_bytes;
    const PackedColumn<T> a = a_;
    const PackedColumn<T> b = b_;
    const bool a_by_columns = a_by_columns_;
    std::uint32_t taken = 0;
    std::int64_t depth = 0;
    for (; taken < room; ++taken) {
      const std::uint32_t member = group_.member_at(first + taken);
      const sheaf_packed_member& right = b[member];
      const std::int64_t k = right.rows;
      if (!is_between(k, panel_depth) || (depth + k) * step_bytes > free_bytes) break;
      depth += k;
      new (terms + taken)
          GemmTerm<T>{nullptr, a.data(a[member]), b.data(right), static_cast<std::uint64_t>(k), a_by_columns ? 1 : k};
    }
    recorder_.retract((room - taken) * sizeof(GemmTerm<T>));
    record.operand_bytes += static_cast<std::int32_t>(depth * step_bytes);
    record.group.regular &= taken == 0;
    count(taken, record.group.m, record.group.n, depth);
    prefetch_picks(first);
    return first + taken;
  }

  /// Sorting has scattered the members, so no stream leads to their picks.
  HWY_INLINE void prefetch_picks(std::uint32_t position) const {
    constexpr std::uint32_t ahead = 48;
    for (std::uint32_t at = position + ahead; at < std::min(position + ahead + 4, group_.size()); ++at) {
      a_.prefetch_pick(group_.member_at(at));
      b_.prefetch_pick(group_.member_at(at));
      c_.prefetch_pick(group_.member_at(at));
    }
  }

  plugin::GroupMembers& members_;
  const plugin::Group& group_;
  const Zeroing* zeroing_;
  Recorder& recorder_;
  PackedColumn<T> a_, b_, c_;  // as they are once the result is row-major
  T alpha_, beta_;
  bool a_by_columns_;
  bool is_plain_;  // the sets are packed as the tiles need them, and the coefficients are numbers
  bool adds_up_;   // and both are 1
  std::int64_t items_ = 0;
  std::int64_t multiply_adds_ = 0;
  std::int64_t bytes_ = 0;
};

template <class T>
void record_gemm_chains(plugin::GroupMembers& members, const Zeroing* zeroing, plugin::Range chains,
                        Recorder& recorder) {
  GemmColumns<T>(members, zeroing, recorder).record(chains);
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
