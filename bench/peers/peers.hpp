// Loops over the libraries that Sheaf is compared with. A library offers every form that might be its fastest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "half_step.hpp"
#include "peers/loop.hpp"
#include "work.hpp"

namespace sheaf::bench {

/// Makes a Loop's `run` from `step(item, a, b, c)`, which is inlined into it.
template <class T, class Step>
auto loop_over(const Work<T>& work, Step step) {
  return [items = work.items, a = work.a.data(), b = work.b.data(), c = work.c.data(), step](std::size_t first,
                                                                                             std::size_t last) {
    for (const Item& item : std::span(items).subspan(first, last - first))
      step(item, a + item.a, b + item.b, c + item.c);
  };
}

/// The routine for T.
template <class T, class Single, class Double>
constexpr auto pick(Single* for_float, Double* for_double) {
  if constexpr (std::is_same_v<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

/// When libxsmm finds an item's kernel. It generates each kernel once, outside the timing, either way.
enum class Dispatch : std::uint8_t { ahead, per_item };

/// This and `eigen_loops` also take complex gemms, in the default style.
template <class T>
[[nodiscard]] Loops openblas_loops(const Work<T>& work);

/// Empty for work that libxsmm has no kernels for: large items, or a transposed left operand in column-major terms.
template <class T>
[[nodiscard]] Loops xsmm_loops(const Work<T>& work, Dispatch dispatch);

template <class T>
[[nodiscard]] Loops eigen_loops(const Work<T>& work);

template <class T>
[[nodiscard]] Loops peer_loops(const Work<T>& work, Dispatch dispatch = Dispatch::ahead) {
  Loops loops = openblas_loops(work);
  for (Loop& loop : xsmm_loops(work, dispatch)) loops.push_back(std::move(loop));
  for (Loop& loop : eigen_loops(work)) loops.push_back(std::move(loop));
  return loops;
}

enum class Factorisation : std::uint8_t { cholesky, lu };

/// The largest side of a system.
inline constexpr int max_system_side = 1024;

/// These factor each item's symmetric `a` in place, and replace its one column `c` with the x of `a x = c`.
template <class T>
[[nodiscard]] Loops lapack_solver_loops(const Work<T>& work, Factorisation factorisation);
template <class T>
[[nodiscard]] Loops eigen_solver_loops(const Work<T>& work, Factorisation factorisation);

/// These gather each user's rows into a workspace, and call syrk, gemv, potrf and a solve. They borrow the step.
[[nodiscard]] Loops half_step_loops(const HalfStep& step);

/// The version and the kernels in use, in one line.
[[nodiscard]] std::string describe_openblas();
[[nodiscard]] std::string describe_xsmm();
[[nodiscard]] std::string describe_eigen();

/// The variables that put OpenBLAS at its best. It reads them only when it is loaded.
[[nodiscard]] std::map<std::string, std::string> openblas_environment();

/// Lets OpenBLAS use its own threads, which are otherwise off, while `body` runs.
void with_openblas_threads(int threads, const std::function<void()>& body);

/// Keeps one core's widest FMA units busy for a fraction of a millisecond, and touches no memory.
void fma_loop();

}  // namespace sheaf::bench
