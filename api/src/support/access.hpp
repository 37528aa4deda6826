// The library's one way into the private parts of its public handles.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "sheaf/operands.hpp"
#include "sheaf/plugin/abi.h"
#include "support/fail.hpp"

namespace sheaf::detail {

struct Access {
  template <class Handle, class State>
  static Handle make(std::shared_ptr<State> state) {
    Handle handle;
    handle.state_ = std::move(state);
    return handle;
  }

  /// For the handles whose state must not own its backend, because the backend's queue may own that state.
  template <class Handle, class State>
  static Handle make(const std::shared_ptr<BackendState>& backend, std::shared_ptr<State> state) {
    auto handle = make<Handle>(std::move(state));
    handle.backend_ = backend;
    return handle;
  }

  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }

  static Vector vector(const Region& region, std::int64_t length, std::int64_t offset, std::int64_t stride) {
    return {region, length, offset, stride};
  }

  static Matrix matrix(const Region& region, std::int64_t rows, std::int64_t cols, std::int64_t row_stride,
                       std::int64_t col_stride) {
    return {region, rows, cols, 0, row_stride, col_stride};
  }

  static Matrix matrix(const Region& region, const sheaf_strided_member& at) {
    return {region, at.rows, at.cols, at.offset, at.row_stride, at.col_stride};
  }

  static Element element(const Region& region, std::int64_t index) { return {region, index}; }

  static const Region& region(const Matrix& matrix) { return matrix.region_; }
  static bool in_buffer(const Scalar& scalar) { return scalar.in_buffer_; }
  static double value(const Scalar& scalar) { return scalar.value_; }
  static double imaginary(const Scalar& scalar) { return scalar.imaginary_; }
  static bool is_conjugated(const Scalar& scalar) { return scalar.conjugated_; }
  static Matrix element(const Scalar& scalar) { return {scalar.region_, 1, 1, scalar.index_, 1, 1}; }

  template <class Operand>
  static Operand conjugated_if(bool conjugates, const Operand& operand) {
    return conjugates ? operand.conjugated() : operand;
  }
};

/// The state of a handle that must have one.
template <class State>
State& held(const std::shared_ptr<State>& state, std::string_view handle_type) {
  if (!state)
    fail(ErrorCode::invalid_argument, "this {} is empty: it was never set, or was moved from or destroyed",
         handle_type);
  return *state;
}

}  // namespace sheaf::detail
