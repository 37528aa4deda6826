// A list of operations, to be run by an AggregateExecutor.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "sheaf/aggregate.hpp"
#include "sheaf/export.hpp"
#include "sheaf/gemms.hpp"
#include "sheaf/host_op.hpp"
#include "sheaf/ops/embeddings.hpp"
#include "sheaf/ops/solvers.hpp"
#include "sheaf/ops/vectors.hpp"
#include "sheaf/word2vec.hpp"

namespace sheaf {

enum class Ordering : std::uint8_t {
  /// The bits that running each item alone, in order, gives on that backend and instruction set, for any number of
  /// threads; only the sign and payload of a NaN may vary. Items that do not depend on each other run side by side.
  sequential,
  /// No dependency analysis. Right for items with disjoint outputs; overlapping writes race, but stay in bounds.
  unordered,
};

/// Belongs to one thread at a time. It keeps the storage of its operands alive, and may be run many times.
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

  void add(const Gemm& op) { append(SHEAF_OP_GEMM, {&op.a, &op.b, &op.c}, {&op.alpha, &op.beta}); }
  void add(const Dot& op) { append(SHEAF_OP_DOT, {&op.x, &op.y, &op.result}, {}); }
  void add(const Axpy& op) { append(SHEAF_OP_AXPY, {&op.x, &op.y}, {&op.alpha}); }
  void add(const Scale& op) { append(SHEAF_OP_SCALE, {&op.x}, {&op.alpha}); }
  void add(const Fill& op) { append(SHEAF_OP_FILL, {&op.x}, {&op.value}); }
  void add(const Copy& op) { append(SHEAF_OP_COPY, {&op.from, &op.to}, {}); }
  void add(const Norm2& op) { append(SHEAF_OP_NORM2, {&op.x, &op.result}, {}); }
  void add(const Divide& op) { append(SHEAF_OP_DIVIDE, {&op.result}, {&op.x, &op.y}); }
  void add(const Multiply& op) { append(SHEAF_OP_MULTIPLY, {&op.result}, {&op.x, &op.y}); }
  void add(const Negate& op) { append(SHEAF_OP_NEGATE, {&op.result}, {&op.x}); }
  void add(const SquareRoot& op) { append(SHEAF_OP_SQUARE_ROOT, {&op.result}, {&op.x}); }

  void add(const Cholesky& op) { append(SHEAF_OP_CHOLESKY, {&op.a}, {static_cast<std::int64_t>(op.triangle)}, {}); }
  void add(const CholeskySolve& op) {
    append(SHEAF_OP_CHOLESKY_SOLVE, {&op.factor, &op.b}, {static_cast<std::int64_t>(op.triangle)}, {});
  }
  void add(const TriangularSolve& op) {
    append(SHEAF_OP_TRIANGULAR_SOLVE, {&op.a, &op.b},
           {static_cast<std::int64_t>(op.side), static_cast<std::int64_t>(op.triangle), op.transposed ? 1 : 0,
            op.unit_diagonal ? 1 : 0},
           {});
  }
  void add(const Lu& op) { append(SHEAF_OP_LU, {&op.a, &op.pivots}, {}); }
  void add(const LuSolve& op) {
    append(SHEAF_OP_LU_SOLVE, {&op.factors, &op.pivots, &op.b}, {op.transposed ? 1 : 0}, {});
  }

  void add(const EmbeddingBag& op) {
    append(SHEAF_OP_EMBEDDING_BAG, {&op.table, &op.indices, &op.offsets, &op.output, &op.weights},
           {static_cast<std::int64_t>(op.mode), op.padding_index ? 1 : 0, op.padding_index.value_or(0)}, {});
  }
  void add(const ScatterAdd& op) {
    append(SHEAF_OP_SCATTER_ADD, {&op.table, &op.indices, &op.offsets, &op.values, &op.weights},
           {static_cast<std::int64_t>(op.mode), op.padding_index ? 1 : 0, op.padding_index.value_or(0)}, {&op.alpha});
  }

  void add(const Aggregate& op);

  void add(const SkipGram& op) {
    append(SHEAF_OP_SKIP_GRAM, {&op.tokens, &op.input, &op.output, &op.noise, &op.paths, &op.keep, &op.position},
           {op.window, op.negatives, static_cast<std::int64_t>(op.seed), op.streams, op.per_pair ? 1 : 0},
           {&op.rate, op.final_rate ? &*op.final_rate : &op.rate});
  }
  void add(const Cbow& op) {
    append(SHEAF_OP_CBOW, {&op.tokens, &op.input, &op.output, &op.noise, &op.paths, &op.keep, &op.position},
           {op.window, op.negatives, static_cast<std::int64_t>(op.seed), op.streams},
           {&op.rate, op.final_rate ? &*op.final_rate : &op.rate});
  }

  /// An item of the program's own op: `add(op, {.operands = {x, y}, .reals = {0.5}})`. Throws at once if `op` is empty.
  void add(const HostOp& op, const HostArguments& arguments);

  /// Appends one item per entry. Throws at once if the arrays differ in length.
  void add(const Gemms& ops) {
    append_gemms({&ops.a, &ops.b, &ops.c}, {ops.a_layout, ops.b_layout, ops.c_layout},
                 {ops.m, ops.n, ops.k, ops.a_offsets, ops.b_offsets, ops.c_offsets}, ops.alpha, ops.beta);
  }

  [[nodiscard]] Ordering ordering() const noexcept { return ordering_; }
  [[nodiscard]] std::size_t size() const noexcept;
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Makes room for this many items in all.
  void reserve(std::size_t items);

  /// Removes the items and lets go of their storage. The room stays.
  void clear() noexcept;

 private:
  friend struct detail::Access;

  /// An optional operand is absent if it is a default-constructed one.
  void append(std::uint32_t op, std::initializer_list<const Matrix*> operands,
              std::initializer_list<const Scalar*> reals);
  void append(std::uint32_t op, std::initializer_list<const Matrix*> operands,
              std::initializer_list<std::int64_t> integers, std::initializer_list<const Scalar*> reals);
  void append_gemms(const std::array<const DataBuffer*, 3>& buffers, const std::array<Layout, 3>& layouts,
                    const std::array<Integers, 6>& arrays, const Scalar& alpha, const Scalar& beta);
  [[gnu::visibility("hidden")]] detail::BatchBuilder& builder();

  detail::BatchBuilder* state_ = nullptr;  // owned; made by the first item
  Ordering ordering_ = Ordering::sequential;
};

}  // namespace sheaf
