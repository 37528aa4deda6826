// Graphs, their launches, and the objects that they own.
#include <cstdint>
#include <span>
#include <utility>

#include "handle.hpp"
#include "runtime.hpp"

using namespace sheaf::emulation;

namespace {

template <class Body>
cudaError_t graph_call(cudaGraph_t handle, Body body) {
  return capturable_call([&](Runtime& state) -> cudaError_t {
    const auto found = state.graphs.find(handle);
    return found != state.graphs.end() ? body(state, found->second) : cudaErrorInvalidValue;
  });
}

/// A node's handle is its place in its graph, plus 1.
cudaError_t add_node(Graph& graph, cudaGraphNode_t* added, std::span<const cudaGraphNode_t> after, Graph::Node node) {
  for (auto* handle : after) {
    node.after.push_back(reinterpret_cast<std::uintptr_t>(handle) - 1);
    if (node.after.back() >= graph.nodes.size()) return cudaErrorInvalidValue;
  }
  *added = reinterpret_cast<cudaGraphNode_t>(graph.add(std::move(node)) + 1);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* handle, unsigned /*flags*/) {
  return capturable_call([&](Runtime& state) {
    *handle = state.create_graph();
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t handle) {
  return graph_call(handle, [&](Runtime& state, Graph&) {
    state.destroy_graph(handle);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* after,
                                  std::size_t count) {
  return graph_call(handle, [&](Runtime&, Graph& graph) { return add_node(graph, node, {after, count}, {}); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* call) {
  return graph_call(handle, [&](Runtime& state, Graph& graph) {
    auto launch = std::make_shared<command::Launch>(command::Launch{{}, state.streams.payload(0)});
    const cudaError_t status = state.describe_launch(*call, *launch);
    return status != cudaSuccess ? status : add_node(graph, node, {after, count}, {{}, std::move(launch)});
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* exec, cudaGraph_t handle, unsigned long long /*flags*/) {
  return graph_call(handle, [&](Runtime& state, Graph& graph) {
    *exec = new_handle<cudaGraphExec_t>();
    state.graph_execs.emplace(*exec, GraphExec{graph});
    ++state.counters.live_graphs;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t handle, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(exec, handle, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream_handle) {
  return stream_call(stream_handle, [&](Runtime& state, Stream& stream) {
    const auto found = state.graph_execs.find(handle);
    if (found == state.graph_execs.end()) return cudaErrorInvalidValue;
    GraphExec& exec = found->second;
    ++state.counters.graph_launches;
    state.streams.issue(stream, command::Wait{exec.last_launch});  // a graph never runs beside itself
    for (const std::size_t node : exec.order) {
      if (const auto& launch = exec.graph.nodes[node].launch) state.issue_launch(stream, *launch);
    }
    exec.last_launch = stream.end();
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) {
  return capturable_call([&](Runtime& state) {
    const auto exec = state.graph_execs.extract(handle);
    if (!exec) return cudaErrorInvalidValue;
    // A launch keeps the graph's objects alive.
    if (!exec.mapped().graph.user_objects.empty()) state.streams.finish(exec.mapped().last_launch);
    --state.counters.live_graphs;
    return cudaSuccess;
  });
}

// An object has one reference of its maker's, and graphs take their own.
cudaError_t cudaUserObjectCreate(cudaUserObject_t* handle, void* pointer, cudaHostFn_t destroy, unsigned references,
                                 unsigned flags) {
  return capturable_call([&](Runtime& state) {
    if (references != 1 || flags != cudaUserObjectNoDestructorSync) return cudaErrorInvalidValue;
    *handle = new_handle<cudaUserObject_t>();
    state.user_objects[*handle] = {pointer, [destroy](void* object) { Streams::call_host({destroy, object}); }};
    return cudaSuccess;
  });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t handle, unsigned count) {
  return capturable_call([&](Runtime& state) {
    return count == 1 && state.user_objects.erase(handle) == 1 ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph_handle, cudaUserObject_t handle, unsigned count,
                                      unsigned flags) {
  return graph_call(graph_handle, [&](Runtime& state, Graph& graph) {
    const auto found = state.user_objects.find(handle);
    if (found == state.user_objects.end() || count != 1 || flags != 0) return cudaErrorInvalidValue;
    graph.user_objects.push_back(found->second);
    return cudaSuccess;
  });
}
