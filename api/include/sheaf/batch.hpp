// A list of operations, to be run by an AggregateExecutor.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sheaf/aggregate.hpp"
#include "sheaf/each.hpp"
#include "sheaf/export.hpp"
#include "sheaf/gemms.hpp"
#include "sheaf/host_op.hpp"
#include "sheaf/ops/all.hpp"
#include "sheaf/ops/packed.hpp"
#include "sheaf/scratch.hpp"

namespace sheaf {

/// Whether a batch's items are ordered by the memory that they read and write.
enum class Ordering : std::uint8_t {
  /// The same result, bit for bit, as running the items one by one on that backend and instruction set, for any number
  /// of threads; only the sign and payload of a NaN may vary. Independent items run in parallel.
  sequential,
  /// No dependency analysis. Right for items with disjoint outputs; overlapping writes race, but stay in bounds.
  unordered,
};

/// A list of items. It belongs to one thread at a time, keeps its operands' storage alive, and may be run many times.
///
/// `add` only records an item. A bad one is refused when the batch is prepared or run, before anything is written.
/// If `add` throws, because the batch is full or memory has run out, the batch is as it was.
class SHEAF_API Batch {
 public:
  /// The most items that a batch holds.
  static constexpr std::size_t max_size = std::size_t{1} << 30U;

  Batch() noexcept = default;
  explicit Batch(Ordering ordering) noexcept : ordering_(ordering) {}
  Batch(const Batch& other);
  /// Leaves `other` empty.
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch other) noexcept;
  ~Batch();

  /// An item of one of Sheaf's ops, such as a Gemm or a Cholesky.
  template <template <class> class Op>
  requires schema::NativeOps::has<Op>
  void add(const Op<schema::Single>& op) {
    const schema::Packed<Op> item(op);
    if constexpr (schema::schema_of<Op>.integers.empty()) {
      append(schema::number_of<Op>, item.operands, item.reals);
    } else {
      append(schema::number_of<Op>, item.operands, item.integers, item.reals);
    }
  }

  /// One item for each member of the op's sets, as in `add(each::Gemm{.a = a, .b = b, .c = c})`. The batch shares the
  /// sets, and does not copy them. Throws at once if they differ in size.
  template <template <class> class Op>
  requires schema::NativeOps::has<Op>
  void add(const Op<schema::Each>& op) {
    const schema::Packed<Op, schema::Each> group(op);
    append_each(schema::number_of<Op>, group.operands, group.integers, group.reals);
  }

  void add(const Aggregate& op);

  /// An item of a host op: `add(op, {.operands = {x, y}, .reals = {0.5}})`. Throws at once if `op` is empty.
  void add(const HostOp& op, const HostArguments& arguments);

  /// One such item for each member of the sets. It is a template so that plain braces mean a single item.
  template <std::same_as<each::HostArguments> Arguments>
  void add(const HostOp& op, const Arguments& arguments) {
    append_each(op, arguments);
  }

  /// Appends one item per entry. Throws at once if the arrays differ in length.
  void add(const Gemms& ops);

  /// Working memory of `length` elements, which takes no real memory until the batch is prepared. It serves this batch
  /// and its copies, until `clear`.
  [[nodiscard]] Scratch scratch(DataType type, std::int64_t length);
  /// The same, as a set.
  [[nodiscard]] Matrices scratch(DataType type, const SetShape& shape);

  [[nodiscard]] Ordering ordering() const noexcept { return ordering_; }
  /// The number of items. An op on sets counts as its members.
  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Makes room for this many single items in all.
  void reserve(std::size_t items);

  /// Removes the items and lets go of their storage. The room stays, unless a Plan of the batch is still held.
  void clear() noexcept;

 private:
  friend struct detail::Access;

  /// An optional operand is absent if it is a default-constructed one.
  void append(std::uint32_t op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals);
  void append(std::uint32_t op, std::span<const Matrix* const> operands, std::span<const std::int64_t> integers,
              std::span<const Scalar* const> reals);
  void append_each(std::uint32_t op, std::span<const each::Operand* const> operands,
                   std::span<const std::int64_t> integers, std::span<const each::Coefficient* const> reals);
  void append_each(const HostOp& op, const each::HostArguments& arguments);
  [[gnu::visibility("hidden")]] detail::BatchBuilder& builder();

  detail::BatchBuilder* state_ = nullptr;  // owned; made by the first item
  Ordering ordering_ = Ordering::sequential;
};

}  // namespace sheaf
