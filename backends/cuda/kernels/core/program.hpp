// A compiled plan as it lies in device memory: what the host writes and the kernel reads.
//
// An item becomes one or more steps, and each step a record. Consecutive records form a task, which a team of threads
// runs in order. A launch is a table that gives each of its warps some tasks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sheaf/plugin/error_code.hpp"

namespace sheaf::cuda {

inline constexpr int warp_threads = 32;
inline constexpr int block_threads = 128;
inline constexpr int block_warps = block_threads / warp_threads;

/// Keeps a block under the 48 KB of shared memory that every card grants.
inline constexpr int max_shared_bytes_per_thread = 368;
inline constexpr int max_shared_bytes = block_threads * max_shared_bytes_per_thread;

inline constexpr int max_parts = 16384;

/// Records and arrays start at multiples of this, and their offsets count it.
inline constexpr std::size_t record_unit = 16;

/// Kernels with like needs for registers.
enum class Family : std::uint8_t {
  vectors,
  casts,
  small_gemms_f32,
  small_gemms_f64,
  large_gemms,
  small_solvers,
  large_solvers,
  embeddings,
  training,
  // Each of the rest has a kernel to itself.
  decompositions,
  complex_decompositions,
  complex_algebra,
  half_gemms,
  grams
};

/// Bit f stands for the family f.
using Families = std::uint16_t;

template <class... Each>
constexpr Families families_of(Each... each) {
  return ((1U << static_cast<unsigned>(each)) | ...);
}

/// One kernel with every family would take long to compile, and leave too few registers. So a chain is cut where it
/// enters or leaves one of these.
constexpr bool runs_apart(Families families) { return families >= families_of(Family::decompositions); }

constexpr bool can_share_kernel(Families one, Families other) { return one == other || !runs_apart(one | other); }

// ---- What a record can refer to. The Recorder makes these, and the Step resolves them. ----

/// Values that were copied into the plan.
template <class T>
struct Stored {
  std::uint32_t offset;
  std::uint32_t count;
};

/// Memory that is an item's own while it runs. It starts with no values.
template <class T>
struct Scratch {
  std::uint64_t offset;
};

/// Counts the parts of a step that have finished.
struct Counters {
  std::uint32_t offset;
};

/// Memory that all threads of a team read alike, such as a coefficient.
template <class T>
struct Uniform {
  std::uint64_t place;  ///< An address, or an offset into constant space plus one. So T must have an even alignment.
};

enum class RealSource : std::uint8_t { number, f32, f64 };

/// A coefficient of an item in the type T.
template <class T>
struct Real {
  std::uint64_t bits;  ///< Those of a T, or the place of a Uniform.
  RealSource source;
};

struct FailureSlot {
  std::uint32_t index;
};

struct LoggedFailure {
  ErrorCode code;  ///< Zero in a slot whose item has not failed.
  std::int64_t detail = 0;
};

/// Where one run notes its failures. It lies in pinned host memory, and starts as zeros.
struct FailureLog {
  int* any_failed;
  LoggedFailure* slots;
};

// ---- The tables ----

struct alignas(8) StepHeader {
  std::uint16_t kernel;  ///< Its family, and its place in that.
  std::uint16_t parts;
  std::uint8_t units;      ///< From this record to the next.
  std::uint8_t threads;    ///< Of the team that runs a part.
  std::uint8_t log2_span;  ///< The threads that this team takes up, which are more if it needs their shared memory.
};

template <class Kernel>
struct alignas(record_unit) Record {
  StepHeader header;
  Kernel kernel;
};

/// A range of records.
struct alignas(8) Task {
  std::uint32_t begin;
  std::uint32_t end;
};

/// What one warp does. The four warps of a team that is a whole block have the same.
struct alignas(8) Assignment {
  static constexpr std::uint16_t all_parts = 0xFFFF;

  std::uint32_t task;
  /// With `all_parts`, team t runs the whole of the task `task + t`. Otherwise it runs the part `part + t` of `task`.
  /// In a launch of members, the tasks are its chains.
  std::uint16_t part;
  std::uint8_t teams;
  std::uint8_t log2_threads;
};

struct GroupTable;

/// What a launch of members runs.
struct BundleTables {
  Stored<GroupTable> groups;
  Stored<std::uint32_t> chains;  ///< Their numbers, with like ones side by side.
};

/// The kernel's argument.
struct Launch {
  const Assignment* assignments;  ///< Four for each block.
  const Task* tasks;
  const std::byte* records;
  std::byte* stored;
  std::byte* scratch;
  FailureLog log;
  const FailureLog* current_log;  ///< In place of `log` in a graph, whose arguments are the same in each run.
  BundleTables bundle;
  std::uint32_t blocks;
  std::uint32_t shared_bytes_per_thread;
};

}  // namespace sheaf::cuda
