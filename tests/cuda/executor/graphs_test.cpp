// Launches side by side, replays as graphs, and plans in the application's own graph.
#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "emulated.hpp"

namespace sheaf::test {
namespace {

using GraphExec = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

/// Three levels, of which the first doubles x. The middle one has many gemms, and a chain of another family.
struct Rounds : Emulated {
  static constexpr std::int64_t gemms = 200;
  static constexpr std::int64_t length = 40'000;

  template <class... Ops>
  [[nodiscard]] Batch batch_with(const Ops&... strangers) const {
    Batch batch = batch_of(Scale{x.vector(length), 2});
    for (std::int64_t i = 0; i < gemms; ++i) batch.add(Gemm{x.element(i), x.element(i + 1), y.element(i)});
    (batch.add(strangers), ...);
    batch.add(Dot{y.vector(length), y.vector(length), sum.element(0)});
    return batch;
  }

  [[nodiscard]] Batch with_cast() const {
    return batch_with(Copy{x.element(0), integers.element(0)}, Copy{integers.element(0), y.element(gemms)});
  }
  [[nodiscard]] Batch with_cholesky() const { return batch_with(Cholesky{x.element(length - 1)}); }

  /// The graph of what `work` submits. Null if the capture fails.
  [[nodiscard]] GraphExec captured(const std::function<void()>& work) const {
    REQUIRE(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    CHECK_NOTHROW(work());
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    if (cudaStreamEndCapture(stream(), &graph) == cudaSuccess) {
      CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0) == cudaSuccess);
      CHECK(cudaGraphDestroy(graph) == cudaSuccess);
    }
    return {exec, cudaGraphExecDestroy};
  }

  [[nodiscard]] cudaStream_t stream() const {
    return reinterpret_cast<cudaStream_t>(std::stoull(gpu.property("stream")));
  }
  void launch(const GraphExec& graph) const { REQUIRE(cudaGraphLaunch(graph.get(), stream()) == cudaSuccess); }

