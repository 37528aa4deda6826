// sheaf/dlpack.hpp with versioned tensors, also where the system's DLPack is older than 1.0. Only those can say that
// they are read-only.
#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>

#ifndef DLPACK_MAJOR_VERSION

#define DLPACK_MAJOR_VERSION 1
#define DLPACK_MINOR_VERSION 1
#define DLPACK_FLAG_BITMASK_READ_ONLY 1U
#define DLPACK_FLAG_BITMASK_IS_COPIED 2U

/// The layout is that of DLPack's specification.
struct DLManagedTensorVersioned {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned* self);
  std::uint64_t flags;
  DLTensor dl_tensor;
};

#endif

#include "sheaf/dlpack.hpp"
