// The class that a plugin is: it makes buffers, and owns the other three interfaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/constant_handler.hpp"
#include "sheaf/plugin/data_buffer.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/interface.hpp"
#include "sheaf/plugin/shape_helper.hpp"

namespace sheaf::plugin {

/// Options on the way in, and properties on the way out.
using KeyValues = std::map<std::string, std::string, std::less<>>;

/// The number of the device that the options ask for, which is 0 by default. Throws `unavailable` unless it is below
/// `count`.
inline std::size_t chosen_device(const KeyValues& options, std::size_t count) {
  const auto given = options.find("device");
  const std::string wanted = given != options.end() ? given->second : "0";
  for (std::size_t device = 0; device < count; ++device) {
    if (wanted == std::to_string(device)) return device;
  }
  if (count == 0) throw Error(ErrorCode::unavailable, "there is no device");
  const std::string others = count == 1 ? "the only one is 0" : "they are 0 to " + std::to_string(count - 1);
  throw Error(ErrorCode::unavailable, "there is no device " + wanted + "; " + others);
}

/// One opened device, called from any thread. It outlives its buffers and plans. Besides these functions, the derived
/// class has what SHEAF_DEFINE_BACKEND in adapter.hpp asks for.
class Backend : public Interface {
 public:
  /// The address must be a multiple of 16. The size may be 0.
  [[nodiscard]] virtual std::unique_ptr<DataBuffer> allocate(const Allocation& request) = 0;

  /// Makes a buffer of memory that stays its owner's.
  [[nodiscard]] virtual std::unique_ptr<DataBuffer> adopt(std::uint64_t /*address*/, std::uint64_t /*bytes*/) {
    throw Error(ErrorCode::unsupported, "it cannot use memory that it did not allocate");
  }

  /// The freed memory that the backend keeps for reuse. The host counts live bytes, and enforces the memory limit.
  [[nodiscard]] virtual std::uint64_t pooled_bytes() const noexcept { return 0; }
  /// The most that the pool keeps.
  [[nodiscard]] virtual std::uint64_t pool_limit() const noexcept { return 0; }
  /// The pool must be within the new limit when this returns.
  virtual void set_pool_limit(std::uint64_t /*bytes*/) noexcept {}
  /// Gives the pool's memory back. The host calls this when memory runs out, and then asks again.
  virtual void trim() noexcept {}

  [[nodiscard]] virtual AggregateExecutor& executor() = 0;

  /// Null keeps constants in ordinary buffers.
  [[nodiscard]] virtual ConstantHandler* constants() { return nullptr; }
  /// Null keeps shapes in ordinary buffers.
  [[nodiscard]] virtual ShapeHelper* shapes() { return nullptr; }

  /// True if addresses are host pointers.
  [[nodiscard]] virtual bool host_addressable() const { return false; }

  /// Facts for people, asked once: "device", "threads", "instruction_set". A device that exchanges arrays also gives
  /// DLPack's numbers for itself, as "dlpack_device_type" and "dlpack_device_id".
  [[nodiscard]] virtual KeyValues properties() const { return {}; }
};

}  // namespace sheaf::plugin