  DataBuffer x = gpu.upload(Floats(length, 1));
  DataBuffer y = gpu.zeros(DataType::f32, length);
  DataBuffer integers = gpu.zeros(DataType::i32, 1);
  DataBuffer sum = gpu.zeros(DataType::f32, 1);
};

TEST_CASE_FIXTURE(Rounds, "work of another family does not join the launch of many gemms") {
  const emulation::Counters cost = cost_of([&] { gpu.executor().run(with_cast()); });
  CHECK(cost.launches == 4);
  CHECK(cost.graph_launches == 0);
  CHECK(sum.get<float>(0) == gemms * 16 + 4);
  CHECK(integers.get<int>(0) == 2);
}

TEST_CASE_FIXTURE(Rounds, "a replay of several launches is one graph") {
  const Plan plan = gpu.executor().prepare(with_cast());
  const emulation::Counters cost = cost_of([&] { plan.submit(), plan.submit(); });
  CHECK(cost.graph_launches == 2);
  CHECK(cost.launches == 8);
  CHECK(cost.copies + cost.synchronisations == 0);
  CHECK(sum.get<float>(0) == gemms * 256 + 16);
  CHECK(integers.get<int>(0) == 4);
}

TEST_CASE_FIXTURE(Rounds, "pending runs of a graph keep their failures apart") {
  const Plan plan = gpu.executor().prepare(with_cholesky());
  std::vector<Event> events;
  const emulation::Counters cost = cost_of([&] {
    for (const float pivot : {2.0F, -1.0F, 8.0F}) {
      x.put(length - 1, pivot);
      events.push_back(plan.submit());
    }
  });
  CHECK(cost.graph_launches == 3);
  CHECK(cost.synchronisations == 0);
  CHECK(events[2].report().empty());
  CHECK(events[0].report().empty());
  REQUIRE(events[1].report().size() == 1);
  CHECK(events[1].report()[0].item == gemms + 1);
  CHECK(x.get<float>(length - 1) == 4);
}

TEST_CASE_FIXTURE(Rounds, "a captured plan runs with the graph, and not before") {
  const Plan plan = gpu.executor().prepare(with_cast());
  const Event earlier = plan.submit();
  const GraphExec graph = captured([&] {
    const Event event = plan.submit();
    CHECK(cost_of([&] { event.wait(); }).launches_run == 4);  // those of the earlier run
    CHECK(event.done());
    plan.run();
    gpu.executor().wait();
  });
  REQUIRE(graph != nullptr);
  CHECK(integers.get<int>(0) == 2);
  launch(graph);
  launch(graph);
  CHECK(integers.get<int>(0) == 32);
  plan.run();
  CHECK(integers.get<int>(0) == 64);
}

TEST_CASE_FIXTURE(Rounds, "a graph keeps its plans and their buffers alive") {
  Plan plan = gpu.executor().prepare(with_cast());
  GraphExec graph = captured([&] { plan.submit(); });
  gpu.executor().wait();
  CHECK(cost_of([&] { plan = {}, x = y = {}, gpu.executor().wait(); }).live_allocations == 0);
  launch(graph);
  CHECK(sum.get<float>(0) == gemms * 16 + 4);
  CHECK(cost_of([&] { graph.reset(), gpu.executor().wait(); }).live_allocations == -3);
}

TEST_CASE_FIXTURE(Rounds, "the graph of a plan that has never run can be launched in another stream") {
  gpu.executor().wait();
  const Plan plan = gpu.executor().prepare(with_cast());
  const GraphExec graph = captured([&] { plan.submit(); });
  cudaStream_t other = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(cudaGraphLaunch(graph.get(), other) == cudaSuccess);
  CHECK(cudaStreamSynchronize(other) == cudaSuccess);
  CHECK(cudaStreamDestroy(other) == cudaSuccess);
  CHECK(integers.get<int>(0) == 2);
}

TEST_CASE_FIXTURE(Rounds, "the memory of a destroyed graph's plans serves the next allocation") {
  gpu.set_memory_limit(gpu.live_bytes() + 50'000);
  Plan plan = gpu.executor().prepare(with_cast());
  GraphExec graph = captured([&] { plan.submit(); });
  plan = {}, x = y = {};
  gpu.executor().wait();
  graph.reset();
  CHECK(gpu.allocate(DataType::f32, length).length() == length);
}

TEST_CASE_FIXTURE(Rounds, "what a graph could not repeat is refused, and the capture goes on") {
  const Plan fallible = gpu.executor().prepare(with_cholesky());
  const Plan plan = gpu.executor().prepare(with_cast());
  Plan dropped = gpu.executor().prepare(with_cast());
  std::vector<DataBuffer> spare;
  spare.reserve(all_modes.size());
  for (const AllocationMode mode : all_modes) spare.push_back(gpu.upload(Floats{1}, mode));
  const GraphExec graph = captured([&] {
    check_error(ErrorCode::unsupported, {"captured", "can fail"}, [&] { fallible.submit(); });
    for (const std::function<void()>& call : std::vector<std::function<void()>>{
             [&] { gpu.executor().submit(with_cast()); }, [&] { (void)gpu.allocate(DataType::f32, 1); },
             [&] { x.put(0, 5); }, [&] { (void)x.get<float>(0); }, [&] { y.assign(x); },
             [&] { (void)gpu.constants().get({7.0}, DataType::f32); }}) {
      check_error(ErrorCode::unsupported, {"captured", "before the capture"}, call);
    }
    for (const DataBuffer& buffer : spare) check_error(ErrorCode::unsupported, {"captured"}, [&] { buffer.put(0, 5); });
    spare.clear();
    dropped = {};
    gpu.trim();
    plan.submit();
  });
  REQUIRE(graph != nullptr);
  launch(graph);
  CHECK(sum.get<float>(0) == gemms * 16 + 4);
}

TEST_CASE_FIXTURE(CleanMachine, "on the default stream, work is refused while a stream that waits for it is captured") {
  const Backend gpu = open_emulated("", {{"stream", "0"}});
  const DataBuffer x = gpu.upload(Floats{1});
  const Plan plan = gpu.executor().prepare(batch_of(Scale{x.element(0), 2}));
  cudaStream_t blocking = nullptr;
  REQUIRE(cudaStreamCreate(&blocking) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal) == cudaSuccess);
  check_error(ErrorCode::unsupported, {"capture"}, [&] { plan.run(); });
  gpu.executor().wait();
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamEndCapture(blocking, &graph) == cudaSuccess);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(blocking);
  plan.run();
  CHECK(x.get<float>(0) == 2);
}

}  // namespace
}  // namespace sheaf::test
