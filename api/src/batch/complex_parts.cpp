#include "batch/complex_parts.hpp"

#include <bit>

#include "device/storage.hpp"

namespace sheaf::detail {
namespace {

/// Conjugating real elements changes nothing.
bool is_really_conjugated(const Matrix& x) {
  const Storage* storage = Access::region(x).storage;
  return x.is_conjugated() && storage != nullptr && is_complex(storage->type());
}

/// Empty if the argument may be conjugated, or have an imaginary part.
std::string_view problem_of_part(bool is_native_op, bool is_complex_item, bool is_output) {
  if (!is_native_op) return "is conjugated or has an imaginary part, which only a built-in op takes";
  if (!is_complex_item) return "is complex, but the item's type is real";
  return is_output ? "is conjugated, which an output cannot be; conjugate the inputs and coefficients instead" : "";
}

}  // namespace

ComplexParts::ComplexParts(const Op& op, const sheaf_item& item, std::span<const Matrix* const> operands,
                           std::span<const Scalar* const> reals) {
  const bool is_native = item.op >= SHEAF_OP_GEMM && find_builtin_op(item.op) != nullptr;
  const bool takes_them = is_native && is_complex(static_cast<DataType>(item.type));
  const auto admit = [&](std::string_view name, bool is_output) {
    if (!problem.empty()) return;
    culprit = name;
    problem = problem_of_part(is_native, takes_them, is_output);
  };

  const std::size_t first_real = is_native ? op.operands.size() : operands.size();
  std::uint64_t conjugated = 0;
  bool has_imaginary = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!is_really_conjugated(*operands[i])) continue;
    admit(i < first_real ? op.operands[i] : op.reals[i - first_real], has_bit(op.writes, i));
    conjugated |= std::uint64_t{1} << i;
  }
  for (std::size_t i = 0; i < reals.size(); ++i) {
    const Matrix element = Access::conjugated_if(Access::is_conjugated(*reals[i]), Access::element(*reals[i]));
    const double imaginary = Access::imaginary(*reals[i]);
    if (!is_really_conjugated(element) && (takes_them ? is_plus_zero(imaginary) : imaginary == 0)) continue;
    admit(op.reals[i], false);
    if (!problem.empty()) return;
    has_imaginary |= !element.is_conjugated();
    conjugated |= static_cast<std::uint64_t>(element.is_conjugated()) << (first_real + i);
  }
  if (!problem.empty() || (conjugated == 0 && !has_imaginary)) return;
  integers.push_back(static_cast<std::int64_t>(conjugated));
  for (const Scalar* real : reals) integers.push_back(std::bit_cast<std::int64_t>(Access::imaginary(*real)));
}

}  // namespace sheaf::detail
