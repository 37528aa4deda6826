// Graphs of kernels, and their capture from streams.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "streams.hpp"

namespace sheaf::emulation {

/// Nodes, by their places in a graph.
using Nodes = std::vector<std::size_t>;

struct Graph {
  struct Node {
    Nodes after;                                    ///< All come before it in the graph.
    std::shared_ptr<const command::Launch> launch;  ///< Null for an empty node.
  };

  /// Returns its place.
  std::size_t add(Node node) {
    nodes.push_back(std::move(node));
    return nodes.size() - 1;
  }

  /// True if every node is one of these, or one that they depend on.
  [[nodiscard]] bool ends_with(const Nodes& last) const;
  /// An order that keeps the dependencies, and otherwise takes the latest node first. So a missing edge shows.
  [[nodiscard]] Nodes awkward_order() const;

  std::vector<Node> nodes;
  std::vector<std::shared_ptr<void>> user_objects;
};

struct GraphExec {
  Graph graph;
  Nodes order = graph.awkward_order();
  Position last_launch{};
};

/// There is one at a time.
struct Capture {
  cudaStream_t stream;
  int device;
  cudaStreamCaptureMode mode;
  cudaGraph_t graph;
  std::map<cudaStream_t, Nodes> ends;  ///< Of each stream that has joined: what its next node will depend on.
  bool spoiled = false;
};

}  // namespace sheaf::emulation
