#include <cblas.h>

#include <complex>

#include "peers/peers.hpp"

namespace sheaf::bench {
namespace {

constexpr const char* openblas_name = "OpenBLAS";

int leading_dimension(Layout layout, int rows, int cols) { return layout == Layout::row_major ? cols : rows; }

/// The complex routines take their coefficients by address.
template <class T>
auto coefficient(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return &value;
  }
}

template <class T>
constexpr auto gemm_routine = pick<T>(cblas_sgemm, cblas_dgemm);
template <class Real>
constexpr auto gemm_routine<std::complex<Real>> = pick<Real>(cblas_cgemm, cblas_zgemm);

template <class T>
Loop gemm_loop(const Work<T>& given, Layout layout) {
  const Work<T> work = with_c_layout(given, layout);
  const Style style = work.style;
  const auto order = layout == Layout::row_major ? CblasRowMajor : CblasColMajor;
  const auto a_op = style.a == layout ? CblasNoTrans : CblasTrans;
  const auto b_op = style.b == layout ? CblasNoTrans : CblasTrans;
  const T alpha = 1;
  const T beta = style.accumulate ? 1 : 0;
  const auto step = [=](const Item& item, const T* a, const T* b, T* c) {
    gemm_routine<T>(order, a_op, b_op, item.m, item.n, item.k, coefficient(alpha), a,
                    leading_dimension(style.a, item.m, item.k), b, leading_dimension(style.b, item.k, item.n),
                    coefficient(beta), c, leading_dimension(style.c, item.m, item.n));
  };
  return {openblas_name, layout == Layout::row_major ? "row gemm" : "column gemm", loop_over(work, step)};
}

template <class T>
void gemv(const Item& item, const T* a, const T* b, T* c) {
  constexpr auto routine = pick<T>(cblas_sgemv, cblas_dgemv);
  if (item.n == 1) {
    routine(CblasRowMajor, CblasNoTrans, item.m, item.k, 1, a, item.k, b, 1, 0, c, 1);
  } else {
    routine(CblasRowMajor, CblasTrans, item.k, item.n, 1, b, item.n, a, 1, 0, c, 1);
  }
}

/// The routine that is made for the kind of work, which is row-major.
template <class T>
Loop special_loop(const Work<T>& work) {
  const auto loop = [&](const char* form, auto step) { return Loop{openblas_name, form, loop_over(work, step)}; };
  switch (work.style.kind) {
    case Kind::gemv:
      return loop("gemv", [](const Item& item, const T* a, const T* b, T* c) { gemv(item, a, b, c); });
    case Kind::outer:
      return loop("ger", [](const Item& item, const T* a, const T* b, T* c) {
        pick<T>(cblas_sger, cblas_dger)(CblasRowMajor, item.m, item.n, 1, a, 1, b, 1, c, item.n);
      });
    case Kind::dot:
      return loop("dot", [](const Item& item, const T* a, const T* b, T* c) {
        *c = pick<T>(cblas_sdot, cblas_ddot)(item.k, a, 1, b, 1);
      });
    default:
      return loop("axpy", [](const Item& item, const T* a, const T* b, T* c) {
        pick<T>(cblas_saxpy, cblas_daxpy)(item.n, *a, b, 1, c, 1);
      });
  }
}

/// The kernel that suits the processor's features, if the one in use is narrower; otherwise empty. OpenBLAS may go by
/// model number, and take a processor newer than itself for a Prescott.
std::string better_kernel() {
  const std::string kernel = openblas_get_corename();
  if (kernel == "SkylakeX" || kernel == "Cooperlake" || kernel == "SapphireRapids") return "";
  if (__builtin_cpu_supports("avx512vl")) return "SkylakeX";
  if (kernel == "Haswell" || kernel == "Zen") return "";
  return __builtin_cpu_supports("avx2") ? "Haswell" : "";
}

}  // namespace

template <class T>
Loops openblas_loops(const Work<T>& work) {
  // Only the row-major call reaches OpenBLAS's direct sgemm, and that is not always the faster one.
  Loops loops{gemm_loop(work, Layout::row_major), gemm_loop(work, Layout::column_major)};
  if constexpr (std::is_floating_point_v<T>) {
    const Kind kind = work.style.kind;
    if (kind == Kind::dot || kind == Kind::axpy) loops.clear();
    if (kind != Kind::gemm) loops.push_back(special_loop(work));
  }
  return loops;
}

template Loops openblas_loops(const Work<float>&);
template Loops openblas_loops(const Work<double>&);
template Loops openblas_loops(const Work<std::complex<float>>&);
template Loops openblas_loops(const Work<std::complex<double>>&);

std::string describe_openblas() {
  std::string text = std::string(openblas_get_config()) + ", kernel " + openblas_get_corename();
  if (!better_kernel().empty()) text += ". **Not its best kernel here: unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE.**";
  return text;
}

std::map<std::string, std::string> openblas_environment() {
  // Idle workers spin for 2^22 cycles: long enough for the next call, and over before the next contender starts.
  std::map<std::string, std::string> variables{{"OPENBLAS_NUM_THREADS", "1"}, {"OPENBLAS_THREAD_TIMEOUT", "22"}};
  if (!better_kernel().empty()) variables["OPENBLAS_CORETYPE"] = better_kernel();
  return variables;
}

void with_openblas_threads(int threads, const std::function<void()>& body) {
  openblas_set_num_threads(threads);
  body();
  openblas_set_num_threads(1);
}

}  // namespace sheaf::bench
