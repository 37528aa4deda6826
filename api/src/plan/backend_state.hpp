// What a Backend handle points to.
#pragma once

#include <memory>
#include <utility>

#include "device/device.hpp"
#include "plan/queue.hpp"

namespace sheaf::detail {

class ContentCache;

std::shared_ptr<ContentCache> make_constant_cache(const std::shared_ptr<Device>& device);
std::shared_ptr<ContentCache> make_shape_cache(const std::shared_ptr<Device>& device);

/// Users' handles own this. What it owns in turn, such as caches, pending plans and their storage, owns only the
/// Device, so there is no cycle.
struct BackendState {
  explicit BackendState(std::shared_ptr<Device> opened) : device(std::move(opened)) {}

  std::shared_ptr<Device> device;
  std::shared_ptr<ContentCache> constants = make_constant_cache(device);
  std::shared_ptr<ContentCache> shapes = make_shape_cache(device);
  RunQueue queue{*device};
};

}  // namespace sheaf::detail
