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
namespace sheaf::cpu {
const Registration skip_gram_op(SHEAF_OP_SKIP_GRAM, type_set(DataType::f32), SHEAF_ENCODERS(encode_word2vec),
                                {.taken = false});
const Registration cbow_op(SHEAF_OP_CBOW, type_set(DataType::f32), SHEAF_ENCODERS(encode_word2vec), {.taken = false});
}  // namespace sheaf::cpu
#endif
