#include "sheaf/batch.hpp"

#include <algorithm>
#include <utility>

#include "batch/aggregates/append.hpp"
#include "batch/append_host_item.hpp"
#include "batch/batch_builder.hpp"
#include "support/access.hpp"
#include "support/convert.hpp"
#include "support/fail.hpp"

namespace sheaf {
namespace {

Matrix packed(const DataBuffer& buffer, Layout layout, std::int64_t rows, std::int64_t cols, std::int64_t offset) {
  return layout == Layout::row_major ? buffer.matrix(rows, cols, offset) : buffer.matrix(rows, cols, offset, 1, rows);
}

std::size_t common_length(const std::array<Integers, 6>& arrays) {
  constexpr std::array names{"m", "n", "k", "a_offsets", "b_offsets", "c_offsets"};
  for (std::size_t i = 1; i < arrays.size(); ++i) {
    if (arrays[i].size() == arrays[0].size()) continue;
    detail::fail(ErrorCode::invalid_argument,
                 "Gemms: m has {} entries but {} has {}; all six arrays must have one length", arrays[0].size(),
                 names[i], arrays[i].size());
  }
  return arrays[0].size();
}

/// A stretch of an array of integers, as 64-bit numbers.
using Widened = std::array<std::int64_t, 256>;

void widen(const Integers& values, std::size_t first, std::size_t count, Widened& to) {
  const auto* from = static_cast<const std::byte*>(values.data()) + first * size_of(values.type());
  detail::convert(values.type(), from, DataType::i64, to.data(), static_cast<std::int64_t>(count));
}

}  // namespace

Batch::Batch(const Batch& other)
    : state_(other.state_ != nullptr ? new detail::BatchBuilder(*other.state_) : nullptr), ordering_(other.ordering_) {}

Batch::Batch(Batch&& other) noexcept : state_(std::exchange(other.state_, nullptr)), ordering_(other.ordering_) {}

Batch& Batch::operator=(Batch other) noexcept {
  std::swap(state_, other.state_);
  ordering_ = other.ordering_;
  return *this;
}

Batch::~Batch() { delete state_; }

detail::BatchBuilder& Batch::builder() {
  if (state_ == nullptr) state_ = new detail::BatchBuilder;
  return *state_;
}

std::size_t Batch::size() const noexcept { return state_ != nullptr ? state_->size() : 0; }

void Batch::reserve(std::size_t items) { builder().make_room(items - std::min(items, size())); }

void Batch::clear() noexcept {
  if (state_ != nullptr) state_->clear();
}

void Batch::append(std::uint32_t op, std::span<const Matrix* const> operands, std::span<const Scalar* const> reals) {
  builder().append(detail::builtin_ops[op], operands, reals);
}

void Batch::append(std::uint32_t op, std::span<const Matrix* const> operands, std::span<const std::int64_t> integers,
                   std::span<const Scalar* const> reals) {
  builder().append(detail::builtin_ops[op], operands, reals, {.integers = integers});
}

void Batch::add(const Aggregate& op) { detail::append_aggregate(op, builder()); }

void Batch::add(const HostOp& op, const HostArguments& arguments) {
  detail::append_call(held(detail::Access::state(op), "HostOp").op, arguments.operands, arguments.integers,
                      arguments.reals, builder());
}

void Batch::append_gemms(const std::array<const DataBuffer*, 3>& buffers, const std::array<Layout, 3>& layouts,
                         const std::array<Integers, 6>& arrays, const Scalar& alpha, const Scalar& beta) {
  const std::size_t length = common_length(arrays);
  builder().make_room(length);
  builder().all_or_nothing([&] {
    std::array<Widened, 6> wide;
    auto& [m, n, k, a_offsets, b_offsets, c_offsets] = wide;
    for (std::size_t first = 0; first < length; first += m.size()) {
      const std::size_t count = std::min(m.size(), length - first);
      for (std::size_t which = 0; which < arrays.size(); ++which) widen(arrays[which], first, count, wide[which]);
      for (std::size_t i = 0; i < count; ++i) {
        const Matrix a = packed(*buffers[0], layouts[0], m[i], k[i], a_offsets[i]);
        const Matrix b = packed(*buffers[1], layouts[1], k[i], n[i], b_offsets[i]);
        const Matrix c = packed(*buffers[2], layouts[2], m[i], n[i], c_offsets[i]);
        append(SHEAF_OP_GEMM, std::array{&a, &b, &c}, std::array{&alpha, &beta});
      }
    }
  });
}

}  // namespace sheaf
