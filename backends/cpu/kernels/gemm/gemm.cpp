// Gemm's encoders, for single items and for groups.
#include "kernels/encoders.hpp"
#include "kernels/gemm/problem.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm/gemm.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/gemm/columns-inl.hpp"
#include "kernels/gemm/products-inl.hpp"
#include "kernels/gemm/records-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

void encode_gemms(plugin::GroupMembers& members, const Zeroing* zeroing, plugin::Range chains, Recorder& recorder) {
  visit_type<f32_f64>(members.group().item().type(),
                      [&]<class T>(T) { record_gemm_chains<T>(members, zeroing, chains, recorder); });
}

void encode_gemm(const plugin::Item& item, Recorder& recorder) {
  visit_type<f32_f64>(item.type(), [&]<class T>(T) { record_gemm<T>(item, recorder); });
}

}  // namespace

template <class T>
void subtract_product(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, Threads& threads) {
  multiply_any(oriented<T>({a, b, c, -1, 1}), threads);
}

template <class T>
void multiply_packed(const GemmProblem<T>& gemm) {
  multiply_one(gemm);
}

template void multiply_packed(const GemmProblem<float>&);
template void subtract_product(HostMatrix<const float>, HostMatrix<const float>, HostMatrix<float>, Threads&);
template void subtract_product(HostMatrix<const double>, HostMatrix<const double>, HostMatrix<double>, Threads&);

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration gemm_op(SHEAF_OP_GEMM, f32_f64, SHEAF_ENCODERS(encode_gemm),
                           {.encoders = SHEAF_ENCODERS(encode_gemms)});
}  // namespace sheaf::cpu
#endif
