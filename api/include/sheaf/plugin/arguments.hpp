// An item of one of Sheaf's ops, as a kernel reads it: by the names and types of the op's schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "sheaf/ops/all.hpp"
#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::plugin {

/// An operand that knows whether its op writes it.
template <bool Written>
struct OperandView : sheaf_operand {
  /// False if it was left out.
  [[nodiscard]] constexpr bool present() const noexcept { return type != 0; }
  [[nodiscard]] constexpr DataType data_type() const noexcept { return static_cast<DataType>(type); }

  /// Its elements, whose type is T. They are const unless the op writes them.
  template <class T>
  [[nodiscard]] SHEAF_HOST_DEVICE auto as() const noexcept {
    return strided_matrix<std::conditional_t<Written, T, const T>>(*this);
  }
};

/// A scalar: a number, or the address of an element to read when the item runs.
struct RealView : sheaf_real {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr RealView(double number = 0) noexcept : sheaf_real{number, 0, 0, 0} {}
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
  explicit FieldReader(const Item& item) noexcept : item_(item) {}

  void read(sheaf_operand& operand) noexcept { operand = item_.operands()[operands_++]; }
  void read(sheaf_real& real) noexcept { real = item_.reals()[reals_++]; }
  void read(schema::IntegerArray& array) noexcept { array = item_.array(arrays_++); }

  template <class Integer>
  requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
  void read(Integer& integer) noexcept { integer = static_cast<Integer>(item_.integers()[integers_++]); }

  void read(std::optional<std::int64_t>& integer) noexcept {
    if (item_.integers()[integers_] != 0) integer = item_.integers()[integers_ + 1];
    integers_ += 2;
  }

 private:
  Item item_;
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
    detail::FieldReader reader(item);
    (reader.read(fields), ...);
  });
  return op;
}

}  // namespace sheaf::plugin
