#include "sheaf/matrices.hpp"

#include <utility>

#include "sets/set_state.hpp"

namespace sheaf {

using detail::Access;
using detail::fail;
using detail::state_of;

Matrices detail::set_handle(DataBuffer buffer, const Region& region, SetColumn column, bool is_conjugated) {
  SetState state{std::move(buffer), region.storage->shared_from_this(), region, std::move(column), is_conjugated};
  return Access::make<Matrices>(std::make_shared<const SetState>(std::move(state)));
}

Matrices DataBuffer::matrices(const SetShape& shape) const {
  held(state_, "DataBuffer");
  region().storage->check_readable();
  return detail::set_handle(*this, region(), detail::column_of(shape, length()));
}

std::size_t Matrices::size() const noexcept { return state_ ? state_->column.size() : 0; }

const DataBuffer& Matrices::buffer() const { return state_of(*this).buffer; }

Matrix Matrices::operator[](std::size_t member) const {
  const detail::SetState& set = state_of(*this);
  if (member >= size()) fail(ErrorCode::out_of_range, "the set has {} members, and no member {}", size(), member);
  return set.member(member);
}

Vector Matrices::vector(std::size_t member) const {
  const Matrix x = (*this)[member];
  if (x.cols() != 1) {
    fail(ErrorCode::invalid_argument, "member {} is {} x {}, and a vector is one column", member, x.rows(), x.cols());
  }
  return Access::conjugated_if(x.is_conjugated(), Access::vector(state_->region, x.rows(), x.offset(), x.row_stride()));
}

Element Matrices::element(std::size_t member) const {
  const Matrix x = (*this)[member];
  if (x.rows() != 1 || x.cols() != 1) {
    fail(ErrorCode::invalid_argument, "member {} is {} x {}, and not one element", member, x.rows(), x.cols());
  }
  return Access::conjugated_if(x.is_conjugated(), Access::element(state_->region, x.offset()));
}

Matrices Matrices::select(const Integers& members) const {
  const detail::SetState& set = state_of(*this);
  return detail::set_handle(set.buffer, set.region, set.column.select(members), set.is_conjugated);
}

Matrices Matrices::transposed() const {
  const detail::SetState& set = state_of(*this);
  return detail::set_handle(set.buffer, set.region, {set.column.members, set.column.picks, !set.column.transposed},
                            set.is_conjugated);
}

Matrices Matrices::conjugated() const {
  const detail::SetState& set = state_of(*this);
  return detail::set_handle(set.buffer, set.region, set.column, !set.is_conjugated);
}

}  // namespace sheaf
