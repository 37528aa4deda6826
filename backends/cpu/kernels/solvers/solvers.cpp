// Records for the factorisations and their solves.
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/solvers/reference.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/solvers/solvers.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/solvers/factorisations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

/// Each pivot waits for the one before it.
constexpr double cost_of_pivot = 15;

template <class T>
double factor_cost(const HostMatrix<T>& a, double share_of_cube) {
  const auto steps = static_cast<double>(std::min(a.rows, a.cols));
  const double elements = static_cast<double>(a.rows) * static_cast<double>(a.cols);
  return cost_of_pivot * steps + cost::of_byte * 4 * sizeof(T) * elements +
         cost::of_multiply_add * share_of_cube * elements * steps / lanes<T>;
}

template <class T>
struct CholeskyRecord : Record {
  HostMatrix<T> a;
  ReadAhead next;

  void move(Mover& to) { to(a, next.address()); }
};

template <class T>
void run_cholesky(Record& base, const Context& context) {
  const auto& record = static_cast<CholeskyRecord<T>&>(base);
  if (const Outcome failure = cholesky(record.a, context, record.next)) {
    plugin::reference::mark_failed(record.a, failure->detail);
    context.submission.fail(record.item, SHEAF_OP_CHOLESKY, *failure);
  }
}

template <class T>
void add_cholesky(const plugin::Item& item, Recorder& recorder) {
  const auto a = plugin::host_matrix<T>(plugin::lower_triangle_of(item));
  if (a.empty()) return;
  auto& record = recorder.add<CholeskyRecord<T>>(run_cholesky<T>);
  record.a = a;
  record.next = ReadAhead(recorder.next_like(item));
  recorder.need_thread_scratch(sizeof(T) * cholesky_scratch<T>(a.rows));
  recorder.add_cost(factor_cost(a, 1.0 / 6));
}

template <class T>
struct LuRecord : Record {
  HostMatrix<T> a;
  sheaf_operand pivots;
  ReadAhead next;

  void move(Mover& to) { to(a, pivots, next.address()); }
};

template <class T>
void run_lu(Record& base, const Context& context) {
  const auto& record = static_cast<LuRecord<T>&>(base);
  if (const Outcome failure = lu(record.a, {record.pivots, record.a.rows}, context, record.next)) {
    context.submission.fail(record.item, SHEAF_OP_LU, *failure);
  }
}

template <class T>
void add_lu(const plugin::Item& item, Recorder& recorder) {
  const auto op = arguments<schema::Lu>(item);
  const auto a = op.a.as<T>();
  if (a.empty()) return;
  auto& record = recorder.add<LuRecord<T>>(run_lu<T>);
  record.a = a;
  record.pivots = op.pivots;
  record.next = ReadAhead(recorder.next_like(item));
  recorder.need_thread_scratch(sizeof(T) * lu_scratch<T>(a.rows, a.cols));
  recorder.add_cost(factor_cost(a, 1.0 / 3));
}

struct SolveRecord : Record {
  plugin::Solve solve;
  std::uint32_t op;

  void move(Mover& to) { to(solve.a, solve.b, solve.pivots); }
};

/// True if each pivot is a row, and the diagonal's reciprocals lose nothing. Any other solve is the reference's.
template <class T>
HWY_INLINE bool is_ordinary(const plugin::Solve& solve) {
  constexpr T least = std::numeric_limits<T>::min();
  const auto a = plugin::host_matrix<const T>(solve.a);
  for (std::int64_t i = 0; i < a.rows && solve.reads_diagonal(); ++i) {
    if (HWY_UNLIKELY(!(std::abs(a(i, i)) >= least && std::abs(a(i, i)) <= 1 / least))) return false;
    if (HWY_UNLIKELY(solve.pivots.rows != 0 && !solve.is_row(plugin::load_integer(solve.pivots, i)))) return false;
  }
  return true;
}

template <class T>
void run_solve(Record& base, const Context& context) {
  const auto& record = static_cast<SolveRecord&>(base);
  const plugin::Solve& solve = record.solve;
  if (solve.b.address == 0 || !is_ordinary<T>(solve)) {
    if (const Outcome failure = plugin::reference::solve<T>(solve)) {
      context.submission.fail(record.item, record.op, *failure);
    }
    return;
  }
  const auto a = plugin::host_matrix<const T>(solve.a);
  const auto b = plugin::host_matrix<T>(solve.b);
  const auto partner = [&](std::int64_t row) { return solve.partner(row); };
  if (solve.pivots.rows != 0 && !solve.swaps_last) swap_rows(b, 0, b.rows, partner);
  for (int i = 0; i < solve.sweep_count; ++i) {
    const plugin::Sweep sweep = solve.sweeps[i];
    substitute({sweep.transposed ? a.transposed() : a, sweep.lower, sweep.unit_diagonal}, b, context.threads);
  }
  if (solve.swaps_last) swap_rows(b, b.rows - 1, -1, partner);
}

template <class T>
void add_solve(const plugin::Item& item, Recorder& recorder) {
  auto& record = recorder.add<SolveRecord>(run_solve<T>);
  record.solve = plugin::solve_of(item);
  record.op = item.op();
  recorder.add_cost(cost::of_item +
                    record.solve.sweep_count * substitution_cost<T>(record.solve.size(), record.solve.b.cols));
}

template <class T>
std::size_t most_scratch_in() {
  std::int64_t most = 0;
  for (std::int64_t size = 0; size <= max_unblocked_side; ++size) {
    most = std::max({most, cholesky_scratch<T>(size), lu_scratch<T>(INT64_MAX, size)});
  }
  return sizeof(T) * most;
}

std::size_t most_factor_scratch(const plugin::Group& group) {
  return visit_type<f32_f64>(group.item().type(), []<class T>(T) { return most_scratch_in<T>(); });
}

void encode_cholesky(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { add_cholesky<T>(item, recorder); });
}

void encode_lu(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { add_lu<T>(item, recorder); });
}

void encode_solve(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { add_solve<T>(item, recorder); });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration cholesky_op(SHEAF_OP_CHOLESKY, f32_f64, SHEAF_ENCODERS(encode_cholesky),
                               {.most_thread_scratch = SHEAF_ENCODERS(most_factor_scratch)});
const Registration lu_op(SHEAF_OP_LU, f32_f64, SHEAF_ENCODERS(encode_lu),
                         {.most_thread_scratch = SHEAF_ENCODERS(most_factor_scratch)});
const Registration cholesky_solve_op(SHEAF_OP_CHOLESKY_SOLVE, f32_f64, SHEAF_ENCODERS(encode_solve));
const Registration triangular_solve_op(SHEAF_OP_TRIANGULAR_SOLVE, f32_f64, SHEAF_ENCODERS(encode_solve));
const Registration lu_solve_op(SHEAF_OP_LU_SOLVE, f32_f64, SHEAF_ENCODERS(encode_solve));
}  // namespace sheaf::cpu
#endif
