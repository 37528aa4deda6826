// Records for gemm. Small gemms with packed rows go straight to the tiles, in groups; any other has a record of its
// own.
#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include "kernels/encoders.hpp"
#include "kernels/gemm/problem.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm/gemm.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/gemm/split-inl.hpp"
#include "kernels/gemm/subtract_product-inl.hpp"
#include "kernels/gemm/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

/// A group is computed tile by tile, each for all of its terms, so their operands should fit the first cache together.
constexpr std::int64_t max_group_bytes = 24 << 10;

/// Followed by its terms.
template <class T>
struct GroupRecord : Record {
  GemmGroup<T> group;
  std::int32_t operand_bytes;
  std::int16_t last_output;  ///< The last term that has a c.
  bool group_follows;        ///< The next record is one of these, and the same thread runs it.

  std::span<GemmTerm<T>> terms() { return entries_of<GemmTerm<T>>(*this); }
  GroupRecord& next() { return *std::launder(reinterpret_cast<GroupRecord*>(std::to_address(terms().end()))); }
};

/// A tile that starts from c can do nothing until c arrives, and the blocks of a sparse product lie where no stream
/// leads. So this asks for the start of each c and b one group early.
template <class T>
HWY_INLINE void prefetch_group(GroupRecord<T>& record) {
  const GemmGroup<T>& group = record.group;
  const std::size_t c_bytes =
      group.c_row_stride == group.n ? std::min<std::size_t>(sizeof(T) * group.m * group.n, 2048) : 0;
  for (const GemmTerm<T>& term : record.terms()) {
    for (std::size_t line = 0; line < 4; ++line) prefetch(reinterpret_cast<std::uintptr_t>(term.b) + line * cache_line);
    if (term.c == nullptr) continue;
    for (std::size_t byte = 0; byte < c_bytes + cache_line; byte += cache_line) {
      prefetch(reinterpret_cast<std::uintptr_t>(term.c) + byte);
    }
  }
}

template <class T>
void run_group(Record& base, const Context& context) {
  auto& record = static_cast<GroupRecord<T>&>(base);
  const GemmWork<T> work{record.group, record.terms().data(), std::to_address(record.terms().end())};
  if (context.fits_cache && record.group.regular) return multiply_group<RegularTiles>(work);
  if (!context.fits_cache && record.group_follows && record.next().group.starts_from_c) prefetch_group(record.next());
  multiply_group<AnyTiles>(work);
}

template <class T>
bool has_layout(const GemmGroup<T>& group, const GemmProblem<T>& gemm) {
  return group.m == gemm.m() && group.n == gemm.n() && group.a_col_stride == gemm.a.col_stride &&
         group.b_row_stride == gemm.b.row_stride && group.c_row_stride == gemm.c.row_stride &&
         group.alpha == gemm.alpha;
}

/// Adds a small gemm to the open group if it can: as a further term of the last output, or as an output of its own.
template <class T>
HWY_INLINE void add_to_group(const GemmProblem<T>& gemm, Recorder& recorder) {
  const auto input_bytes = static_cast<std::int32_t>(sizeof(T) * gemm.k() * (gemm.m() + gemm.n()));
  const auto output_bytes = static_cast<std::int32_t>(sizeof(T) * gemm.m() * gemm.n());
  auto term = GemmTerm<T>::of(gemm);
  auto* record = recorder.open_record<GroupRecord<T>>(run_group<T>);
  const bool fits =
      record != nullptr && has_layout(record->group, gemm) && record->operand_bytes + input_bytes <= max_group_bytes;
  if (fits && gemm.alpha == 1 && gemm.beta == 1 && record->terms()[record->last_output].c == term.c) {
    term.c = nullptr;
    record->group.regular = false;
  } else if (fits && recorder.starts_chain() && record->group.beta == gemm.beta) {
    record->last_output = static_cast<std::int16_t>(record->terms().size());
    record->group.regular &= term.k == record->terms()[0].k && term.a_row_stride == record->terms()[0].a_row_stride;
  } else {
    if (record != nullptr) record->group_follows = true;
    record = &recorder.add<GroupRecord<T>>(run_group<T>);
    record->group_follows = false;
    record->group = GemmGroup<T>::of(gemm);
    record->operand_bytes = 0;
    record->last_output = 0;
  }
  record->operand_bytes += input_bytes + (term.c != nullptr ? output_bytes : 0);
  new (recorder.extend(sizeof term)) GemmTerm<T>(term);
}

template <class T>
struct GeneralRecord : Record {
  HostMatrix<const T> a;
  HostMatrix<const T> b;
  HostMatrix<T> c;
  sheaf_real alpha;
  sheaf_real beta;

