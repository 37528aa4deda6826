#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory_resource>
#include <variant>
#include <vector>

#include "grid.hpp"
#include "memory.hpp"

namespace sheaf::emulation {

/// A point in a stream: the end of its first `commands`.
struct Position {
  cudaStream_t stream = nullptr;
  std::uint64_t commands = 0;
};

struct alignas(64) Line {
  std::byte bytes[64];
};
using Payload = std::pmr::vector<Line>;

namespace command {

struct Copy {
  std::byte* to;
  const std::byte* from;
  std::size_t width;
  std::size_t rows = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
};
struct StagedCopy {
  std::byte* to;
  std::size_t size;
  Payload bytes;
};
struct Fill {
  Bytes bytes;
  std::uint8_t value;
};
struct Launch {
  Grid grid;
  Payload parameters;
};
struct CallHost {
  cudaHostFn_t function;
  void* data;
};
struct Wait {
  Position position;
};
struct Allocate {
  Allocation* allocation;
};
struct Free {
  Allocation* allocation;
};
struct Crash {};

}  // namespace command

using Command = std::variant<command::Copy, command::StagedCopy, command::Fill, command::Launch, command::CallHost,
                             command::Wait, command::Allocate, command::Free, command::Crash>;

struct Stream {
  cudaStream_t handle;
  int device;
  bool blocking;  ///< it takes turns with the device's legacy stream
  std::pmr::list<Command> queue;
  std::uint64_t done = 0;

  [[nodiscard]] Position end() const { return {handle, done + queue.size()}; }
};

/// Streams hold their work back until something waits for it, and then run no more than they must.
class Streams {
 public:
  Streams(const Machine& machine, Counters& counters, Memory& memory);

  [[nodiscard]] Stream& create(int device, bool blocking);
  /// Null for a stale handle. The handles of default streams mean those of `device`.
  [[nodiscard]] Stream* find(cudaStream_t handle, int device);
  void destroy(Stream& stream);

  /// Commands take nothing from malloc, so that tests can count the plugin's own allocations.
  [[nodiscard]] Payload payload(std::size_t bytes) {
    return Payload((bytes + sizeof(Line) - 1) / sizeof(Line), &store_);
  }
  void issue(Stream& stream, Command command);
  /// The end of the stream, behind all that its next command would wait for.
  [[nodiscard]] Position mark(Stream& stream);

  void finish(Position position);
  void finish_device(int device);
  void finish_all();
  /// Whether the position has been reached. It is in the end, for a caller who keeps asking.
  [[nodiscard]] bool poll(Position position);

  /// The sticky error. While there is one, queued work is dropped.
  [[nodiscard]] cudaError_t error() const { return error_; }
  void set_error(cudaError_t error) { error_ = error; }

  /// The function may not call the runtime.
  static void call_host(const command::CallHost& call);
  [[nodiscard]] static bool in_host_function();

 private:
  [[nodiscard]] bool reached(Position position) const;
  void advance(Position position);
  void order_with_legacy_stream(Stream& stream);
  void wait_for(Stream& stream, const Stream& other);

  void run(const command::Copy& copy, int device);
  void run(const command::StagedCopy& copy, int device);
  void run(const command::Fill& fill, int device);
  void run(const command::Launch& launch, int device);
  void run(const command::CallHost& call, int device);

  const Machine& machine_;
  Counters& counters_;
  Memory& memory_;
  std::pmr::unsynchronized_pool_resource store_;
  std::map<cudaStream_t, Stream> streams_;
  std::map<int, Stream*> legacy_streams_;
  std::map<int, Stream*> per_thread_streams_;
  cudaError_t error_ = cudaSuccess;
  int idle_polls_ = 0;
};

}  // namespace sheaf::emulation
