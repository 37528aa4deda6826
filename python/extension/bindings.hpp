// What the parts of the extension share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gil.hpp"
#include "sheaf/sheaf.hpp"

namespace sheaf::python {

namespace nb = nanobind;

/// The operand of an op: a set, or its one member for all items.
struct Set : Held<Matrices> {
  explicit Set(Matrices members, bool lone = false) noexcept : Held(std::move(members)), is_lone(lone) {}

  bool is_lone;
};

/// A NumPy array that a call only reads.
template <class T>
using Column = nb::ndarray<nb::numpy, const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const Column<T>& column) {
  return {column.data(), column.size()};
}

/// A NumPy array that owns these values.
template <class T>
nb::ndarray<nb::numpy, T, nb::ndim<1>> to_numpy(std::vector<T> values) {
  values.reserve(1);  // NumPy takes a null pointer for a request to allocate
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(kept.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>& owned = *kept.release();
  return {owned.data(), {owned.size()}, owner};
}

void bind_backends(nb::module_& module);
void bind_buffers(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_runs(nb::module_& module);
void bind_sparse(nb::module_& module);

}  // namespace sheaf::python
