#include "streams.hpp"

#include <cstring>
#include <type_traits>
#include <utility>

#include "fault.hpp"
#include "handle.hpp"

namespace sheaf::emulation {
namespace {

constexpr int polls_before_progress = 16;

thread_local bool calling_host = false;

class PageResource : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override { return guarded_pages(bytes).data(); }
  void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override {
    discard_pages({static_cast<std::byte*>(pages), bytes});
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

Streams::Streams(const Machine& machine, Counters& counters, Memory& memory)
    : machine_(machine),
      counters_(counters),
      memory_(memory),
      store_({.max_blocks_per_chunk = 1024, .largest_required_pool_block = 128 << 10}, new PageResource) {}

Stream& Streams::create(int device, bool blocking) {
  auto* handle = new_handle<cudaStream_t>();
  return streams_.emplace(handle, Stream{handle, device, blocking, std::pmr::list<Command>(&store_)}).first->second;
}

Stream* Streams::find(cudaStream_t handle, int device) {
  const bool per_thread = handle == cudaStreamPerThread;
  if (!handle || handle == cudaStreamLegacy || per_thread) {
    Stream*& stream = (per_thread ? per_thread_streams_ : legacy_streams_)[device];
    if (!stream) stream = &create(device, per_thread);
    return stream;
  }
  const auto found = streams_.find(handle);
  return found == streams_.end() ? nullptr : &found->second;
}

void Streams::destroy(Stream& stream) {
  finish(stream.end());
  streams_.erase(stream.end().stream);
}

void Streams::issue(Stream& stream, Command command) {
  idle_polls_ = 0;
  order_with_legacy_stream(stream);
  stream.queue.push_back(std::move(command));
  if (machine_.eager) finish(stream.end());
}

Position Streams::mark(Stream& stream) {
  order_with_legacy_stream(stream);
  return stream.end();
}

void Streams::order_with_legacy_stream(Stream& stream) {
  const auto legacy = legacy_streams_.find(stream.device);
  if (legacy == legacy_streams_.end()) return;
  if (stream.blocking) wait_for(stream, *legacy->second);
  if (&stream != legacy->second) return;
  for (const auto& [handle, other] : streams_) {
    if (other.blocking && other.device == stream.device) wait_for(stream, other);
  }
}

void Streams::wait_for(Stream& stream, const Stream& other) {
  if (!reached(other.end())) stream.queue.emplace_back(command::Wait{other.end()});
}

void Streams::finish(Position position) {
  if (reached(position)) return;
  advance(position);
  memory_.arena().close_most();
}

void Streams::finish_device(int device) {
  for (const auto& [handle, stream] : streams_) {
    if (stream.device == device) finish(stream.end());
  }
}

void Streams::finish_all() {
  for (const auto& [handle, stream] : streams_) finish(stream.end());
}

bool Streams::poll(Position position) {
  if (reached(position)) return true;
  if (++idle_polls_ <= polls_before_progress) return false;
  idle_polls_ = 0;
  finish(position);
  return true;
}

bool Streams::in_host_function() { return calling_host; }

bool Streams::reached(Position position) const {
  const auto found = streams_.find(position.stream);
  return found == streams_.end() || found->second.done >= position.commands;
}

void Streams::advance(Position position) {
  if (reached(position)) return;
  Stream& stream = streams_.find(position.stream)->second;
  const auto perform = [&]<class Kind>(const Kind& next) {
    if constexpr (std::is_same_v<Kind, command::Wait>) {
      advance(next.position);
    } else if constexpr (std::is_same_v<Kind, command::Allocate>) {
      next.allocation->usable = true;
    } else if constexpr (std::is_same_v<Kind, command::Free>) {
      if (!next.allocation->usable) fault("a stream freed memory without waiting for the stream that allocates it");
      memory_.end_free(*next.allocation);
    } else if constexpr (std::is_same_v<Kind, command::Crash>) {
      error_ = cudaErrorIllegalAddress;
    } else if (error_ == cudaSuccess) {
      run(next, stream.device);
    }
  };
  for (; stream.done < position.commands; ++stream.done) {
    std::visit(perform, stream.queue.front());
    stream.queue.pop_front();
  }
}

void Streams::run(const command::Copy& copy, int /*device*/) {
  memory_.arena().touch(copy.to);
  memory_.arena().touch(copy.from);
  memory_.arena().touch(copy.to);  // again, in case it was closed to make room
  for (std::size_t row = 0; row < copy.rows; ++row) {
    std::memcpy(copy.to + row * copy.to_pitch, copy.from + row * copy.from_pitch, copy.width);
  }
}

void Streams::run(const command::StagedCopy& copy, int device) {
  run(command::Copy{copy.to, reinterpret_cast<const std::byte*>(copy.bytes.data()), copy.size}, device);
}

void Streams::run(const command::Fill& fill, int /*device*/) {
  memory_.arena().touch(fill.bytes.data());
  Bytes rest = fill.bytes;
  if (fill.value == 0 && rest.size() > (16 << 20)) {  // a huge buffer of zeros need take no memory
    const auto address = reinterpret_cast<std::uintptr_t>(rest.data());
    const std::size_t head = round_up(address, page_size()) - address;
    const std::size_t middle = (rest.size() - head) / page_size() * page_size();
    std::memset(rest.data(), 0, head);
    discard_pages(rest.subspan(head, middle));
    rest = rest.subspan(head + middle);
  }
  std::memset(rest.data(), fill.value, rest.size());
}

void Streams::run(const command::Launch& launch, int device) {
  if (machine_.devices > 1) memory_.arena().close_all();
  memory_.load_constants(*launch.grid.kernel.module, device);
  const OpenOnTouch access(memory_.arena(), device);
  run_grid(launch.grid, reinterpret_cast<const std::byte*>(launch.parameters.data()));
  ++counters_.launches_run;
}

void Streams::run(const command::CallHost& call, int /*device*/) {
  memory_.arena().close_most();
  call_host(call);
}

void Streams::call_host(const command::CallHost& call) {
  calling_host = true;
  call.function(call.data);
  calling_host = false;
}

}  // namespace sheaf::emulation
