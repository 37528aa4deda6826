// A complete backend on the host's memory, to derive from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sheaf/plugin/arguments.hpp"
#include "sheaf/plugin/backend.hpp"
#include "sheaf/plugin/host_buffer.hpp"
#include "sheaf/plugin/host_executor.hpp"
#include "sheaf/plugin/visit_type.hpp"

namespace sheaf::plugin {

/// Runs every op with its reference kernel, and host ops too. A derived class's constructor gives `executor()`
/// better kernels. It may declare its own `priority` and `devices`.
class HostBackend : public Backend {
 public:
  static constexpr int priority = -1;

  static std::vector<std::string> devices() { return {"host"}; }

  /// Throws if `options` asks for a device whose number is not below `device_count`.
  explicit HostBackend(const KeyValues& options, std::size_t device_count = 1) {
    (void)chosen_device(options, device_count);
  }

  [[nodiscard]] std::unique_ptr<DataBuffer> allocate(const Allocation& request) override {
    return std::make_unique<HostBuffer>(request);
  }
  [[nodiscard]] std::unique_ptr<DataBuffer> adopt(std::uint64_t address, std::uint64_t /*bytes*/) override {
    return std::make_unique<HostBuffer>(address);
  }

  [[nodiscard]] HostExecutor& executor() final { return executor_; }
  [[nodiscard]] bool host_addressable() const final { return true; }

 private:
  HostExecutor executor_;
};

}  // namespace sheaf::plugin
