// A plugin that opens also lists its devices, as `sheaf backends` asks it to.
#include <algorithm>

#include "areas.hpp"

namespace sheaf::check {
namespace {

void devices_are_listed(const Subject& subject) {
  const std::vector<std::string> names = subject.list_devices();
  require(!names.empty(), "the plugin has opened a device, but lists none");
  require(std::ranges::none_of(names, &std::string::empty), "a device has no name");
}

}  // namespace

CaseList device_cases() { return {{"devices/listed", devices_are_listed}}; }

}  // namespace sheaf::check
