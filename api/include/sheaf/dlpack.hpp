// Exchanging arrays with other libraries through DLPack, without a copy.
//
// sheaf.hpp leaves this header out, as it needs DLPack's own: version 0.6 or later, and 1.0 for versioned tensors.
#pragma once

#include <dlpack/dlpack.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/array.hpp"
#include "sheaf/backend.hpp"
#include "sheaf/error.hpp"
#include "sheaf/shape_helper.hpp"

namespace sheaf {

/// Options for from_dlpack.
struct ImportOptions {
  /// Makes the array a constant that can never be made writable. A DLManagedTensor cannot say that it is read-only, so
  /// set this for one from a library whose arrays are immutable, such as JAX.
  bool read_only = false;
};

namespace detail::dlpack {

struct TypeCode {
  DataType type;
  std::uint8_t code;
};

/// The last three have no names in older headers.
inline constexpr std::array<TypeCode, 17> type_codes{{{DataType::i8, kDLInt},
                                                      {DataType::i16, kDLInt},
                                                      {DataType::i32, kDLInt},
                                                      {DataType::i64, kDLInt},
                                                      {DataType::u8, kDLUInt},
                                                      {DataType::u16, kDLUInt},
                                                      {DataType::u32, kDLUInt},
                                                      {DataType::u64, kDLUInt},
                                                      {DataType::f16, kDLFloat},
                                                      {DataType::f32, kDLFloat},
                                                      {DataType::f64, kDLFloat},
                                                      {DataType::bf16, kDLBfloat},
                                                      {DataType::complex64, kDLComplex},
                                                      {DataType::complex128, kDLComplex},
                                                      {DataType::boolean, 6},
                                                      {DataType::f8_e4m3fn, 10},
                                                      {DataType::f8_e5m2, 12}}};

[[noreturn]] inline void refuse_import(ErrorCode code, const std::string& cause) {
  throw Error(code, "cannot import the DLPack tensor: " + cause);
}

inline DLDataType dtype_of(DataType type) {
  const auto* entry = std::ranges::find(type_codes, type, &TypeCode::type);
  return {.code = entry->code, .bits = static_cast<std::uint8_t>(8 * size_of(type)), .lanes = 1};
}

inline DataType type_of(DLDataType dtype) {
  for (const TypeCode& entry : type_codes) {
    if (entry.code == dtype.code && 8 * size_of(entry.type) == dtype.bits && dtype.lanes == 1) return entry.type;
  }
  refuse_import(ErrorCode::unsupported, "Sheaf has no type with code " + std::to_string(dtype.code) + ", bits " +
                                            std::to_string(dtype.bits) + " and lanes " + std::to_string(dtype.lanes) +
                                            "; convert it first");
}

/// 0 if the backend lacks the property.
inline int number_property(const Backend& backend, std::string_view key) {
  const std::string text = backend.property(key);
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

inline DLDevice device_of(const Backend& backend) {
  if (const int type = number_property(backend, "dlpack_device_type"); type != 0) {
    return {.device_type = static_cast<DLDeviceType>(type), .device_id = number_property(backend, "dlpack_device_id")};
  }
  if (backend.host_addressable()) return {.device_type = kDLCPU, .device_id = 0};
  throw Error(ErrorCode::unsupported,
              "backend " + backend.name() + " has no DLPack device; copy the elements through the host instead");
}

inline void check_device(const Backend& backend, DLDevice device) {
  const DLDeviceType type = device.device_type;
  const bool host_memory = type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost || type == kDLCUDAManaged;
  if (host_memory && backend.host_addressable()) return;
  const DLDevice own = device_of(backend);
  if (type == own.device_type && device.device_id == own.device_id) return;
  // PyTorch labels pinned memory kDLCPU, so only `adopt`, which asks the driver, can tell whether the card reaches it.
  if (own.device_type == kDLCUDA && host_memory && type != kDLROCMHost) return;
  const auto text = [](DLDevice named) {
    return "device " + std::to_string(named.device_id) + " of type " + std::to_string(named.device_type);
  };
  refuse_import(ErrorCode::unsupported, "it is on " + text(device) + ", and backend " + backend.name() + " is on " +
                                            text(own) + "; move it there first");
}

inline ShapeInfo shape_of(const Backend& backend, const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    refuse_import(ErrorCode::out_of_range,
                  "its rank is " + std::to_string(tensor.ndim) + ", and must be from 0 to " + std::to_string(max_rank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) refuse_import(ErrorCode::invalid_argument, "its shape is null");
  ShapeDescriptor shape{.type = type_of(tensor.dtype), .extents = {tensor.shape, tensor.shape + tensor.ndim}};
  if (tensor.strides != nullptr) shape.strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  return backend.shapes().get(shape);
}

template <class Managed>
Array import_tensor(const Backend& backend, Managed* managed, bool writable) {
  const DLTensor& tensor = managed->dl_tensor;
  check_device(backend, tensor.device);
  const ShapeInfo shape = shape_of(backend, tensor);
  if (tensor.data == nullptr && !shape.is_empty()) refuse_import(ErrorCode::invalid_argument, "its data is null");

  // It gets the tensor last, when nothing can be refused any more.
  const auto release = [](Managed* taken) {
    if (taken->deleter != nullptr) taken->deleter(taken);
  };
  const auto owner = std::make_shared<std::unique_ptr<Managed, decltype(release)>>();
  Array array = adopt_array(shape, reinterpret_cast<std::uint64_t>(tensor.data) + tensor.byte_offset, writable, owner);
  owner->reset(managed);
  return array;
}

/// What an exported tensor's `manager_ctx` points to.
template <class Managed>
struct Exported {
  Loan memory;
  std::vector<std::int64_t> extents;  // copies, since DLPack's pointers to them are not const
  std::vector<std::int64_t> strides;
  Managed managed{};
};

template <class Managed>
Exported<Managed>* export_tensor(const Array& array, bool may_be_constant) {
  const ShapeInfo& shape = array.shape();
  const DLDevice device = device_of(shape.backend());

  auto exported = std::make_unique<Exported<Managed>>();
  exported->memory = lend_array(array, may_be_constant);
  exported->extents.assign(shape.extents().begin(), shape.extents().end());
  exported->strides.assign(shape.strides().begin(), shape.strides().end());
  if (shape.is_empty() && shape.rank() == 0) {  // which DLPack would take for a scalar
    exported->extents = {0};
    exported->strides = {1};
  }

  // Some consumers ignore `byte_offset`, so `data` is the first element itself.
  Managed& managed = exported->managed;
  managed.dl_tensor = {.data = shape.is_empty() ? nullptr : reinterpret_cast<void*>(exported->memory.first),
                       .device = device,
                       .ndim = static_cast<int>(exported->extents.size()),
                       .dtype = dtype_of(shape.type()),
                       .shape = exported->extents.data(),
                       .strides = exported->strides.data(),
                       .byte_offset = 0};
  managed.deleter = [](Managed* self) { delete static_cast<Exported<Managed>*>(self->manager_ctx); };
  managed.manager_ctx = exported.get();
  return exported.release();
}

inline void check_not_null(const void* tensor) {
  if (tensor == nullptr) refuse_import(ErrorCode::invalid_argument, "the pointer to it is null");
}

}  // namespace detail::dlpack

/// An array that is the tensor's own memory, with its strides, which may be zero or negative. The producer must have
/// finished writing it.
///
/// The array takes the tensor: its deleter runs once, on the thread that drops the last buffer, view, batch or plan to
/// use it. If this throws, the tensor is untouched and still the caller's. It throws for a device that is not the
/// backend's, a type that Sheaf lacks, and data that is not aligned for its type.
[[nodiscard]] inline Array from_dlpack(const Backend& backend, DLManagedTensor* tensor,
                                       const ImportOptions& options = {}) {
  detail::dlpack::check_not_null(tensor);
  return detail::dlpack::import_tensor(backend, tensor, !options.read_only);
}

/// Waits for submitted work, and returns a tensor that shares the array's memory. It keeps that memory alive until its
/// deleter is called, which any thread may do. Later work is the caller's to synchronise. Like a read, it throws the
/// unseen failures of runs that wrote the buffer.
///
/// A cached constant, which others share, is exported as a copy. Any other constant is refused, as this kind of tensor
/// cannot be marked read-only, and so is a mapped buffer.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Array& array) {
  return &detail::dlpack::export_tensor<DLManagedTensor>(array, /*may_be_constant=*/false)->managed;
}

#if defined(DLPACK_MAJOR_VERSION) && DLPACK_MAJOR_VERSION == 1

/// The same for a versioned tensor. A read-only one gives a constant, and another major version is refused.
[[nodiscard]] inline Array from_dlpack(const Backend& backend, DLManagedTensorVersioned* tensor,
                                       const ImportOptions& options = {}) {
  detail::dlpack::check_not_null(tensor);
  if (tensor->version.major != DLPACK_MAJOR_VERSION) {
    detail::dlpack::refuse_import(
        ErrorCode::unsupported,
        "its major version is " + std::to_string(tensor->version.major) + "; ask its producer for version 1");
  }
  const bool read_only = options.read_only || (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  return detail::dlpack::import_tensor(backend, tensor, !read_only);
}

/// Like `to_dlpack`, but any constant gives a read-only tensor. PyTorch ignores that flag.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack_versioned(const Array& array) {
  auto* exported = detail::dlpack::export_tensor<DLManagedTensorVersioned>(array, /*may_be_constant=*/true);
  DLManagedTensorVersioned& tensor = exported->managed;
  tensor.version = {.major = DLPACK_MAJOR_VERSION, .minor = DLPACK_MINOR_VERSION};
  if (array.buffer().is_constant()) tensor.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
  if (exported->memory.copied) tensor.flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return &tensor;
}

#endif

}  // namespace sheaf
