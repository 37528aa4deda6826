// What some ops need beyond their schemas. Each family's folder defines its own.
#pragma once

#include <cstdint>
#include <string>

#include "ops/op.hpp"

namespace sheaf::detail {

void check_copy(const Op& op, const plugin::Item& item);

void check_gram(const Op& op, const plugin::Item& item);

void check_qr(const Op& op, const plugin::Item& item);
void check_least_squares(const Op& op, const plugin::Item& item);
void check_eigh(const Op& op, const plugin::Item& item);
void check_svd(const Op& op, const plugin::Item& item);
std::string explain_breakdown(const plugin::Failure& failure);

void check_triangular_solve(const Op& op, const plugin::Item& item);
void check_lu(const Op& op, const plugin::Item& item);
void check_lu_solve(const Op& op, const plugin::Item& item);
std::string explain_indefinite(const plugin::Failure& failure);
std::string explain_singular(const plugin::Failure& failure);

void check_bags(const Op& op, const plugin::Item& item);
std::string explain_bad_bag(const plugin::Failure& failure);

void check_skip_gram(const Op& op, const plugin::Item& item);
void check_cbow(const Op& op, const plugin::Item& item);
std::string explain_bad_token(const plugin::Failure& failure);

std::uint64_t writes_of_hs(const plugin::Item& item);
std::uint64_t writes_of_sample(const plugin::Item& item);

constexpr Op::Extras extras_of(std::uint32_t number) {
  switch (number) {
    // clang-format off
    case SHEAF_OP_COPY:               return {.check = check_copy};
    case SHEAF_OP_CHOLESKY:           return {.explain = explain_indefinite};
    case SHEAF_OP_CHOLESKY_SOLVE:     return {.explain = explain_singular};
    case SHEAF_OP_TRIANGULAR_SOLVE:   return {.check = check_triangular_solve, .explain = explain_singular};
    case SHEAF_OP_LU:                 return {.check = check_lu, .explain = explain_singular};
    case SHEAF_OP_LU_SOLVE:           return {.check = check_lu_solve, .explain = explain_singular};
    case SHEAF_OP_QR:                 return {.check = check_qr, .explain = explain_breakdown};
    case SHEAF_OP_LEAST_SQUARES:      return {.check = check_least_squares, .explain = explain_breakdown};
    case SHEAF_OP_EIGH:               return {.check = check_eigh, .explain = explain_breakdown};
    case SHEAF_OP_SVD:                return {.check = check_svd, .explain = explain_breakdown};
    case SHEAF_OP_GRAM:               return {.check = check_gram, .explain = explain_bad_bag};
    case SHEAF_OP_EMBEDDING_BAG:
    case SHEAF_OP_SCATTER_ADD:        return {.check = check_bags, .explain = explain_bad_bag};
    case SHEAF_OP_SKIP_GRAM:          return {.check = check_skip_gram, .explain = explain_bad_token};
    case SHEAF_OP_CBOW:               return {.check = check_cbow, .explain = explain_bad_token};
    case SHEAF_OP_AGGREGATE_HS:       return {.writes_of = writes_of_hs};
    case SHEAF_OP_AGGREGATE_SKIPGRAM:
    case SHEAF_OP_AGGREGATE_CBOW:     return {.writes_of = writes_of_sample};
    default:                          return {};
      // clang-format on
  }
}

}  // namespace sheaf::detail
