// Moving a matrix with any strides between device memory and shared memory, where it lies by rows.
#pragma once

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/core/recorder.hpp"
#include "kernels/core/step.cuh"
#include "sheaf/plugin/helpers/host_device.hpp"
#include "sheaf/plugin/strided_matrix.hpp"

namespace sheaf::cuda {

/// The elements of one 16-byte access.
template <class T>
inline constexpr int pack_length = 16 / sizeof(T);

template <class T, int Length = pack_length<T>>
struct alignas(Length * sizeof(T)) Pack {
  T at[Length];
};

/// A pitch for rows of that length. Rows an odd number of packs apart start in different banks.
template <class T>
SHEAF_HOST_DEVICE int padded(int length) {
  return (divide_up(length, pack_length<T>) | 1) * pack_length<T>;
}

template <class T>
__device__ Pack<T>& pack_at(T* place) {
  return *reinterpret_cast<Pack<T>*>(place);
}

/// A matrix without its size. Index holds the offset of any of its elements.
template <class T, class Index>
struct View {
  T* data;
  Index row_stride;
  Index col_stride;

  __device__ T& operator()(Index row, Index col) const { return data[row * row_stride + col * col_stride]; }

  [[nodiscard]] __device__ View from(Index row, Index col) const {
    return {data + (row * row_stride + col * col_stride), row_stride, col_stride};
  }

  [[nodiscard]] __device__ View transposed() const { return {data, col_stride, row_stride}; }

  /// True if neighbours in memory are neighbours in a column.
  [[nodiscard]] SHEAF_HOST_DEVICE bool by_columns() const {
    const auto magnitude = [](Index stride) { return stride < 0 ? -stride : stride; };
    return row_stride != 0 && magnitude(row_stride) < magnitude(col_stride);
  }
};

template <class Index = std::int64_t, class T>
SHEAF_HOST_DEVICE View<T, Index> view_of(const plugin::StridedMatrix<T>& matrix) {
  return {matrix.data, static_cast<Index>(matrix.row_stride), static_cast<Index>(matrix.col_stride)};
}

/// The most rows or columns of a matrix in shared memory.
inline constexpr int longest_side = 128;

inline constexpr int reciprocal_bits = 23;

/// Rounded up. With a division in their place, nvcc would repeat it inside the loops that use it.
static __device__ const std::array<unsigned, longest_side + 1> reciprocals = [] {
  std::array<unsigned, longest_side + 1> all{};
  for (unsigned divisor = 1; divisor < all.size(); ++divisor) all[divisor] = (1U << reciprocal_bits) / divisor + 1;
  return all;
}();

/// Divides by 1 to `longest_side`, with a multiplication and a shift. It is exact for quotients below 511.
class SmallDivisor {
 public:
  __device__ explicit SmallDivisor(int divisor) : factor_(reciprocals[divisor]) {}

  [[nodiscard]] __device__ int divide(int dividend) const {
    return static_cast<int>(dividend * factor_ >> reciprocal_bits);
  }

 private:
  unsigned factor_;
};

/// Calls `move(in_memory, in_shared)` for the Units of a matrix, which are elements or packs. Neighbouring lanes take
/// neighbours in a row, and go on into the next row, so that none is idle. Strides count elements.
template <class Unit, int Unrolled, class Global, class Index, class T, class Move>
__device__ void move_units(Team team, int rows, int cols, View<Global, Index> memory, View<T, int> shared, Move move) {
  using GlobalUnit = std::conditional_t<std::is_const_v<Global>, const Unit, Unit>;
  using Offset = std::make_unsigned_t<Index>;  // The two terms of an offset may overflow, though their sum does not.
  constexpr unsigned length = std::is_same_v<Unit, T> ? 1 : pack_length<T>;
  const SmallDivisor width(cols);
  const Offset col_stride = memory.col_stride;
  const Offset memory_gap = memory.row_stride - cols * col_stride;
  const int shared_gap = shared.row_stride - cols * shared.col_stride;
  const int count = rows * cols;
#pragma unroll 1
  for (int at = team.rank() * length; at < count;) {
#pragma unroll
    for (int i = 0; i < Unrolled; ++i, at += team.size() * length) {
      if (at >= count) continue;
      const int row = width.divide(at);
      move(reinterpret_cast<GlobalUnit*>(global(memory.data) + static_cast<Index>(at * col_stride + row * memory_gap)),
           reinterpret_cast<Unit*>(shared.data + (at * shared.col_stride + row * shared_gap)));
    }
  }
}

/// Pairs a matrix with its place in shared memory: by packs where it is aligned to them, and else by
/// elements.
template <class Global, class Index, class T, class Move>
__device__ void transfer(Team team, int rows, int cols, View<Global, Index> memory, T* shared, int pitch, Move move) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data) / sizeof(T);
  const View<Global, Index> by_rows{memory.data, memory.row_stride, 1};  // with a constant, the loops are shorter
  if (memory.col_stride == 1 && (start | memory.row_stride | cols) % pack_length<T> == 0) {
    move_units<Pack<T>, 2>(team, rows, cols, by_rows, View<T, int>{shared, pitch, 1}, move);
  } else if (memory.col_stride == 1 || cols == 1) {
    move_units<T, 4>(team, rows, cols, by_rows, View<T, int>{shared, pitch, 1}, move);
  } else {
    const bool turn = memory.by_columns();
    move_units<T, 2>(team, turn ? cols : rows, turn ? rows : cols, turn ? memory.transposed() : memory,
                     View<T, int>{shared, turn ? 1 : pitch, turn ? pitch : 1}, move);
  }
}

/// Starts a copy to shared memory. It takes no registers, so any number can be in flight. `to` is aligned to a pack,
/// and `pitch` is a multiple of one.
template <class Global, class Index, class T>
__device__ void start_load(Team team, int rows, int cols, View<Global, Index> from, T* to, int pitch) {
  transfer(team, rows, cols, from, to, pitch,
           [](const auto* source, auto* target) { __pipeline_memcpy_async(target, source, sizeof *target); });
}

/// After this, the whole team sees what its loads have brought.
__device__ inline void finish_loads(Team team) {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  team.sync();
}

template <class T, class Index>
__device__ void store(Team team, int rows, int cols, T* from, int pitch, View<T, Index> to) {
  transfer(team, rows, cols, to, from, pitch, [](auto* target, const auto* source) { *global(target) = *source; });
}

}  // namespace sheaf::cuda
