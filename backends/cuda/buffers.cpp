#include "buffers.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "sheaf/plugin/error.hpp"

namespace sheaf::cuda {
namespace {

/// Uses memory without owning it.
class DeviceBuffer : public plugin::DataBuffer {
 public:
  DeviceBuffer(Context& context, std::byte* data) : context_(context), data_(data) {}

  [[nodiscard]] std::uint64_t address() const noexcept override { return reinterpret_cast<std::uint64_t>(data_); }

  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    context_.staging.download(to, data_ + offset);
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    context_.staging.upload(data_ + offset, from);
  }

  void copy(std::uint64_t offset, const DataBuffer& from, std::uint64_t from_offset, std::uint64_t bytes) override {
    const Gpu::Scope scope(context_.device);
    const std::uint64_t source = from.address() + from_offset;
    const std::uint64_t target = address() + offset;
    if (source == target) return;
    const auto* source_data = reinterpret_cast<const void*>(source);
    if (source + bytes <= target || target + bytes <= source) {
      return context_.stream.copy(data_ + offset, source_data, bytes);
    }
    // CUDA leaves an overlapping copy undefined.
    const Memory between = memory_if_any(bytes);
    if (between.data() == nullptr) return DataBuffer::copy(offset, from, from_offset, bytes);
    context_.stream.copy(between.data(), source_data, bytes);
    context_.stream.copy(data_ + offset, between.data(), bytes);
  }

  /// Memory that was exported comes this way. Its consumer lets go of it while kernels that use it are still queued, in
  /// streams that only the consumer knows.
  void bypass_pool() noexcept override { context_.device.settle(); }

 protected:
  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  [[nodiscard]] Memory memory_if_any(std::size_t bytes) const {
    try {
      return context_.allocate(bytes);
    } catch (const plugin::Error& error) {
      if (error.code() != ErrorCode::out_of_memory) throw;
      return {};
    }
  }

  Context& context_;
  std::byte* data_;
};

class OwnedBuffer : public DeviceBuffer {
 public:
  OwnedBuffer(Context& context, Memory memory) : DeviceBuffer(context, memory.data()), memory_(std::move(memory)) {}

  void bypass_pool() noexcept override {
    DeviceBuffer::bypass_pool();
    memory_.bypass_pool();
  }

 private:
  Memory memory_;
};

/// The host reaches it directly, once the stream is done with it.
class PinnedBuffer final : public OwnedBuffer {
 public:
  using OwnedBuffer::OwnedBuffer;

  void read(std::uint64_t offset, std::span<std::byte> to) const override {
    move_after_stream(to.data(), data() + offset, to.size());
  }

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    move_after_stream(data() + offset, from.data(), from.size());
  }

 private:
  void move_after_stream(void* to, const void* from, std::size_t bytes) const {
    const Gpu::Scope scope(context().device);
    context().stream.refuse_capture();
    context().stream.synchronize();
    if (bytes != 0) std::memmove(to, from, bytes);
  }
};

/// Its owner reaches the memory outside the stream, and may free it as soon as the buffer is gone, so a write has
/// arrived when it returns.
class AdoptedBuffer final : public DeviceBuffer {
 public:
  using DeviceBuffer::DeviceBuffer;

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    const Gpu::Scope scope(context().device);
    DeviceBuffer::write(offset, from);
    context().stream.synchronize();
  }
};

class SlotBuffer final : public DeviceBuffer {
 public:
  SlotBuffer(Context& context, ConstantSpace::Slot slot) : DeviceBuffer(context, slot.get()), slot_(std::move(slot)) {}

 private:
  ConstantSpace::Slot slot_;
};

std::unique_ptr<plugin::DataBuffer> buffer_holding(Context& context, ConstantSpace::Use use,
                                                   std::span<const std::byte> bytes) {
  if (ConstantSpace::Slot slot = context.constant_space.place(use, bytes)) {
    return std::make_unique<SlotBuffer>(context, std::move(slot));
  }
  auto spilled = std::make_unique<OwnedBuffer>(context, context.allocate(bytes.size()));
  spilled->write(0, bytes);
  return spilled;
}

/// A kernel that touched such an address would leave the device dead.
void check_reachable(const Gpu& device, std::uint64_t address) {
  const auto refuse = [&](const std::string& cause) {
    throw plugin::Error(ErrorCode::invalid_argument, fmt::format("the address {:#x} {}", address, cause));
  };
  const auto* pointer = reinterpret_cast<const void*>(address);
  cudaPointerAttributes found{};
  device.check(cudaPointerGetAttributes(&found, pointer), "cudaPointerGetAttributes");
  if (found.type == cudaMemoryTypeDevice && found.device != device.card().number) {
    refuse(fmt::format("is on device {}, and the backend is on device {}; load the backend on that one", found.device,
                       device.card().number));
  }
  if (found.type == cudaMemoryTypeUnregistered || found.devicePointer != pointer) {
    refuse("is not in device, managed or mapped pinned memory; check the length, or upload a copy instead");
  }
}

}  // namespace

std::unique_ptr<plugin::DataBuffer> allocate_buffer(Context& context, const plugin::Allocation& request) {
  const Gpu::Scope scope(context.device);
  if (request.mode == SHEAF_ALLOCATE_HEAP) {
    Memory memory = context.allocate(request.bytes, Context::From::pinned);
    if (request.zeroed) std::memset(memory.data(), 0, memory.size());
    return std::make_unique<PinnedBuffer>(context, std::move(memory));
  }
  const Context::From from = request.mode == SHEAF_ALLOCATE_DIRECT ? Context::From::direct : Context::From::pool;
  Memory memory = context.allocate(request.bytes, from);
  if (request.zeroed) context.stream.zero(memory.data(), memory.size());
  return std::make_unique<OwnedBuffer>(context, std::move(memory));
}

std::unique_ptr<plugin::DataBuffer> adopt_buffer(Context& context, std::uint64_t address, std::uint64_t bytes) {
  // An empty buffer may come with any address, and needs one that is not 0.
  if (bytes == 0) return allocate_buffer(context, {});
  const Gpu::Scope scope(context.device);
  check_reachable(context.device, address);
  check_reachable(context.device, address + bytes - 1);
  return std::make_unique<AdoptedBuffer>(context, reinterpret_cast<std::byte*>(address));
}

std::unique_ptr<plugin::DataBuffer> ConstantHandler::place(std::span<const std::byte> bytes) {
  return buffer_holding(context_, ConstantSpace::Use::constant, bytes);
}

std::unique_ptr<plugin::DataBuffer> ShapeHelper::place(std::span<const std::int64_t> words) {
  return buffer_holding(context_, ConstantSpace::Use::shape, std::as_bytes(words));
}

}  // namespace sheaf::cuda
