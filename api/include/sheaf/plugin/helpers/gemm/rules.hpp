// How Gemm and Gram end an element, and how Gram reads its rows. For host and CUDA code.
#pragma once

#include <cstdint>
#include <optional>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/helpers/indices.hpp"
#include "sheaf/plugin/helpers/team.hpp"

namespace sheaf::plugin {

/// `c = alpha * sum + beta * c`, in the type of the sum. An empty sum adds nothing, whatever alpha is.
template <class T, class Element>
SHEAF_HOST_DEVICE void finish_sum(T sum, bool is_empty, T alpha, T beta, Element& c) {
  const T kept = beta == T{0} ? T{0} : scaled(beta, static_cast<T>(c));
  c = static_cast<Element>(is_empty ? kept : scaled(alpha, sum) + kept);
}

/// The rows that a Gram sums, which are its terms. Its methods read the buffers, so call them when the item runs.
template <class T>
struct GramTerms {
  SHEAF_HOST_DEVICE explicit GramTerms(const Arguments<schema::Gram>& op)
      : table(op.table.as<T>()), indices(op.indices), weights(op.weights.as<T>()) {}

  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t count() const { return indices.type != 0 ? indices.rows : table.rows; }

  /// It is a row even if an unordered batch has changed the index since the check.
  [[nodiscard]] SHEAF_HOST_DEVICE std::int64_t row(std::int64_t term) const {
    if (indices.type == 0) return term;
    const std::int64_t index = load_integer(indices, term);
    return is_row(index) ? index : 0;
  }

  [[nodiscard]] SHEAF_HOST_DEVICE T weight(std::int64_t term) const { return weights.rows != 0 ? weights(term, 0) : 1; }

  /// For the first index that is no row.
  template <class Team = Alone>
  [[nodiscard]] SHEAF_KERNEL_CODE std::optional<Failure> failure(const Team& team = {}) const {
    std::int64_t term = team.rank();
    while (term < indices.rows && is_row(load_integer(indices, term))) term += team.size();
    term = team.least(term);
    if (term >= indices.rows) return std::nullopt;
    return Failure{ErrorCode::out_of_range, load_integer(indices, term)};
  }

  StridedMatrix<const T> table;
  sheaf_operand indices;
  StridedMatrix<const T> weights;

 private:
  [[nodiscard]] SHEAF_HOST_DEVICE bool is_row(std::int64_t index) const {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(table.rows);
  }
};

}  // namespace sheaf::plugin
