// Gram. A block of c at a time, a few of the picked rows are copied side by side, and register tiles add up their outer
// products. Only the lower triangle is summed, and it is then mirrored.
#include <algorithm>
#include <cstdint>

#include "kernels/core/arguments_record.hpp"
#include "kernels/encoders.hpp"
#include "sheaf/plugin/helpers/gemm/rules.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gemm/gram.cpp"
#include <hwy/foreach_target.h>  // compiles this file again for each instruction set

#include "kernels/core/register_tile-inl.hpp"
#include "kernels/core/strided_copy-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sheaf::cpu::HWY_NAMESPACE {
namespace {

/// The sums for the block of c that starts at (row, col), which is on or below the diagonal.
template <class T>
class GramBlock {
 public:
  static constexpr int side = 64;

  GramBlock(const plugin::GramTerms<T>& terms, std::int64_t row, std::int64_t col, int rows, int cols)
      : terms_(terms), row_(row), col_(col), rows_(rows), cols_(cols) {}

  /// Adds the first `count` terms, of which there is at least one.
  HWY_INLINE void sum(std::int64_t count) {
    HWY_ALIGN T left[depth * side];
    HWY_ALIGN T right[depth * side];
    const bool shares_copy = is_on_diagonal() && terms_.weights.rows == 0;
    for (std::int64_t first = 0; first < count; first += depth) {
      const auto steps = static_cast<int>(std::min<std::int64_t>(depth, count - first));
      for (int step = 0; step < steps; ++step) {
        if (first + step + ahead < count) prefetch_row(terms_.row(first + step + ahead));
        const std::int64_t picked = terms_.row(first + step);
        gather(picked, col_, cols_, 1, right + step * side);
        if (!shares_copy) gather(picked, row_, rows_, terms_.weight(first + step), left + step * side);
      }
      add_tiles(shares_copy ? right : left, right, steps, first == 0);
    }
  }

  /// Writes the block and its mirror image, a square of vectors at a time.
  HWY_INLINE void write(HostMatrix<T> c, T alpha, T beta) const {
    for (int i = 0; i < rows_; i += size) {
      for (int j = 0; j < (is_on_diagonal() ? i + 1 : cols_); j += size) {
        const int height = std::min(size, rows_ - i);
        const int width = std::min(size, cols_ - j);
        Vector below[size];
        Vector above[size];
        for (int k = 0; k < size; ++k) below[k] = above[k] = hn::Load(D(), sums_ + (i + k) * side + j);
        transpose<D>(above);
        if (row_ + i == col_ + j) {
          for (int k = 0; k < size; ++k) above[k] = hn::IfThenElse(hn::FirstN(D(), k), below[k], above[k]);
        } else {
          write_square(below, c.block(row_ + i, col_ + j, height, width), alpha, beta);
        }
        write_square(above, c.block(col_ + j, row_ + i, width, height), alpha, beta);
      }
    }
  }

 private:
  using D = Wide<T>;
  using Vector = hn::Vec<D>;
  static constexpr int size = lanes<T>;
  static constexpr int depth = 256 / sizeof(T);
  static constexpr int ahead = 8;
  static constexpr int tile_rows = 4;
  static constexpr int tile_cols = 2 * size;

  [[nodiscard]] bool is_on_diagonal() const { return row_ == col_; }

  HWY_INLINE void prefetch_row(std::int64_t picked) const {
    const auto start = reinterpret_cast<std::uintptr_t>(&terms_.table(picked, col_));
    for (std::size_t byte = 0; byte < cols_ * sizeof(T); byte += cache_line) prefetch(start + byte);
  }

  /// Pads with zeros to whole tiles.
  HWY_INLINE void gather(std::int64_t picked, std::int64_t col, int count, T weight, T* to) const {
    const T* from = &terms_.table(picked, col);
    int j = 0;
    for (; j + size <= count && terms_.table.col_stride == 1; j += size) {
      hn::Store(hn::Mul(hn::Set(D(), weight), hn::LoadU(D(), from + j)), D(), to + j);
    }
    for (; j < count; j = opaque(j + 1)) to[j] = weight * from[j * terms_.table.col_stride];
    for (; j % std::max(tile_rows, tile_cols) != 0; j = opaque(j + 1)) to[j] = 0;
  }

  /// On the diagonal, a tile's second vector may lie wholly above it.
  HWY_INLINE void add_tiles(const T* left, const T* right, int steps, bool starts) {
    for (int j = 0; j < cols_; j += tile_cols) {
      for (int i = is_on_diagonal() ? j / tile_rows * tile_rows : 0; i < rows_; i += tile_rows) {
        if (size == 2 * tile_rows && is_on_diagonal() && i == j) {
          add_tile<2 * tile_rows, 1>(left + i, right + j, steps, starts, sums_ + i * side + j);
          i += tile_rows;
        } else {
          add_tile<tile_rows, 2>(left + i, right + j, steps, starts, sums_ + i * side + j);
        }
      }
    }
  }

