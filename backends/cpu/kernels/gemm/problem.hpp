// A gemm as the kernels see it.
#pragma once

#include <cstdint>

#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::cpu {

/// `c = alpha * a * b + beta * c`, where c has elements.
template <class T>
struct GemmProblem {
  plugin::HostMatrix<const T> a;
  plugin::HostMatrix<const T> b;
  plugin::HostMatrix<T> c;
  T alpha;
  T beta;

  [[nodiscard]] std::int64_t m() const { return c.rows; }
  [[nodiscard]] std::int64_t n() const { return c.cols; }
  [[nodiscard]] std::int64_t k() const { return a.cols; }

  /// The same result, computed as its transpose.
  [[nodiscard]] GemmProblem transposed() const { return {b.transposed(), a.transposed(), c.transposed(), alpha, beta}; }

  /// The part that gives one block of c.
  [[nodiscard]] GemmProblem block(std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) const {
    return {a.block(row, 0, rows, k()), b.block(0, col, k(), cols), c.block(row, col, rows, cols), alpha, beta};
  }

  /// The part that adds `depth` of the k products, from `first` on. Only the first such part scales c.
  [[nodiscard]] GemmProblem slice(std::int64_t first, std::int64_t depth) const {
    return {a.block(0, first, m(), depth), b.block(first, 0, depth, n()), c, alpha, first == 0 ? beta : T{1}};
  }

  /// What is left when k or alpha is 0. It only scales c, and reads nothing through a and b.
  [[nodiscard]] GemmProblem without_product() const {
    return {{c.data, m(), 0, 0, 0}, {c.data, 0, n(), 0, c.col_stride}, c, 1, beta};
  }
};

/// One product `a * b` of a GemmGroup.
template <class T>
struct GemmTerm {
  T* c;  ///< Null if the product adds into the output of the term before it.
  const T* a;
  const T* b;
  std::uint64_t k : 8;  // the two share a word, so that a term takes half a cache line
  std::int64_t a_row_stride : 56;

  static GemmTerm of(const GemmProblem<T>& gemm) {
    return {gemm.c.data, gemm.a.data, gemm.b.data, static_cast<std::uint64_t>(gemm.k()), gemm.a.row_stride};
  }
};

/// What several small gemms have in common. Their b and c have packed rows.
template <class T>
struct GemmGroup {
  std::int16_t m;
  std::int16_t n;
  bool starts_from_c;  ///< The sums start as beta * c.
  /// Alpha is 1, and the terms differ only in their pointers: each has its own c, one k above 0, and a with packed
  /// rows.
  bool regular;
  std::int64_t a_col_stride;
  std::int64_t b_row_stride;
  std::int64_t c_row_stride;
  T alpha;
  T beta;

  static GemmGroup of(const GemmProblem<T>& gemm) {
    return {.m = static_cast<std::int16_t>(gemm.m()),
            .n = static_cast<std::int16_t>(gemm.n()),
            .starts_from_c = gemm.alpha == 1 && gemm.beta != 0,
            .regular = gemm.alpha == 1 && gemm.k() != 0 && gemm.a.has_packed_rows(),
            .a_col_stride = gemm.a.col_stride,
            .b_row_stride = gemm.b.row_stride,
            .c_row_stride = gemm.c.row_stride,
            .alpha = gemm.alpha,
            .beta = gemm.beta};
  }
};

/// A group of gemms and its terms.
template <class T>
struct GemmWork {
  const GemmGroup<T>& group;
  const GemmTerm<T>* begin;
  const GemmTerm<T>* end;
};

}  // namespace sheaf::cpu
