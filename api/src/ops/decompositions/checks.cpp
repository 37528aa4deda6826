// What the schemas of the decompositions cannot state.
#include <algorithm>
#include <cmath>

#include "ops/extras.hpp"
#include "sheaf/plugin/arguments.hpp"

namespace sheaf::detail {
namespace {

/// The kernels count rows in an int, and copy their input, which with a stride of 0 can be larger than any memory.
void check_copyable(const Op& op, const plugin::Item& item, std::int64_t rows, std::int64_t cols) {
  constexpr std::int64_t longest_side = std::int64_t{1} << 30;
  constexpr std::int64_t most_elements = std::int64_t{1} << 40;
  if (std::max(rows, cols) <= longest_side && rows * cols <= most_elements) return;
  op.refuse(item.index(), ErrorCode::out_of_range,
            "it would work on a matrix of {} x {}; the limits are 2^30 for a side, and 2^40 elements", rows, cols);
}

void check_thin(const Op& op, const plugin::Item& item, const sheaf_operand& a, std::string_view name,
                std::int64_t rows) {
  check_copyable(op, item, a.rows, a.cols);
  if (rows == std::min(a.rows, a.cols)) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "a is {} x {} but {} has {} rows; it must have {}", a.rows,
            a.cols, name, rows, std::min(a.rows, a.cols));
}

}  // namespace

void check_qr(const Op& op, const plugin::Item& item) {
  const auto qr = plugin::arguments<schema::Qr>(item);
  check_thin(op, item, qr.a, "r", qr.r.rows);
}

void check_least_squares(const Op& op, const plugin::Item& item) {
  const auto fit = plugin::arguments<schema::LeastSquares>(item);
  check_copyable(op, item, fit.a.rows, fit.a.cols);
  check_copyable(op, item, fit.b.rows, fit.b.cols);
  check_copyable(op, item, std::max(fit.a.rows, fit.a.cols), std::min(fit.a.rows, fit.a.cols) + fit.b.cols);
  if (fit.rcond.imaginary != 0 || is_complex(static_cast<DataType>(fit.rcond.type)) || std::isnan(fit.rcond.value)) {
    op.refuse(item.index(), ErrorCode::invalid_argument, "rcond must be a real number");
  }
}

void check_eigh(const Op& op, const plugin::Item& item) {
  const sheaf_operand a = plugin::arguments<schema::Eigh>(item).a;
  check_copyable(op, item, a.rows, a.cols);
}

void check_svd(const Op& op, const plugin::Item& item) {
  const auto svd = plugin::arguments<schema::Svd>(item);
  check_thin(op, item, svd.a, "s", svd.s.rows);
}

std::string explain_breakdown(const plugin::Failure& failure) {
  return failure.detail == static_cast<std::int64_t>(Breakdown::not_finite) ? "an input holds a NaN or an infinity"
                                                                            : "the iteration did not converge";
}

}  // namespace sheaf::detail
