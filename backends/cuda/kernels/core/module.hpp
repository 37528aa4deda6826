// What host code needs to know of the device code. Each file of kernels/modules/ is compiled alone, into a module.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/core/members.hpp"
#include "kernels/core/program.hpp"
#include "sheaf/plugin/aggregate_executor.hpp"

namespace sheaf::cuda {

inline constexpr std::size_t constant_space_bytes = 65536;

class Recorder;

/// Records one item, or nothing if the item has no effect.
using Encoder = void (*)(const plugin::Item& item, Recorder& recorder);

/// An op that the backend runs.
struct KernelOp {
  sheaf_op listed;
  Encoder encode;
};

/// A `__global__` function, whose argument is a Launch.
struct KernelFunction {
  const void* address;
  /// Loads it on the current device, so that no launch has to. Fails if there is no code for the card.
  cudaError_t (*load)();
};

/// Runs records of these families. It needs the registers of the hungriest.
struct Variant {
  KernelFunction function;
  Families families;
  int blocks;  ///< That a multiprocessor must be able to hold. A thread then has at most 512 / blocks registers.
};

/// Runs the members of groups, straight from their columns.
struct MemberVariant {
  KernelFunction function;
  DataType type;
  bool (*takes)(std::uint32_t op);
  /// The table's columns are the host's.
  MemberNeeds (*needs_of)(const GroupTable& group, std::uint32_t member);
};

struct Module {
  /// Its own `__constant__` array, which is aligned to 16 bytes. Null if its kernels read no Uniform.
  const void* constant_space;
  std::vector<KernelOp> ops;
  std::vector<Variant> variants;
  std::vector<MemberVariant> member_variants{};
};

}  // namespace sheaf::cuda
