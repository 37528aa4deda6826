// Every op of Sheaf's.
#pragma once

#include "sheaf/ops/decompositions.hpp"
#include "sheaf/ops/embeddings.hpp"
#include "sheaf/ops/gemm.hpp"
#include "sheaf/ops/nd4j.hpp"
#include "sheaf/ops/schema.hpp"
#include "sheaf/ops/solvers.hpp"
#include "sheaf/ops/vectors.hpp"
#include "sheaf/ops/word2vec.hpp"

namespace sheaf::schema {

/// The ops that Batch::add takes as structs.
using NativeOps = decltype(GemmOps{} + VectorOps{} + SolverOps{} + DecompositionOps{} + EmbeddingOps{} + Word2vecOps{});

/// The ops that a backend may list.
using AllOps = decltype(NativeOps{} + Nd4jOps{});

}  // namespace sheaf::schema
