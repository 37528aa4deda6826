// The work of a gemm case: matrices on the device, and the results that a plain loop gives on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cublas.hpp"
#include "sheaf/backend.hpp"
#include "values.hpp"

namespace sheaf::bench::cuda {

/// Packed row-major matrices, one after another.
struct Products {
  Products(Backend on, const Recipe& made_from);

  [[nodiscard]] Shape shape(int item) const { return {m[item], n[item], k[item]}; }

  /// What a Sheaf program builds.
  [[nodiscard]] Batch batch() const;

  /// The elements of all three matrices of all products.
  [[nodiscard]] std::int64_t elements() const;

  Backend backend;
  Recipe recipe;
  std::vector<int> m, n, k;
  std::vector<std::int64_t> a_offsets, b_offsets, c_offsets;
  DataBuffer a, b, c;
  Results expected;  ///< All of c, which is `unwritten` between its matrices.
};

/// The products, sorted by shape.
struct ShapeOrder {
  std::vector<Bucket> buckets;  ///< The deepest products come first, so that a launch ends with short ones.
  std::vector<int> places;      ///< Where each product is in the sorted list.
};

/// A counting sort. Each side is first rounded up to a multiple of `unit`.
[[nodiscard]] ShapeOrder sort_by_shape(const Products& products, int unit = 1);

}  // namespace sheaf::bench::cuda
