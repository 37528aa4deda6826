// Beside an application that uses CUDA itself: its memory, its stream, its tensors, its graphs and its current device.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "emulated.hpp"
#include "sheaf/dlpack.hpp"

namespace sheaf::test {
namespace {

enum class MemoryKind { device, managed, pinned };

/// Four floats of the application's, on its current device.
std::shared_ptr<void> own_memory(MemoryKind kind = MemoryKind::device) {
  void* data = nullptr;
  if (kind == MemoryKind::device) REQUIRE(cudaMalloc(&data, 16) == cudaSuccess);
  if (kind == MemoryKind::managed) REQUIRE(cudaMallocManaged(&data, 16) == cudaSuccess);
  if (kind == MemoryKind::pinned) REQUIRE(cudaMallocHost(&data, 16) == cudaSuccess);
  return {data, kind == MemoryKind::pinned ? cudaFreeHost : cudaFree};
}

std::shared_ptr<CUstream_st> own_stream() {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  return {stream, cudaStreamDestroy};
}

/// Reads them as the application would, in the order of this stream alone.
Floats read_four(const void* from, cudaStream_t stream = nullptr) {
  Floats values(4);
  REQUIRE(cudaMemcpyAsync(values.data(), from, 16, cudaMemcpyDefault, stream) == cudaSuccess);
  REQUIRE(cudaStreamSynchronize(stream) == cudaSuccess);
  return values;
}

DataBuffer adopt_floats(const Backend& on, const void* data, std::int64_t length = 4) {
  return on.adopt(DataType::f32, reinterpret_cast<std::uint64_t>(data), length, /*writable=*/true);
}

/// Calls `work` while another thread captures a graph, as PyTorch does by default. Gives the capture's result.
cudaError_t beside_a_capture(const std::function<void()>& work) {
  const std::shared_ptr<CUstream_st> stream = own_stream();
  std::promise<void> begun;
  std::promise<void> worked;
  std::future<cudaError_t> result = std::async(std::launch::async, [&] {
    CHECK(cudaSetDevice(0) == cudaSuccess);
    CHECK(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    begun.set_value();
    worked.get_future().wait();
    cudaGraph_t graph = nullptr;
    const cudaError_t status = cudaStreamEndCapture(stream.get(), &graph);
    if (graph != nullptr) cudaGraphDestroy(graph);
    return status;
  });
  begun.get_future().wait();
  CHECK_NOTHROW(work());
  worked.set_value();
  return result.get();
}

/// A consumer queues a read of four floats in a stream of its own, and calls `let_go` at once. The backend then uses
/// all the memory that it can get hold of. Gives what the consumer has read.
Floats read_while_letting_go(const Backend& gpu, const void* data, const std::function<void()>& let_go) {
  const std::shared_ptr<CUstream_st> stream = own_stream();
  const std::shared_ptr<void> result = own_memory();
  REQUIRE(cudaMemcpyAsync(result.get(), data, 16, cudaMemcpyDefault, stream.get()) == cudaSuccess);
  let_go();
  CHECK(gpu.zeros(DataType::f32, 4).to_vector<float>() == Floats(4, 0));
  return read_four(result.get(), stream.get());
}

TEST_CASE_FIXTURE(Emulated, "device, managed and pinned memory is adopted, and stays its owner's") {
  for (const MemoryKind kind : {MemoryKind::device, MemoryKind::managed, MemoryKind::pinned}) {
    const std::shared_ptr<void> memory = own_memory(kind);
    adopt_floats(gpu, memory.get()).write(Floats{1, 2, 3, 4});
    CHECK(read_four(memory.get()) == Floats{1, 2, 3, 4});
    submit_doubling(adopt_floats(gpu, static_cast<float*>(memory.get()) + 1, 3)).wait();
    CHECK(read_four(memory.get()) == Floats{1, 4, 6, 8});
    adopt_floats(gpu, memory.get()).assign(gpu.upload(Floats{5, 6, 7, 8}));
    CHECK(read_four(memory.get()) == Floats{5, 6, 7, 8});
  }
}

TEST_CASE_FIXTURE(Emulated, "memory that kernels cannot reach is refused") {
  reopen({.devices = 2});
  const Floats pageable(4);
  check_error(ErrorCode::invalid_argument, {"upload"}, [&] { adopt_floats(gpu, pageable.data()); });
  check_error(ErrorCode::invalid_argument, {"length"}, [&] { adopt_floats(gpu, own_memory().get(), 5); });
  const DataBuffer elsewhere = open_emulated(":1").allocate(DataType::f32, 4);
  check_error(ErrorCode::invalid_argument, {"device 1", "device 0"},
              [&] { (void)gpu.adopt(DataType::f32, elsewhere.address(), 4, true); });
  CHECK(adopt_floats(gpu, nullptr, 0).length() == 0);
}

TEST_CASE_FIXTURE(Emulated, "work in the application's stream needs no wait on either side") {
  const std::shared_ptr<CUstream_st> made = own_stream();
  const std::shared_ptr<void> memory = own_memory();
  const auto number = reinterpret_cast<std::uintptr_t>(made.get());
  for (const std::string& option : {fmt::format("{}", number), fmt::format(" {:#X} ", number), std::string("0")}) {
    cudaStream_t stream = option == "0" ? nullptr : made.get();
    const emulation::Counters opening = cost_of([&] { gpu = open_emulated("", {{"stream", option}}); });
    CHECK(opening.live_streams <= 0);
    const DataBuffer buffer = adopt_floats(gpu, memory.get());
    const DataBuffer ones = gpu.upload(Floats(4, 1));
    const emulation::Counters cost = cost_of([&] {
      REQUIRE(cudaMemsetAsync(memory.get(), 0, 16, stream) == cudaSuccess);
      gpu.executor().submit(batch_of(Axpy{ones.vector(4), buffer.vector(4), 3}));
    });
    CHECK(cost.synchronisations == 0);
    CHECK(read_four(memory.get(), stream) == Floats(4, 3));
  }
  gpu = {};
  CHECK(cudaStreamSynchronize(made.get()) == cudaSuccess);
}

TEST_CASE_FIXTURE(Emulated, "the application can follow the backend's own stream") {
  const DataBuffer buffer = gpu.upload(Floats{1, 2, 3, 4});
  submit_doubling(buffer);
  auto* stream = reinterpret_cast<cudaStream_t>(std::stoull(gpu.property("stream")));
  CHECK(read_four(reinterpret_cast<void*>(buffer.address()), stream) == Floats{2, 4, 6, 8});
}

TEST_CASE_FIXTURE(Emulated, "a stream of another device is refused, and so is one that is gone") {
  reopen({.devices = 2});
  check_error(ErrorCode::invalid_argument, {"stream", "device 0", "device 1"}, [&] {
    open_emulated(":1", {{"stream", gpu.property("stream")}});
  });
  const std::string gone = open_emulated().property("stream");
  check_error(ErrorCode::invalid_argument, {"stream", "destroyed"}, [&] { open_emulated("", {{"stream", gone}}); });
}

TEST_CASE_FIXTURE(Emulated, "DLPack tensors go both ways without a copy") {
  const DataBuffer buffer = gpu.upload(Floats{1, 2, 3, 4});
  submit_doubling(buffer);
  DLManagedTensor* exported = to_dlpack(sheaf::Array(buffer, gpu.shapes().vector(DataType::f32, 4)));
  CHECK(exported->dl_tensor.device.device_type == kDLCUDA);
  CHECK(exported->dl_tensor.device.device_id == 0);
  CHECK(read_four(exported->dl_tensor.data) == Floats{2, 4, 6, 8});
  exported->deleter(exported);

  std::int64_t length = 4;
  for (const auto& [kind, type] :
       {std::pair{MemoryKind::device, kDLCUDA}, std::pair{MemoryKind::pinned, kDLCUDAHost},
        std::pair{MemoryKind::pinned, kDLCPU}, std::pair{MemoryKind::managed, kDLCUDAManaged}}) {
    const std::shared_ptr<void> memory = own_memory(kind);
    DLManagedTensor tensor{{memory.get(), {type, 0}, 1, {kDLFloat, 32, 1}, &length, nullptr, 0}, nullptr, nullptr};
    from_dlpack(gpu, &tensor).buffer().fill(5);
    CHECK(read_four(memory.get()) == Floats(4, 5));
    for (const DLDevice wrong : {DLDevice{kDLCUDA, 1}, DLDevice{kDLROCM, 0}}) {
      tensor.dl_tensor.device = wrong;
      check_error(ErrorCode::unsupported, {"device"}, [&] { (void)from_dlpack(gpu, &tensor); });
    }
  }

  Floats pageable(4);
  DLManagedTensor tensor{{pageable.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, nullptr, 0}, nullptr, nullptr};
  check_error(ErrorCode::invalid_argument, {"pinned"}, [&] { (void)from_dlpack(gpu, &tensor); });
}

TEST_CASE_FIXTURE(Emulated, "memory that bypasses the pool outlasts the work that the application has queued") {
  for (const bool card_is_full : {false, true}) {
    DataBuffer buffer = gpu.upload(Floats{1, 2, 3, 4});
    buffer.persist();
    gpu.executor().wait();
    CHECK(read_while_letting_go(gpu, reinterpret_cast<void*>(buffer.address()), [&] {
            if (card_is_full) emulation::fail_allocation(1);
            buffer = {};
          }) == Floats{1, 2, 3, 4});
  }
}

TEST_CASE_FIXTURE(Emulated, "exported memory outlasts the work that its consumer has queued") {
  const auto export_four = [&](const DataBuffer& buffer) {
    buffer.write(Floats{1, 2, 3, 4});
    return to_dlpack(sheaf::Array(buffer, gpu.shapes().vector(DataType::f32, 4)));
  };
  const auto consume = [&](DLManagedTensor* tensor, const std::function<void()>& afterwards) {
    return read_while_letting_go(gpu, tensor->dl_tensor.data, [&] {
      tensor->deleter(tensor);
      afterwards();
    });
  };
  for (const AllocationMode mode : all_modes) {
    DLManagedTensor* tensor = export_four(gpu.allocate(DataType::f32, 4, mode));
    CHECK(consume(tensor, [] {}) == Floats{1, 2, 3, 4});
  }

  DataBuffer outliving = gpu.allocate(DataType::f32, 4);
  CHECK(consume(export_four(outliving), [&] { outliving = {}; }) == Floats{1, 2, 3, 4});

  const Workspace workspace(gpu, kib);
  DLManagedTensor* tensor = export_four(workspace.enter().allocate(DataType::f32, 4));
  CHECK(consume(tensor, [&] { (void)workspace.enter().zeros(DataType::f32, 4); }) == Floats{1, 2, 3, 4});
}

TEST_CASE_FIXTURE(CleanMachine, "another thread's graph capture and a busy backend leave each other alone") {
  const std::shared_ptr<CUstream_st> stream = own_stream();
  const std::shared_ptr<void> memory = own_memory();
  const auto use_backend = [&](const std::string& stream_option) {
    const Backend gpu = open_emulated("", {{"stream", stream_option}});
    for (const AllocationMode mode : all_modes) {
      const DataBuffer buffer = gpu.upload(ramp(2 * mib), mode);
      const DataBuffer factor = gpu.constants().get({3.0}, DataType::f32);
      const Event event = gpu.executor().submit(batch_of(Scale{buffer.vector(4), factor.element(0)}));
      while (!event.done()) std::this_thread::yield();
      gpu.executor().run(batch_of(Copy{buffer.vector(4), adopt_floats(gpu, memory.get()).vector(4)}));
      CHECK(buffer.dup().get<float>(3) == 9);
      CHECK_THROWS_AS((void)gpu.allocate(DataType::u8, std::int64_t{1} << 50, mode), Error);
      DLManagedTensor* exported = to_dlpack(sheaf::Array(buffer, gpu.shapes().vector(DataType::f32, 4)));
      exported->deleter(exported);
      buffer.persist();
    }
    gpu.trim();
  };
  CHECK(beside_a_capture([&] { use_backend(""); }) == cudaSuccess);
  CHECK(beside_a_capture([&] { use_backend(fmt::format("{}", fmt::ptr(stream.get()))); }) == cudaSuccess);

  // The thread has its own mode back, in which the same calls are refused.
  CHECK(beside_a_capture([&] { CHECK(cudaStreamSynchronize(stream.get()) == cudaErrorStreamCaptureUnsupported); }) ==
        cudaErrorStreamCaptureInvalidated);
}

TEST_CASE_FIXTURE(CleanMachine, "a thread's current device stays as it was, even if it has none") {
  emulation::reset({.devices = 3});
  const emulation::Counters before = emulation::counters();
  for (const int current : {-1, 0, 1, 2}) {
    std::jthread([&] {
      if (current >= 0) CHECK(cudaSetDevice(current) == cudaSuccess);
      {
        const Backend gpu = open_emulated(":1");
        for (const AllocationMode mode : all_modes) {
          const DataBuffer buffer = gpu.upload(Floats{1, 2}, mode);
          const DataBuffer factor = gpu.constants().get({3.0}, DataType::f32);
          const Event event = gpu.executor().submit(batch_of(Scale{buffer.vector(2), factor.element(0)}));
          while (!event.done()) std::this_thread::yield();
          CHECK(buffer.dup().to_vector<float>() == Floats{3, 6});
          CHECK_THROWS_AS((void)gpu.allocate(DataType::u8, std::int64_t{1} << 50, mode), Error);
        }
        gpu.trim();
        CHECK(emulation::current_context() == current);
      }
      CHECK(emulation::current_context() == current);
    }).join();
  }
  CHECK((emulation::counters() - before).implicit_contexts == 0);
}

}  // namespace
}  // namespace sheaf::test
