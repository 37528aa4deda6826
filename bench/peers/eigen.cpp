// Each product form costs seconds to compile, so only those that some case uses are here.
#include <Eigen/Core>
#include <algorithm>
#include <complex>
#include <stdexcept>

#include "peers/peers.hpp"

namespace sheaf::bench {
namespace {

using Eigen::ColMajor;
using Eigen::Dynamic;
using Eigen::RowMajor;

template <class T, int Order = ColMajor, int Side = Dynamic>
using In = Eigen::Map<const Eigen::Matrix<T, Side, Side, Order>>;
template <class T, int Order = ColMajor, int Side = Dynamic>
using Out = Eigen::Map<Eigen::Matrix<T, Side, Side, Order>>;
template <class T>
using VectorIn = Eigen::Map<const Eigen::VectorX<T>>;
template <class T>
using VectorOut = Eigen::Map<Eigen::VectorX<T>>;

template <class T, class Step>
Loop make_loop(const std::string& form, const Work<T>& work, Step step) {
  return {"Eigen", form, loop_over(work, step)};
}

/// Both forms of a product: `step(multiply, item, a, b, c)` gets the one to use.
template <class T, class Step>
Loops product_loops(const std::string& prefix, const Work<T>& work, Step step) {
  const auto form = [&](const char* name, auto multiply) {
    return make_loop(prefix + name, work,
                     [=](const Item& item, const T* a, const T* b, T* c) { step(multiply, item, a, b, c); });
  };
  return {form("product", [](const auto& left, const auto& right) { return left * right; }),
          form("lazy", [](const auto& left, const auto& right) { return left.lazyProduct(right); })};
}

template <class T, int AOrder, int BOrder, int Side = Dynamic>
Loops gemm_loops(const Work<T>& work) {
  return product_loops(Side == Dynamic ? "" : "fixed ", work,
                       [](auto multiply, const Item& item, auto a, auto b, T* c) {
                         Out<T, ColMajor, Side>(c, item.m, item.n).noalias() =
                             multiply(In<T, AOrder, Side>(a, item.m, item.k), In<T, BOrder, Side>(b, item.k, item.n));
                       });
}

template <class T>
Loops accumulating_loops(const Work<T>& work) {
  return product_loops("", work, [](auto multiply, const Item& item, auto a, auto b, T* c) {
    Out<T>(c, item.m, item.n).noalias() += multiply(In<T>(a, item.m, item.k), In<T>(b, item.k, item.n));
  });
}

/// Adds the fixed-size forms if every item is a cube of this side.
template <int Side, class T>
void add_fixed_loops(const Work<T>& work, Loops& loops) {
  const auto fits = [](const Item& item) { return item.m == Side && item.n == Side && item.k == Side; };
  if (!std::all_of(work.items.begin(), work.items.end(), fits)) return;
  for (Loop& loop : gemm_loops<T, ColMajor, ColMajor, Side>(work)) loops.push_back(std::move(loop));
}

/// For work whose c is column-major.
template <class T>
Loops matrix_loops(const Work<T>& work) {
  const bool a_rows = work.style.a == Layout::row_major;
  const bool b_rows = work.style.b == Layout::row_major;
  if ((a_rows && b_rows) || (work.style.accumulate && (a_rows || b_rows))) {
    throw std::logic_error("there is no Eigen loop for these layouts; add one to peers/eigen.cpp");
  }
  if (work.style.accumulate) return accumulating_loops(work);
  if (a_rows) return gemm_loops<T, RowMajor, ColMajor>(work);
  if (b_rows) return gemm_loops<T, ColMajor, RowMajor>(work);
  Loops loops = gemm_loops<T, ColMajor, ColMajor>(work);
  add_fixed_loops<4>(work, loops);
  add_fixed_loops<8>(work, loops);
  add_fixed_loops<16>(work, loops);
  add_fixed_loops<32>(work, loops);
  return loops;
}

template <class T>
Loops gemv_loops(const Work<T>& work) {
  return product_loops("", work, [](auto multiply, const Item& item, auto a, auto b, T* c) {
    if (item.n == 1) {
      VectorOut<T>(c, item.m).noalias() = multiply(In<T, RowMajor>(a, item.m, item.k), VectorIn<T>(b, item.k));
    } else {
      VectorOut<T>(c, item.n).noalias() = multiply(In<T>(b, item.n, item.k), VectorIn<T>(a, item.k));
    }
  });
}

template <class T>
Loops outer_loops(const Work<T>& work) {
  return product_loops("", work, [](auto multiply, const Item& item, auto a, auto b, T* c) {
    Out<T>(c, item.n, item.m).noalias() +=
        multiply(VectorIn<T>(b, item.n), Eigen::Map<const Eigen::RowVectorX<T>>(a, item.m));
  });
}

template <class T>
Loops real_loops(const Work<T>& work) {
  switch (work.style.kind) {
    case Kind::gemv:
      return gemv_loops(work);
    case Kind::outer:
      return outer_loops(work);
    case Kind::dot:
      return {make_loop("dot", work, [](const Item& item, const T* a, const T* b, T* c) {
        *c = VectorIn<T>(a, item.k).dot(VectorIn<T>(b, item.k));
      })};
    case Kind::axpy:
      return {make_loop("axpy", work, [](const Item& item, const T* a, const T* b, T* c) {
        VectorOut<T>(c, item.n) += *a * VectorIn<T>(b, item.n);
      })};
    default:
      return matrix_loops(with_c_layout(work, Layout::column_major));
  }
}

}  // namespace

template <class T>
Loops eigen_loops(const Work<T>& work) {
  if constexpr (std::is_floating_point_v<T>) {
    return real_loops(work);
  } else {
    return gemm_loops<T, ColMajor, ColMajor>(with_c_layout(work, Layout::column_major));
  }
}

template Loops eigen_loops(const Work<float>&);
template Loops eigen_loops(const Work<double>&);
template Loops eigen_loops(const Work<std::complex<float>>&);
template Loops eigen_loops(const Work<std::complex<double>>&);

std::string describe_eigen() {
  return "Eigen " + std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) + "." +
         std::to_string(EIGEN_MINOR_VERSION) + ", -O3 -march=native: " + Eigen::SimdInstructionSetsInUse();
}

}  // namespace sheaf::bench