  /// Reads the coefficients.
  [[nodiscard]] HWY_INLINE GemmProblem<T> problem() const {
    const GemmProblem<T> gemm{a, b, c, plugin::host_value<T>(alpha), plugin::host_value<T>(beta)};
    return gemm.alpha == 0 || gemm.k() == 0 ? gemm.without_product() : gemm;
  }
};

template <class T>
void run_small(Record& record, const Context& /*context*/) {
  multiply_shallow_block(static_cast<GeneralRecord<T>&>(record).problem());
}

template <class T>
void multiply_any(const GemmProblem<T>& gemm, Threads& threads) {
  const std::int64_t parts = depth_parts(gemm);
  parts > 1 ? multiply_in_depth_parts(gemm, parts, threads) : multiply_in_blocks(gemm, threads);
}

template <class T>
void run_any(Record& record, const Context& context) {
  multiply_any(static_cast<GeneralRecord<T>&>(record).problem(), context.threads);
}

template <class T>
HWY_INLINE bool is_small(const GemmProblem<T>& gemm) {
  return gemm.m() <= max_small_side && gemm.n() <= max_small_side && gemm.k() <= panel_depth &&
         gemm.c.has_packed_rows() && method_for(gemm) == multiply_blocked<T>;
}

template <class T>
void encode(const plugin::Item& item, Recorder& recorder) {
  const auto [a, b, c, alpha, beta] = arguments<schema::Gemm>(item);
  if (c.address == 0) return;
  const GemmProblem<T> gemm =
      oriented<T>({a.as<T>(), b.as<T>(), c.as<T>(), static_cast<T>(alpha.value), static_cast<T>(beta.value)});
  recorder.add_cost(gemm_cost<T>(gemm.m(), gemm.n(), gemm.k()));
  recorder.add_bytes(gemm_bytes<T>(gemm.m(), gemm.n(), gemm.k()));
  const bool known_now = alpha.address == 0 && beta.address == 0;
  const bool small = is_small(gemm);
  if (small && known_now && gemm.alpha != 0 && gemm.k() != 0 && gemm.b.has_packed_rows())
    return add_to_group(gemm, recorder);

  auto& record = recorder.add<GeneralRecord<T>>(small ? run_small<T> : run_any<T>);
  record.a = gemm.a;
  record.b = gemm.b;
  record.c = gemm.c;
  record.alpha = alpha;
  record.beta = beta;
}

/// Records a group whose operands are all packed sets and whose coefficients are numbers, as `encode` would. It leaves
/// to that the members which are thin or large, since those may take other methods.
///
/// Packed members need no strides, and the terms of a sum share all but k. So most take a few instructions.
template <class T>
class PackedGemms {
 public:
  HWY_INLINE PackedGemms(plugin::GroupMembers& members, Recorder& recorder)
      : members_(members), group_(members.group()), recorder_(recorder) {
    const auto op = arguments<schema::Gemm>(group_.item());
    const auto columns = plugin::columns_of<schema::Gemm>(group_);
    // A column-major result is computed as its transpose, as in `oriented`.
    const bool turned = columns.c.transposed != 0;
    a_ = turned ? Set(columns.b, op.b) : Set(columns.a, op.a);
    b_ = turned ? Set(columns.a, op.a) : Set(columns.b, op.b);
    c_ = Set(columns.c, op.c);
    a_by_columns_ = ((turned ? columns.b : columns.a).transposed != 0) != turned;
    const bool b_by_columns = ((turned ? columns.a : columns.b).transposed != 0) != turned;
    alpha_ = static_cast<T>(op.alpha.value);
    beta_ = static_cast<T>(op.beta.value);
    const bool known_now = (op.alpha.address | op.beta.address | columns.alpha.set_size | columns.beta.set_size) == 0;
    fits_ = known_now && alpha_ != 0 && !b_by_columns && a_.members != nullptr && b_.members != nullptr &&
            c_.members != nullptr;
  }

  HWY_INLINE void record(plugin::Range positions) {
    for (std::uint32_t position = positions.begin; position < positions.end;) {
      const std::uint32_t member = group_.member_at(position);
      recorder_.start_item(group_.number_of(member), position == positions.begin);
      ++position;
      if (!fits_ || !record_small(member)) {
        encode_slowly(member);
      } else if (position < positions.end && alpha_ == 1 && beta_ == 1) {
        position = record_terms(position, positions.end);
      }
    }
  }

 private:
  struct Set {
    Set() = default;
    Set(const sheaf_column& column, const sheaf_operand& whole)
        : members(column.packed),
          picks(column.picks),
          start(whole.address - static_cast<std::uint64_t>(column.origin) * sizeof(T)) {}

    HWY_INLINE const sheaf_packed_member& operator[](std::uint32_t member) const {
      return members[picks != nullptr ? picks[member] : member];
    }
    HWY_INLINE T* data(const sheaf_packed_member& member) const {
      return plugin::host_pointer<T>(start + static_cast<std::uint64_t>(member.offset) * sizeof(T));
    }

