// The descriptors in this folder. op.cpp gives each its place.
#pragma once

#include "ops/op.hpp"

namespace sheaf::detail {

extern const Op aggregate_hs_op, aggregate_dot_op, aggregate_axpy_op, aggregate_skipgram_op, aggregate_cbow_op,
    aggregate_gemm_op;
extern const Op gemm_op, dot_op, axpy_op, scale_op, fill_op, copy_op, norm2_op;
extern const Op divide_op, multiply_op, negate_op, square_root_op;
extern const Op cholesky_op, cholesky_solve_op, triangular_solve_op, lu_op, lu_solve_op;
extern const Op embedding_bag_op, scatter_add_op;
extern const Op skip_gram_op, cbow_op;

}  // namespace sheaf::detail
