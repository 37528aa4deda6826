// Matrices of dense blocks, of which only some are stored, on one backend or spread over a Grid.
//
// On a grid, each block belongs to one rank. Calls are collective unless they say "local", and their results have the
// same bits on any number of ranks and threads. All ranks must give the same arguments, but for their own entries,
// blocks and buffers.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sheaf/batch.hpp"
#include "sheaf/export.hpp"
#include "sheaf/grid.hpp"
#include "sheaf/host_array.hpp"
#include "sheaf/integers.hpp"
#include "sheaf/matrices.hpp"

namespace sheaf {

namespace detail {
struct SparseState;

template <class T>
concept FloatOrComplex = std::floating_point<T> || Complex<T>;
}  // namespace detail

/// A coefficient: a real number, or a std::complex. A real matrix refuses one whose imaginary part is not 0.
class RealOrComplex {
 public:
  using value_type = double;

  // NOLINTBEGIN(google-explicit-constructor): they convert, as in `.alpha = 2`.
  constexpr RealOrComplex(double real_part = 0, double imaginary_part = 0) noexcept
      : real_(real_part), imaginary_(imaginary_part) {}
  template <detail::Complex Number>
  constexpr RealOrComplex(const Number& number) noexcept : real_(number.real()), imaginary_(number.imag()) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] constexpr double real() const noexcept { return real_; }
  [[nodiscard]] constexpr double imag() const noexcept { return imaginary_; }

  bool operator==(const RealOrComplex&) const = default;

 private:
  double real_;
  double imaginary_;
};

/// The height of each block row and the width of each block column, from 0 to 2^31 - 1. The arrays are borrowed.
struct BlockSizes {
  Integers row_blocks;
  Integers col_blocks;
};

/// Block sizes for `length` rows or columns: `sizes` again and again, with the last block cut short.
[[nodiscard]] SHEAF_API std::vector<std::int32_t> repeat_blocks(const std::vector<std::int64_t>& sizes,
                                                                std::int64_t length);

/// Elements of a matrix, on the host, as arrays of one length. Rows and columns count from 0.
struct Entries {
  std::vector<std::int64_t> rows{};
  std::vector<std::int64_t> cols{};
  std::vector<double> values{};
  std::vector<double> imaginary{};  ///< Empty for real entries.
};

/// The block row and block column of each of some blocks.
struct BlockPattern {
  std::vector<std::int32_t> rows{};
  std::vector<std::int32_t> cols{};
};

/// A block on the host, from BlockSparse::read_blocks.
struct HostBlock {
  std::int64_t block_row = 0;
  std::int64_t block_col = 0;
  std::int64_t first_row = 0;  ///< In the whole matrix.
  std::int64_t first_col = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::span<const double> values{};  ///< Row-major. A complex element is two numbers.
};

/// Where the blocks lie in a buffer that the program has.
struct BlockPlacement {
  PerMember offsets{};  ///< By default they lie one after another, in the order given.
  Layout layout = Layout::row_major;
};

/// What a product did on this rank.
struct ProductStats {
  std::uint64_t gemms = 0;
  double flops = 0;            ///< Real ones, so a complex multiply-add counts 8.
  double pattern_seconds = 0;  ///< To find which blocks the result has.
};

/// For `c = alpha * op(a) * op(b) + beta * c`. `alpha == 0` never reads a or b, and `beta == 0` never reads c. As
/// in the reference BLAS, alpha multiplies an operand, and not the sum.
struct ProductOptions {
  RealOrComplex alpha = 1;
  RealOrComplex beta = 1;  ///< Used by `multiply_into`.
  bool transpose_a = false;
  bool transpose_b = false;
  bool conjugate_a = false;  ///< With `transpose_a`, op(a) is the adjoint. It changes nothing for a real matrix.
  bool conjugate_b = false;
  /// Skips a block product if `|alpha| ‖a‖ ‖b‖ < filter / n`, where n counts the blocks of its row of op(a), and
  /// then drops the blocks of c whose norm is below `filter`. So each block of c is off by less than twice the filter,
  /// apart from rounding. The norms are Frobenius norms, and one that is NaN is below nothing.
  double filter = 0;
  bool retain_sparsity = false;   ///< For `multiply_into`: c gains no blocks.
  ProductStats* stats = nullptr;  ///< Is set, if it is given.
};