    const sheaf_packed_member* members = nullptr;
    const std::uint32_t* picks = nullptr;
    std::uint64_t start = 0;  // the address of offset 0
  };

  static HWY_INLINE bool is_between(std::int64_t size, std::int64_t most) { return size > 1 && size <= most; }

  HWY_NOINLINE void encode_slowly(std::uint32_t member) { encode<T>(members_[member], recorder_); }

  HWY_INLINE bool record_small(std::uint32_t member) {
    const sheaf_packed_member& b = b_[member];
    const sheaf_packed_member& c = c_[member];
    const std::int64_t m = c.rows;
    const std::int64_t n = c.cols;
    const std::int64_t k = b.rows;
    if (!is_between(m, max_small_side) || !is_between(n, max_small_side) || !is_between(k, panel_depth)) return false;
    recorder_.add_cost(gemm_cost<T>(m, n, k));
    recorder_.add_bytes(gemm_bytes<T>(m, n, k));
    const HostMatrix<const T> a{a_.data(a_[member]), m, k, a_by_columns_ ? 1 : k, a_by_columns_ ? m : 1};
    add_to_group<T>({a, {b_.data(b), k, n, n, 1}, {c_.data(c), m, n, n, 1}, alpha_, beta_}, recorder_);
    return true;
  }

  /// Adds the members from `position` on to the last output's sum, while they fit its record. Returns the first that
  /// does not.
  HWY_INLINE std::uint32_t record_terms(std::uint32_t position, std::uint32_t end) {
    auto& record = *recorder_.open_record<GroupRecord<T>>(run_group<T>);
    const std::int64_t m = record.group.m;
    const std::int64_t n = record.group.n;
    const auto step_bytes = static_cast<std::int64_t>(sizeof(T)) * (m + n);
    const std::int64_t room = max_group_bytes - record.operand_bytes;
    const Set a = a_;
    const Set b = b_;
    const bool a_by_columns = a_by_columns_;
    std::array<GemmTerm<T>, 64> terms;
    std::size_t count = 0;
    std::int64_t depth = 0;
    for (; position < end && count < terms.size(); ++position) {
      const std::uint32_t member = group_.member_at(position);
      const sheaf_packed_member& right = b[member];
      const std::int64_t k = right.rows;
      if (!is_between(k, panel_depth) || (depth + k) * step_bytes > room) break;
      depth += k;
      terms[count++] = {nullptr, a.data(a[member]), b.data(right), static_cast<std::uint64_t>(k), a_by_columns ? 1 : k};
    }
    if (count == 0) return position;
    record.operand_bytes += static_cast<std::int32_t>(depth * step_bytes);
    record.group.regular = false;
    recorder_.add_cost(gemm_cost<T>(m, n, depth) + cost::of_item * static_cast<double>(count - 1));
    recorder_.add_bytes(gemm_bytes<T>(m, n, depth) + static_cast<double>(sizeof(T) * m * n * (count - 1)));
    auto* to = static_cast<GemmTerm<T>*>(recorder_.extend(count * sizeof(GemmTerm<T>)));
    for (std::size_t i = 0; i < count; ++i) new (to + i) GemmTerm<T>(terms[i]);
    return position;
  }

  plugin::GroupMembers& members_;
  const plugin::Group& group_;
  Recorder& recorder_;
  Set a_, b_, c_;  // as they are once the result is row-major
  T alpha_, beta_;
  bool a_by_columns_;
  bool fits_;
};

template <class T>
void encode_chains(plugin::GroupMembers& members, plugin::Range chains, Recorder& recorder) {
  PackedGemms<T> gemms(members, recorder);
  for (std::uint32_t chain = chains.begin; chain < chains.end; ++chain)
    gemms.record(members.group().positions_of(chain));
}

void encode_gemms(plugin::GroupMembers& members, plugin::Range chains, Recorder& recorder) {
  visit_type<f32_f64>(members.group().item().type(), [&]<class T>(T) { encode_chains<T>(members, chains, recorder); });
}

void encode_gemm(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { encode<T>(item, recorder); });
}

}  // namespace

template <class T>
void subtract_product(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, Threads& threads) {
  multiply_any(oriented<T>({a, b, c, -1, 1}), threads);
}

template void subtract_product(HostMatrix<const float>, HostMatrix<const float>, HostMatrix<float>, Threads&);
template void subtract_product(HostMatrix<const double>, HostMatrix<const double>, HostMatrix<double>, Threads&);

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration gemm_op(SHEAF_OP_GEMM, f32_f64, SHEAF_ENCODERS(encode_gemm),
                           {.encoders = SHEAF_ENCODERS(encode_gemms)});
}  // namespace sheaf::cpu
#endif
