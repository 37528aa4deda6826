// Arrays, to and from the capsules of DLPack's Python protocol.
#include "bindings.hpp"
#include "versioned_tensor.hpp"

namespace sheaf::python {
namespace {

using Extents = std::vector<std::int64_t>;

template <class Tensor>
constexpr bool is_versioned = std::same_as<Tensor, DLManagedTensorVersioned>;
template <class Tensor>
constexpr const char* fresh_name = is_versioned<Tensor> ? "dltensor_versioned" : "dltensor";
template <class Tensor>
constexpr const char* used_name = is_versioned<Tensor> ? "used_dltensor_versioned" : "used_dltensor";

struct CallDeleter {
  void operator()(auto* tensor) const noexcept {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

template <class Tensor>
using Owned = std::unique_ptr<Tensor, CallDeleter>;

/// The same tensor, which any thread may delete at any time. Sheaf's deleter can wait, and others take the GIL.
template <class Tensor>
Owned<Tensor> guarded(Owned<Tensor> tensor) {
  Owned<Tensor> outer(new Tensor(*tensor));
  outer->manager_ctx = tensor.release();
  outer->deleter = [](Tensor* self) {
    const WithoutGil released;
    unless_exiting([self] {
      auto* inner = static_cast<Tensor*>(self->manager_ctx);
      if (inner->deleter != nullptr) inner->deleter(inner);
    });
    delete self;
  };
  return outer;
}

template <class Tensor>
Held<Array> take(const Backend& backend, const nb::capsule& capsule, bool read_only) {
  auto* given = static_cast<Tensor*>(capsule.data(fresh_name<Tensor>));
  if constexpr (is_versioned<Tensor>) {
    if (given->version.major != DLPACK_MAJOR_VERSION) throw nb::type_error("the array's DLPack is not of version 1");
    if ((given->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0) throw nb::type_error("the array gives only copies");
  }
  PyCapsule_SetName(capsule.ptr(), used_name<Tensor>);
  Owned<Tensor> tensor = guarded(Owned<Tensor>(given));
  const WithoutGil released;
  Array array = from_dlpack(backend, tensor.get(), {.read_only = read_only});
  std::ignore = tensor.release();
  return Held(std::move(array));
}

/// A legacy capsule cannot say whether it may be written, so the caller does.
Held<Array> from_capsule(const Held<Backend>& backend, const nb::capsule& capsule, bool read_only,
                         bool legacy_is_writable) {
  if (PyCapsule_IsValid(capsule.ptr(), fresh_name<DLManagedTensorVersioned>) != 0) {
    return take<DLManagedTensorVersioned>(backend, capsule, read_only);
  }
  return take<DLManagedTensor>(backend, capsule, read_only || !legacy_is_writable);
}

template <class Tensor>
nb::capsule capsule_of(const Array& array, Tensor* (*lend)(const Array&)) {
  Owned<Tensor> tensor;
  {
    const WithoutGil released;
    tensor = guarded(Owned<Tensor>(lend(array)));
  }
  PyObject* capsule = PyCapsule_New(tensor.get(), fresh_name<Tensor>, [](PyObject* self) {
    if (PyCapsule_IsValid(self, fresh_name<Tensor>) == 0) return;  // a consumer has taken the tensor
    CallDeleter()(static_cast<Tensor*>(PyCapsule_GetPointer(self, fresh_name<Tensor>)));
  });
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = tensor.release();
  return nb::steal<nb::capsule>(capsule);
}

nb::capsule to_capsule(const Held<Array>& array, bool versioned) {
  return versioned ? capsule_of<DLManagedTensorVersioned>(array, to_dlpack_versioned)
                   : capsule_of<DLManagedTensor>(array, to_dlpack);
}

Held<Array> array_in(const Held<DataBuffer>& buffer, Extents extents, Extents strides, std::int64_t offset) {
  const ShapeDescriptor shape{.type = buffer.type(), .extents = std::move(extents), .strides = std::move(strides)};
  return Held(Array(buffer, buffer.backend().shapes().get(shape), offset));
}

Held<Array> packed_copy(const Held<Array>& array) {
  const Array packed = array.packed();
  const bool is_view = packed.buffer().same_underlying_data(array.buffer());
  return Held(is_view ? Array(packed.buffer().dup(), packed.shape(), packed.offset()) : packed);
}

Extents listed(std::span<const std::int64_t> numbers) { return {numbers.begin(), numbers.end()}; }

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::class_<Held<Array>>(module, "Array")
      .def_static("from_capsule", from_capsule)
      .def_static("in_buffer", array_in, may_wait)
      .def("to_capsule", to_capsule)
      .def("packed_copy", packed_copy, may_wait)
      .def("matrices", [](const Held<Array>& array) { return Set(array.matrices()); })
      .def_prop_ro("buffer", [](const Held<Array>& array) { return Held(array.buffer()); })
      .def_prop_ro("offset", &Array::offset)
      .def_prop_ro("shape", [](const Held<Array>& array) { return listed(array.shape().extents()); })
      .def_prop_ro("strides", [](const Held<Array>& array) { return listed(array.shape().strides()); });
}

}  // namespace sheaf::python
