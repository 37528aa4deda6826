// Gemm for other kernel files, which would take long to compile its tiles again. gemm.cpp defines these.
#if defined(SHEAF_CPU_PRODUCTS) == defined(HWY_TARGET_TOGGLE)  // once per instruction set
#ifdef SHEAF_CPU_PRODUCTS
#undef SHEAF_CPU_PRODUCTS
#else
#define SHEAF_CPU_PRODUCTS
#endif

#include "kernels/core/simd-inl.hpp"
#include "kernels/gemm/problem.hpp"
#include "threads.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {

/// `c -= a * b`, where all three have elements. It may share out its work.
template <class T>
void subtract_product(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, Threads& threads);

/// All three matrices have elements and packed rows, and no side above 255.
template <class T>
void multiply_packed(const GemmProblem<T>& gemm);

}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