/// For `y = alpha * op(a) * x + beta * y`. `alpha == 0` never reads a or x, and `beta == 0` never reads y.
struct DenseProductOptions {
  RealOrComplex alpha = 1;
  RealOrComplex beta = 0;
  bool transpose_a = false;
  bool conjugate_a = false;
  Layout layout = Layout::row_major;  ///< Of x and y.
};

/// For `alpha * a + beta * b`. A coefficient of 0 never reads its matrix.
struct SumOptions {
  RealOrComplex alpha = 1;
  RealOrComplex beta = 1;
};

/// A reference-counted handle to a block-sparse matrix, whose values stay on the backend. It keeps its grid alive.
///
/// Copies of a handle are one matrix, and `dup` makes another. As with a pointer, a const handle can still write.
/// Threads may share a matrix that none of them changes. Its type is f32, f64, complex64 or complex128.
class SHEAF_API BlockSparse {
 public:
  /// Holds nothing; any use throws.
  BlockSparse() = default;

  // ---- Making one ----

  /// Stores no block.
  [[nodiscard]] static BlockSparse zeros(const Grid& grid, DataType type, const BlockSizes& sizes);
  [[nodiscard]] static BlockSparse identity(const Grid& grid, DataType type, const Integers& sizes);

  /// Stores each block that holds an entry, in the type of `values`. Any rank may give any entries, in any order.
  /// Duplicates add in f64, in the order of the ranks and then of the arrays.
  template <HostArray Range>
  [[nodiscard]] static BlockSparse from_entries(const Grid& grid, const BlockSizes& sizes, const Integers& rows,
                                                const Integers& cols, const Range& values) {
    return from_elements(grid, sizes, rows, cols, detail::elements_of(values));
  }
  [[nodiscard]] static BlockSparse from_entries(const Grid& grid, DataType type, const BlockSizes& sizes,
                                                const Entries& entries);

  /// Copies member i of `blocks` to block (block_rows[i], block_cols[i]). Any rank may give any blocks, in any order.
  /// Duplicates add, in the order of the ranks and then of the set.
  [[nodiscard]] static BlockSparse from_blocks(const Grid& grid, const BlockSizes& sizes, const Integers& block_rows,
                                               const Integers& block_cols, const Matrices& blocks);

  /// A matrix whose blocks lie in `values`, without a copy. They must not repeat or overlap, and each rank must give
  /// only those of which it is the `owner`. A call that adds or drops blocks may move the matrix to another buffer.
  [[nodiscard]] static BlockSparse from_pattern(const Grid& grid, const BlockSizes& sizes, const Integers& block_rows,
                                                const Integers& block_cols, const DataBuffer& values,
                                                const BlockPlacement& placement = {});

  [[nodiscard]] BlockSparse dup() const;
  /// Copies. A product can transpose and conjugate its operands without one.
  [[nodiscard]] BlockSparse transposed() const;
  [[nodiscard]] BlockSparse conjugated() const;
  [[nodiscard]] BlockSparse adjoint() const;

  // ---- Local ----

  explicit operator bool() const noexcept { return state_ != nullptr; }

  [[nodiscard]] Grid grid() const;
  [[nodiscard]] DataType type() const;
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t cols() const;
  /// The block sizes, which live as long as the matrix.
  [[nodiscard]] std::span<const std::int32_t> row_blocks() const;
  [[nodiscard]] std::span<const std::int32_t> col_blocks() const;
  /// The rank that holds this block, if it is stored. That depends only on the grid and the block sizes.
  [[nodiscard]] int owner(std::int64_t block_row, std::int64_t block_col) const;

  /// This rank's blocks themselves, by block row and then by block column. Any op applies to them. They stand for the
  /// matrix until a call adds or drops blocks.
  [[nodiscard]] Matrices blocks() const;
  /// Where those are.
  [[nodiscard]] BlockPattern pattern() const;
  /// Shows each of those to `visit`, in order. Only a few are on the host at a time.
  void read_blocks(const std::function<void(const HostBlock&)>& visit) const;
  /// Their elements that are not 0, block by block.
  [[nodiscard]] Entries entries() const;

  // ---- Copies in new buffers, which every rank gets. What is not stored is 0. ----

