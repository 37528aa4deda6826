// Starts a plan's launches: one by one, or all at once as a graph. The caller holds a Gpu::Scope.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>
#include <vector>

#include "plan/launches.hpp"
#include "runtime/context.hpp"

namespace sheaf::cuda {

class Launcher {
 public:
  Launcher(Context& context, std::vector<PlannedLaunch> launches) : context_(context), launches_(std::move(launches)) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  [[nodiscard]] std::size_t size() const { return launches_.size(); }

  /// `shared` is what all launches have in common. Those of a round go to several streams, which the main one then
  /// waits for.
  void launch_each(const Launch& shared) const;

  /// For `launch_graph`.
  void make_graph(const Launch& shared);
  [[nodiscard]] bool has_graph() const { return graph_ != nullptr; }
  void launch_graph() const;

 private:
  using Launches = std::span<const PlannedLaunch>;

  template <class Visit>
  void for_each_round(Visit visit) const;
  void launch_round(Launches round, const Launch& shared) const;

  Context& context_;
  std::vector<PlannedLaunch> launches_;
  cudaGraphExec_t graph_ = nullptr;
};

}  // namespace sheaf::cuda
