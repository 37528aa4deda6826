// Records for gemm. Small gemms with packed rows go straight to the tiles, several to a record; any other has a record
// of its own.
#if defined(SHEAF_CPU_GEMM_RECORDS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_GEMM_RECORDS
#undef SHEAF_CPU_GEMM_RECORDS
#else
#define SHEAF_CPU_GEMM_RECORDS
#endif

#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include "kernels/encoders.hpp"
#include "kernels/gemm/problem.hpp"
#include "kernels/gemm/split-inl.hpp"
#include "kernels/gemm/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// A group is computed tile by tile, each for all of its terms, so their operands should fit the first cache together.
inline constexpr std::int64_t max_group_bytes = 24 << 10;

/// Followed by its terms.
template <class T>
struct GroupRecord : Record {
  GemmGroup<T> group;
  std::int32_t operand_bytes;
  std::int16_t last_output;  ///< The last term that has a c.
  bool group_follows;        ///< The next record is one of these, and the same thread runs it.

  std::span<GemmTerm<T>> terms() { return entries_of<GemmTerm<T>>(*this); }
  GroupRecord& next() { return *std::launder(reinterpret_cast<GroupRecord*>(std::to_address(terms().end()))); }
  void move(Mover& to) {
    for (GemmTerm<T>& term : terms()) to(term.a, term.b, term.c);
  }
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
struct GemmRecord : Record {
  HostMatrix<const T> a;
  HostMatrix<const T> b;
  HostMatrix<T> c;
  sheaf_real alpha;
  sheaf_real beta;

  void move(Mover& to) { to(a, b, c, alpha, beta); }

  /// Reads the coefficients.
  [[nodiscard]] HWY_INLINE GemmProblem<T> problem() const {
    const GemmProblem<T> gemm{a, b, c, plugin::host_value<T>(alpha), plugin::host_value<T>(beta)};
    return gemm.alpha == 0 || gemm.k() == 0 ? gemm.without_product() : gemm;
  }
};

template <class T>
void run_small(Record& record, const Context& /*context*/) {
  multiply_shallow_block(static_cast<GemmRecord<T>&>(record).problem());
}

template <class T>
void multiply_any(const GemmProblem<T>& gemm, Threads& threads) {
  const std::int64_t parts = depth_parts(gemm);
  parts > 1 ? multiply_in_depth_parts(gemm, parts, threads) : multiply_in_blocks(gemm, threads);
}

template <class T>
void run_any(Record& record, const Context& context) {
  multiply_any(static_cast<GemmRecord<T>&>(record).problem(), context.threads);
}

template <class T>
HWY_INLINE bool is_small(const GemmProblem<T>& gemm) {
  return gemm.m() <= max_small_side && gemm.n() <= max_small_side && gemm.k() <= panel_depth &&
         gemm.c.has_packed_rows() && method_for(gemm) == multiply_blocked<T>;
}

template <class T>
void record_gemm(const plugin::Item& item, Recorder& recorder) {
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

  auto& record = recorder.add<GemmRecord<T>>(small ? run_small<T> : run_any<T>);
  record.a = gemm.a;
  record.b = gemm.b;
  record.c = gemm.c;
  record.alpha = alpha;
  record.beta = beta;
}

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
