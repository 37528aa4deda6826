// An item of one of Sheaf's ops, as a kernel reads it: by the names and types of the op's schema.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sheaf/ops/all.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/complex.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin {

/// An operand that knows whether its op writes it.
template <bool Written>
struct OperandView : sheaf_operand {
  bool is_conjugated;  ///< Only an input of a complex item can be.

  /// False if it was left out.
  [[nodiscard]] constexpr bool present() const noexcept { return type != 0; }
  [[nodiscard]] constexpr DataType data_type() const noexcept { return static_cast<DataType>(type); }

  /// Its elements as they are stored, whose type is T. They are const unless the op writes them.
  template <class T>
  [[nodiscard]] SHEAF_HOST_DEVICE auto as() const noexcept {
    return strided_matrix<std::conditional_t<Written, T, const T>>(*this);
  }

  /// Its elements as the op must read them.
  template <class T>
  [[nodiscard]] SHEAF_HOST_DEVICE InputMatrix<T> input() const noexcept {
    return {strided_matrix<const T>(*this), is_conjugated};
  }
};

/// A scalar: a number, or the address of an element to read when the item runs.
struct RealView : sheaf_real {
  double imaginary = 0;        ///< Of a number.
  bool is_conjugated = false;  ///< Of an element.

  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr RealView(double number = 0) noexcept : sheaf_real{number, 0, 0, 0} {}

  /// Its value now, rounded to T. Call it when the item runs, in code that can read the backend's memory.
  template <class T>
  [[nodiscard]] SHEAF_HOST_DEVICE T now() const noexcept {
    const bool is_wide = type == SHEAF_F64 || type == SHEAF_COMPLEX128;
    const auto part = [&](int which) {
      return is_wide ? static_cast<RealOf<T>>(reinterpret_cast<const double*>(address)[which])
                     : static_cast<RealOf<T>>(reinterpret_cast<const float*>(address)[which]);
    };
    T number = address == 0 ? static_cast<RealOf<T>>(value) : part(0);
    if constexpr (is_complex_number<T>) {
      number.im = address != 0 && is_complex(static_cast<DataType>(type)) ? part(1) : static_cast<RealOf<T>>(imaginary);
    }
    return conjugate_if(is_conjugated, number);
  }
};

/// The form of an op in which kernels read it.
struct InKernel : schema::PlainIntegers {
  template <class Kind, schema::OperandRule Rule>
  using Operand = OperandView<Rule.intent != schema::Intent::in>;
  using Real = RealView;
  using OptionalReal = RealView;
};

/// The fields of an op, as in `Arguments<schema::Gemm>`. All are copies, but an integer array borrows from the batch.
template <template <class> class Op>
using Arguments = Op<InKernel>;

namespace detail {

/// Gives each field the next entry of its kind.
class FieldReader {
 public:
  FieldReader(const Item& item, const schema::Schema& op) noexcept : item_(item), op_(op) {}

  template <bool Written>
  void read(OperandView<Written>& operand) noexcept {
    operand.is_conjugated = is_conjugated(operands_);
    static_cast<sheaf_operand&>(operand) = item_.operands()[operands_++];
  }

  void read(RealView& real) noexcept {
    real.is_conjugated = is_conjugated(op_.operands.size() + reals_);
    real.imaginary = std::bit_cast<double>(complex_part(1 + reals_));
    static_cast<sheaf_real&>(real) = item_.reals()[reals_++];
  }

  void read(schema::IntegerArray& array) noexcept { array = item_.array(arrays_++); }

  template <class Integer>
  requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
  void read(Integer& integer) noexcept { integer = static_cast<Integer>(item_.integers()[integers_++]); }

  void read(std::optional<std::int64_t>& integer) noexcept {
    if (item_.integers()[integers_] != 0) integer = item_.integers()[integers_ + 1];
    integers_ += 2;
  }

 private:
  /// abi.h describes them.
  [[nodiscard]] std::uint64_t complex_part(std::size_t which) const noexcept {
    const std::size_t first = op_.integers.size();
    return item_.op() >= SHEAF_OP_QR && item_.integers().size() > first ? item_.integers()[first + which] : 0;
  }
  [[nodiscard]] bool is_conjugated(std::size_t input) const noexcept { return (complex_part(0) >> input & 1U) != 0; }

  Item item_;
  const schema::Schema& op_;
  std::size_t operands_ = 0;
  std::size_t integers_ = 0;
  std::size_t arrays_ = 0;
  std::size_t reals_ = 0;
};

}  // namespace detail

/// Reads an item, which must be of this op: `const auto [x, y, alpha] = arguments<schema::Axpy>(item);`
template <template <class> class Op>
[[nodiscard, gnu::always_inline]] inline Arguments<Op> arguments(const Item& item) noexcept {
  Arguments<Op> op{};
  op.with_fields([&](auto&... fields) __attribute__((always_inline)) {
    detail::FieldReader reader(item, schema::schema_of<Op>);
    (reader.read(fields), ...);
  });
  return op;
}

}  // namespace sheaf::plugin
