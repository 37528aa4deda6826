// libxsmm generates a column-major gemm kernel for each shape. It has no dot or axpy, so those run as thin gemms.
#include <fmt/format.h>
#include <libxsmm.h>

#include <algorithm>
#include <stdexcept>
#include <type_traits>

#include "peers/peers.hpp"

namespace sheaf::bench {
namespace {

constexpr const char* xsmm_name = "libxsmm";

template <class T>
using Kernel = void (*)(const T* a, const T* b, T* c, ...);

template <class T>
Kernel<T> find_kernel(const Style& style, const Item& item, int prefetch) {
  const T alpha = 1;
  const T beta = style.accumulate ? 1 : 0;
  const int flags = style.b == Layout::row_major ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
  Kernel<T> kernel = nullptr;
  if constexpr (std::is_same_v<T, float>) {
    kernel = libxsmm_smmdispatch(item.m, item.n, item.k, nullptr, nullptr, nullptr, &alpha, &beta, &flags, &prefetch);
  } else {
    kernel = libxsmm_dmmdispatch(item.m, item.n, item.k, nullptr, nullptr, nullptr, &alpha, &beta, &flags, &prefetch);
  }
  if (kernel == nullptr) {
    throw std::runtime_error(fmt::format("libxsmm generated no kernel for {} x {} x {} on target {}", item.m, item.n,
                                         item.k, libxsmm_get_target_arch()));
  }
  return kernel;
}

template <class T>
struct Call {
  Kernel<T> kernel;
  const T* a;
  const T* b;
  T* c;
};

template <class T>
std::vector<Call<T>> make_calls(const Work<T>& work, int prefetch) {
  std::vector<Call<T>> calls;
  calls.reserve(work.items.size() + 1);
  for (const Item& item : work.items) {
    calls.push_back({find_kernel<T>(work.style, item, prefetch), &work.a[item.a], &work.b[item.b], &work.c[item.c]});
  }
  calls.push_back(calls.back());  // for the last item to prefetch
  return calls;
}

template <class T>
Loop plain_loop(const Work<T>& work) {
  return {xsmm_name, "plain",
          [calls = make_calls(work, LIBXSMM_GEMM_PREFETCH_NONE)](std::size_t first, std::size_t last) {
            for (const Call<T>& call : std::span(calls).subspan(first, last - first))
              call.kernel(call.a, call.b, call.c);
          }};
}

/// Its kernels fetch the next item's operands as they work.
template <class T>
Loop prefetching_loop(const Work<T>& work) {
  return {xsmm_name, "prefetch",
          [calls = make_calls(work, LIBXSMM_GEMM_PREFETCH_AL2BL2_VIA_C)](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
              const Call<T>& call = calls[i];
              const Call<T>& next = calls[i + 1];
              call.kernel(call.a, call.b, call.c, next.a, next.b, next.c);
            }
          }};
}

/// One call for each run of products that add into one output and have one k. The output then stays in registers.
/// The kernels take offsets: with AVX2, those of libxsmm 1.17 that take addresses leave the addresses changed.
template <class T>
class Reductions {
 public:
  explicit Reductions(const Work<T>& work) : a_start_(&work.a[0]), b_start_(&work.b[0]) {
    const Item* last = nullptr;
    for (const Item& item : work.items) {
      first_calls_.push_back(calls_.size());
      if (last == nullptr || last->c != item.c || last->k != item.k) {
        calls_.push_back({kernel_for(work.style, item), a_.size(), 0, &work.c[item.c]});
      }
      ++calls_.back().count;
      a_.push_back(item.a * sizeof(T));
      b_.push_back(item.b * sizeof(T));
      last = &item;
    }
    first_calls_.push_back(calls_.size());
  }

  /// The range starts and ends where the output changes.
  void operator()(std::size_t first, std::size_t last) {
    for (std::size_t i = first_calls_[first]; i < first_calls_[last]; ++i) {
      const Reduction& call = calls_[i];
      call.kernel(a_start_, b_start_, call.c, &call.count, &a_[call.first], &b_[call.first]);
    }
  }

 private:
  using Number = unsigned long long;
  using ReducingKernel = void (*)(const T* a, const T* b, T* c, const Number* count, const Number* a_offsets,
                                  const Number* b_offsets, ...);

  struct Reduction {
    ReducingKernel kernel;
    std::size_t first;
    Number count;
    T* c;
  };

  static ReducingKernel kernel_for(const Style& style, const Item& item) {
    const T one = 1;
    const int flags = style.b == Layout::row_major ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
    const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    const ReducingKernel kernel = pick<T>(libxsmm_smmdispatch_reducebatch_offs, libxsmm_dmmdispatch_reducebatch_offs)(
        item.m, item.n, item.k, nullptr, nullptr, nullptr, &one, &one, &flags, &prefetch);
    if (kernel == nullptr) throw std::runtime_error("libxsmm generated no batch-reduce kernel");
    return kernel;
  }

  std::vector<Reduction> calls_;
  std::vector<std::size_t> first_calls_;  // by item
  const T* a_start_;
  const T* b_start_;
  std::vector<Number> a_;  // in bytes
  std::vector<Number> b_;
};

template <class T>
Loop dispatching_loop(const Work<T>& work) {
  const auto step = [style = work.style](const Item& item, const T* a, const T* b, T* c) {
    find_kernel<T>(style, item, LIBXSMM_GEMM_PREFETCH_NONE)(a, b, c);
  };
  return {xsmm_name, "lookup", loop_over(work, step)};
}

bool is_large(const Item& item) { return std::int64_t{item.m} * item.n * item.k > LIBXSMM_CONFIG_MAX_MNK; }

}  // namespace

template <class T>
Loops xsmm_loops(const Work<T>& work, Dispatch dispatch) {
  const Work<T> columns = with_c_layout(work, Layout::column_major);
  if (columns.style.a != Layout::column_major || std::any_of(work.items.begin(), work.items.end(), is_large)) return {};
  if (dispatch == Dispatch::per_item) return {dispatching_loop(columns)};
  Loops loops{plain_loop(columns), prefetching_loop(columns)};
  const bool has_sums = std::ranges::adjacent_find(work.items, {}, &Item::c) != work.items.end();
  if (work.style.accumulate && has_sums) loops.push_back({xsmm_name, "batch-reduce", Reductions<T>(columns)});
  return loops;
}

template Loops xsmm_loops(const Work<float>&, Dispatch);
template Loops xsmm_loops(const Work<double>&, Dispatch);

std::string describe_xsmm() {
  libxsmm_init();
  return fmt::format("libxsmm {}, kernels generated for {}", LIBXSMM_VERSION, libxsmm_get_target_arch());
}

}  // namespace sheaf::bench
