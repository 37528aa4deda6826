// Skip-gram and CBOW: the arithmetic for each instruction set. The folder of this name has the rest.
#include "kernels/encoders.hpp"
#include "kernels/word2vec/item.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/word2vec/word2vec.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/word2vec/steps-inl.hpp"

namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

void encode_word2vec(const plugin::Item& item, Recorder& recorder) { word2vec::encode(item, steps::kernels, recorder); }

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE

#if HWY_ONCE
const sheaf::cpu::Encoders sheaf::cpu::word2vec_encoders = SHEAF_ENCODERS(encode_word2vec);
#endif
