// Each op's encoders. A kernel file is compiled once per instruction set, as Highway arranges, and lists the results.
#pragma once

#include <array>

#include "record.hpp"

namespace sheaf::cpu {

/// Indexed by InstructionSet. Null for those that the architecture lacks.
using Encoders = std::array<Encoder, 3>;

#define SHEAF_ENCODERS(name) \
  { HWY_CHOOSE_FALLBACK(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name) }

extern const Encoders gemm_encoders;
extern const Encoders dot_encoders;
extern const Encoders axpy_encoders;
extern const Encoders scale_encoders;
extern const Encoders fill_encoders;
extern const Encoders copy_encoders;  ///< Within f32 or f64.
extern const Encoders converting_copy_encoders;
extern const Encoders norm2_encoders;
extern const Encoders scalar_op_encoders;
extern const Encoders cholesky_encoders;
extern const Encoders lu_encoders;
extern const Encoders solve_encoders;
extern const Encoders embedding_bag_encoders;
extern const Encoders scatter_add_encoders;
extern const Encoders nd4j_step_encoders;
extern const Encoders nd4j_sample_encoders;
extern const Encoders word2vec_encoders;
extern const Encoders host_function_encoders;

}  // namespace sheaf::cpu
