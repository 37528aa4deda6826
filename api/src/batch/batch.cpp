#include "sheaf/batch.hpp"

#include <algorithm>
#include <utility>

#include "batch/aggregates/append.hpp"
#include "batch/append_host_item.hpp"
#include "batch/batch_builder.hpp"
#include "sets/set_state.hpp"
#include "support/access.hpp"

namespace sheaf {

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
  if (state_ == nullptr) return;
  if (state_->items().is_shared()) return delete std::exchange(state_, nullptr);
  state_->clear();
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

Scratch Batch::scratch(DataType type, std::int64_t length) {
  Scratch piece;
  piece.region_ = builder().scratch().take(type, length);
  piece.storage_ = piece.region_.storage->shared_from_this();
  return piece;
}

Matrices Batch::scratch(DataType type, const SetShape& shape) {
  detail::SetColumn column = detail::column_of(shape, detail::buffer_bytes_limit);
  const detail::Region region = builder().scratch().take(type, column.members->end());
  return detail::set_handle({}, region, std::move(column));
}

}  // namespace sheaf
