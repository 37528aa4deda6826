// The family of word2vec, and of ND4J's training ops.
#pragma once

#include "kernels/nd4j/nd4j.cuh"
#include "kernels/word2vec/word2vec.cuh"

namespace sheaf::cuda {

template <>
struct KernelsOf<Family::training> : List<Nd4jStep<float>, Nd4jStep<double>, Nd4jSample<float>, Nd4jSample<double>,
                                          word2vec::CheckTokens, word2vec::Train, word2vec::Merge> {};

}  // namespace sheaf::cuda
