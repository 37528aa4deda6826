// Gemm for other kernel files, which would take long to compile its tiles again. gemm.cpp defines it.
#if defined(SHEAF_CPU_SUBTRACT_PRODUCT) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_SUBTRACT_PRODUCT
#undef SHEAF_CPU_SUBTRACT_PRODUCT
#else
#define SHEAF_CPU_SUBTRACT_PRODUCT
#endif

#include "kernels/core/simd-inl.hpp"
#include "threads.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// `c -= a * b`, where all three have elements. It may share out its work.
template <class T>
void subtract_product(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, Threads& threads);

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
