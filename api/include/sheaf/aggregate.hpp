// The general form of an item, for callers who choose ops at run time, and for ND4J's aggregates.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/data_buffer.hpp"
#include "sheaf/export.hpp"
#include "sheaf/op_info.hpp"
#include "sheaf/operands.hpp"
#include "sheaf/shape_info.hpp"

namespace sheaf {

// NOLINTBEGIN(google-explicit-constructor): arguments convert, as in `.arguments = {x, y}`.

/// An operand of an Aggregate. It keeps its storage alive.
class SHEAF_API Argument {
 public:
  /// An absent operand, which keeps its place in the list.
  Argument() = default;
  /// All of the buffer, as a vector. An empty handle is absent.
  Argument(const DataBuffer& buffer) : Argument(buffer ? buffer.vector(buffer.length()) : Matrix()) {}
  Argument(const Matrix& operand);

  /// False if it is absent.
  explicit operator bool() const noexcept { return storage_ != nullptr; }

  [[nodiscard]] const Matrix& operand() const noexcept { return operand_; }

 private:
  Matrix operand_;
  std::shared_ptr<detail::Storage> storage_;
};

/// A scalar of an Aggregate: a Scalar, or an integer, which keeps all 64 bits where the op takes it as a seed. It keeps
/// an element's storage alive.
class SHEAF_API RealArgument {
 public:
  RealArgument(double value) noexcept : scalar_(value) {}
  template <detail::Complex Number>
  RealArgument(const Number& value) noexcept : scalar_(value) {}
  RealArgument(const Element& element) : RealArgument(Scalar(element)) {}
  RealArgument(const Scalar& scalar);
  template <std::integral T>
  RealArgument(T value) noexcept : scalar_(static_cast<double>(value)), integer_(static_cast<std::uint64_t>(value)) {}

  [[nodiscard]] const Scalar& scalar() const noexcept { return scalar_; }
  /// The value modulo 2^64, if it was made from an integer.
  [[nodiscard]] std::optional<std::uint64_t> integer() const noexcept { return integer_; }

 private:
  Scalar scalar_;
  std::optional<std::uint64_t> integer_;
  Argument element_;
};

// NOLINTEND(google-explicit-constructor)

struct Aggregate;

namespace detail {

class KeptResult {
  friend struct sheaf::Aggregate;

  double value_ = 0;
};

}  // namespace detail

/// An op's name and its five lists of arguments. The op is one of ND4J's ("aggregate_skipgram"), a built-in one
/// ("gemm"), or a plugin op or host op ("owner.op"). Batch::add copies the lists, so one Aggregate can be changed and
/// added again. Like any item, a bad one is refused when its batch is prepared or run.
///
/// Threads may share an Aggregate that none changes. The queries throw an Error if no op has the name.
struct Aggregate {
  std::string name;
  /// The operands. Absent ones at the end may be left out.
  std::vector<Argument> arguments{};
  /// Only a plugin op takes shapes.
  std::vector<ShapeInfo> shapes{};
  /// The integers.
  std::vector<std::int64_t> index_arguments{};
  std::vector<std::vector<std::int64_t>> int_arrays{};
  /// The scalars.
  std::vector<RealArgument> real_arguments{};

  /// The op's limits. A plugin op is looked up on the backend of the first argument that is present.
  [[nodiscard]] SHEAF_API OpInfo info() const;
  /// The op's number, or -1 for a plugin op or host op.
  [[nodiscard]] int op_number() const { return info().number; }

  // ND4J's figures, for the type of the first argument that is present. Sheaf sizes batches and launches by itself.

  /// The bytes that ND4J packs 512 items of this op into.
  [[nodiscard]] SHEAF_API std::int64_t required_batch_memory() const;
  /// The bytes of shared memory that ND4J's GPU kernel asks for; 0 for "aggregate_gemm" and for ops that are not
  /// ND4J's.
  [[nodiscard]] SHEAF_API std::int64_t shared_memory() const;
  /// The threads that ND4J's GPU kernel asks for; 0 for the same ops.
  [[nodiscard]] SHEAF_API int threads_per_instance() const;

  /// For "aggregate_dot" and "dot", the first element of the third operand, so each run sets it, and this call waits
  /// for submitted work. For any other op it is 0 until it is set.
  [[nodiscard]] SHEAF_API double final_result() const;
  /// Sets what `final_result` gives.
  SHEAF_API void set_final_result(double value);

  detail::KeptResult kept_result{};  ///< Opaque. It is public only because designated initialisers need that.
};

}  // namespace sheaf