  template <int Rows, int Vectors>
  static HWY_INLINE void add_tile(const T* left, const T* right, int steps, bool starts, T* sums) {
    Vector tile[Rows][Vectors];
    for (int i = 0; i < Rows; ++i) {
      for (int j = 0; j < Vectors; ++j) tile[i][j] = starts ? hn::Zero(D()) : hn::Load(D(), sums + i * side + j * size);
    }
    for (const T* end = left + steps * side; left != end; left += side, right += side) {
      for (int i = 0; i < Rows; ++i) {
        for (int j = 0; j < Vectors; ++j)
          tile[i][j] = hn::MulAdd(hn::Set(D(), left[i]), hn::Load(D(), right + j * size), tile[i][j]);
      }
    }
    for (int i = 0; i < Rows; ++i) {
      for (int j = 0; j < Vectors; ++j) hn::Store(tile[i][j], D(), sums + i * side + j * size);
    }
  }

  static HWY_INLINE void write_square(const Vector (&sums)[size], HostMatrix<T> c, T alpha, T beta) {
    if (c.rows < size || c.cols < size || c.col_stride != 1) {
      HWY_ALIGN T values[size * size];
      for (int i = 0; i < size; ++i) hn::Store(sums[i], D(), values + i * size);
      return write_elements(values, c, alpha, beta);
    }
    for (int i = 0; i < size; ++i) {
      const Vector kept = beta == 0 ? hn::Zero(D()) : hn::Mul(hn::Set(D(), beta), hn::LoadU(D(), &c(i, 0)));
      hn::StoreU(hn::Add(hn::Mul(hn::Set(D(), alpha), sums[i]), kept), D(), &c(i, 0));
    }
  }

  static HWY_NOINLINE void write_elements(const T* sums, HostMatrix<T> c, T alpha, T beta) {
    for (int i = 0; i < c.rows; ++i) {
      for (int j = 0; j < c.cols; j = opaque(j + 1))
        plugin::finish_sum(sums[i * size + j], false, alpha, beta, c(i, j));
    }
  }

  const plugin::GramTerms<T>& terms_;
  std::int64_t row_;
  std::int64_t col_;
  int rows_;
  int cols_;
  HWY_ALIGN T sums_[side * side];
};

template <class T>
HWY_NOINLINE void compute_block(const plugin::GramTerms<T>& terms, std::int64_t row, std::int64_t col,
                                std::int64_t rows, std::int64_t cols, HostMatrix<T> c, T alpha, T beta) {
  GramBlock<T> block(terms, row, col, static_cast<int>(rows), static_cast<int>(cols));
  block.sum(terms.count());
  block.write(c, alpha, beta);
}

template <class T>
std::optional<plugin::Failure> compute_gram(const plugin::Arguments<schema::Gram>& op, const Context& context) {
  const plugin::GramTerms<T> terms(op);
  if (const auto failure = terms.failure()) return failure;
  const HostMatrix<T> c = op.c.row_stride == 1 ? op.c.as<T>().transposed() : op.c.as<T>();  // the sum is symmetric
  const T alpha = op.alpha.now<T>();
  const T beta = op.beta.now<T>();
  if (c.empty() || alpha == 0 || terms.count() == 0) {
    plugin::share_elements(plugin::Alone{}, c.rows, c.cols, [&](std::int64_t i, std::int64_t j) {
      plugin::finish_sum(T{0}, true, alpha, beta, c(i, j));
    });
    return std::nullopt;
  }
  context.threads.for_blocks(c.rows, c.cols, GramBlock<T>::side, GramBlock<T>::side,
                             [&](std::int64_t row, std::int64_t col, std::int64_t rows, std::int64_t cols) {
                               if (col <= row) compute_block(terms, row, col, rows, cols, c, alpha, beta);
                             });
  return std::nullopt;
}

void encode_gram(const plugin::Item& item, Recorder& recorder) {
  const auto op = arguments<schema::Gram>(item);
  visit_type<f32_f64>(item.type(), [&]<class T>(T) {
    ArgumentsRecord<schema::Gram>::add(item, op, compute_gram<T>, recorder);
    const auto terms = static_cast<double>(plugin::GramTerms<T>(op).count());
    recorder.add_cost(cost::of_item + terms + cost::of_multiply_add * (terms + 8) * elements_of(op.c) / lanes<T>);
  });
}

}  // namespace
}  // namespace sheaf::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sheaf::cpu {
const Registration gram_op(SHEAF_OP_GRAM, f32_f64, SHEAF_ENCODERS(encode_gram));
}  // namespace sheaf::cpu
#endif