  /// Row-major.
  [[nodiscard]] DataBuffer block(std::int64_t block_row, std::int64_t block_col) const;
  /// Row-major.
  [[nodiscard]] DataBuffer to_dense() const;
  /// One for each block row. This, `trace` and `add_to_diagonal` need equal block sizes for rows and columns.
  [[nodiscard]] Matrices diagonal_blocks() const;

  // ---- Numbers. Each sum over the blocks is exact, and is then rounded. ----

  /// The stored blocks of all ranks.
  [[nodiscard]] std::int64_t block_count() const;
  /// The share of the elements that lie in stored blocks.
  [[nodiscard]] double filling() const;

  /// For this, `dot` and `inner`, a complex matrix needs a complex T, as in `trace<std::complex<double>>()`. Such a T
  /// serves a real matrix too.
  template <detail::FloatOrComplex T = double>
  [[nodiscard]] T trace() const {
    return rounded<T>(diagonal_sum(detail::Complex<T>));
  }
  /// The sum of `this(i, j) * other(i, j)`.
  template <detail::FloatOrComplex T = double>
  [[nodiscard]] T dot(const BlockSparse& other) const {
    return rounded<T>(product_sum(other, /*conjugates=*/false, detail::Complex<T>));
  }
  /// The sum of `conj(this(i, j)) * other(i, j)`, which is the trace of the adjoint times `other`.
  template <detail::FloatOrComplex T = double>
  [[nodiscard]] T inner(const BlockSparse& other) const {
    return rounded<T>(product_sum(other, /*conjugates=*/true, detail::Complex<T>));
  }
  [[nodiscard]] double frobenius_norm() const;
  /// The largest sum of the absolute values in a row, which bounds the eigenvalues.
  [[nodiscard]] double gershgorin_norm() const;

  // ---- In place ----

  /// It always multiplies, so a NaN stays.
  void scale(RealOrComplex alpha) const;
  /// Adds the diagonal blocks that are missing.
  void add_to_diagonal(RealOrComplex value) const;
  /// Drops the blocks whose Frobenius norm is below `threshold`.
  void filter(double threshold) const;

 private:
  friend struct detail::Access;

  static BlockSparse from_elements(const Grid& grid, const BlockSizes& sizes, const Integers& rows,
                                   const Integers& cols, detail::HostElements values);
  [[nodiscard]] RealOrComplex diagonal_sum(bool as_complex) const;
  [[nodiscard]] RealOrComplex product_sum(const BlockSparse& other, bool conjugates, bool as_complex) const;

  template <class T>
  static T rounded(RealOrComplex sum) {
    if constexpr (detail::Complex<T>) {
      using Part = typename T::value_type;
      return T(static_cast<Part>(sum.real()), static_cast<Part>(sum.imag()));
    } else {
      return static_cast<T>(sum.real());
    }
  }

  std::shared_ptr<detail::SparseState> state_;
};

// Operands must have one grid and one type, and equal block sizes where they meet.

/// `alpha * op(a) * op(b)`. Each block of the result adds its products in ascending order of the inner block index.
[[nodiscard]] SHEAF_API BlockSparse multiply(const BlockSparse& a, const BlockSparse& b,
                                             const ProductOptions& options = {});

/// `c = alpha * op(a) * op(b) + beta * c`, where c may be a or b. The result is made beside c, which stays as it was if
/// the call throws. With `retain_sparsity` c is written where it lies, so running out of memory can leave it half done.
SHEAF_API void multiply_into(const BlockSparse& c, const BlockSparse& a, const BlockSparse& b,
                             const ProductOptions& options = {});

/// `y = alpha * op(a) * x + beta * y`, for vectors or packed dense matrices, whose number of columns follows from their
/// lengths. Every rank gives all of x and y, which must not overlap.
SHEAF_API void multiply_into(const DataBuffer& y, const BlockSparse& a, const DataBuffer& x,
                             const DenseProductOptions& options = {});

/// Appends that product to a batch, so that a plan can replay it on a's present blocks. The grid must have one rank.
SHEAF_API void append_product(Batch& batch, const DataBuffer& y, const BlockSparse& a, const DataBuffer& x,
                              const DenseProductOptions& options = {});

/// `alpha * a + beta * b`, which stores the blocks of both.
[[nodiscard]] SHEAF_API BlockSparse add(const BlockSparse& a, const BlockSparse& b, const SumOptions& options = {});

}  // namespace sheaf
