#include "sharing.hpp"

#include <pthread.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <utility>

#include "backend/open_backend.hpp"
#include "support/fork_aware_mutex.hpp"

namespace sheaf::loader {
namespace {

/// File, name, options, environment and trace. The environment counts because a plugin takes its defaults from there: a
/// backend opened before a variable changed is not the one that the caller now asks for.
using Request =
    std::tuple<std::uintptr_t, std::string, PluginOptions, std::vector<std::string>, detail::TraceFile::Identity>;

struct Slot {
  detail::ForkAwareMutex opening;
  std::weak_ptr<detail::BackendState> backend;
};

// Not a local static, whose guard a fork could leave taken. Never destroyed: a global's destructor may still ask for a
// backend.
std::map<Request, Slot>* slots = nullptr;
constinit std::mutex slots_mutex;

// A fork waits for the mutex, which is held briefly, so that a child finds the slots whole.
[[maybe_unused]] const int guarding_slots =
    pthread_atfork([] { slots_mutex.lock(); }, [] { slots_mutex.unlock(); }, [] { slots_mutex.unlock(); });

/// The slot lasts as long as the process.
Slot& slot_for(Request request) {
  const std::scoped_lock lock(slots_mutex);
  if (slots == nullptr) slots = new std::map<Request, Slot>;
  return (*slots)[std::move(request)];
}

std::shared_ptr<detail::BackendState> shared_state(const Plugin& plugin, const PluginOptions& options,
                                                   const std::shared_ptr<detail::TraceFile>& trace) {
  Slot& slot = slot_for({reinterpret_cast<std::uintptr_t>(plugin.identity), plugin.name, options, plugin_environment(),
                         trace ? trace->identity() : detail::TraceFile::Identity()});
  const std::scoped_lock lock(slot.opening);
  std::shared_ptr<detail::BackendState> state = slot.backend.lock();
  if (state == nullptr) {
    state = detail::open_backend(plugin.table, plugin.name, options, trace);
    slot.backend = state;
  }
  return state;
}

}  // namespace

Backend open_or_share(const Plugin& plugin, std::optional<int> device, const Settings& settings) {
  PluginOptions options = settings.plugin_options;
  if (device) options["device"] = std::to_string(*device);
  options.try_emplace("device", "0");
  return detail::backend_handle(settings.separate
                                    ? detail::open_backend(plugin.table, plugin.name, options, settings.trace)
                                    : shared_state(plugin, options, settings.trace));
}

}  // namespace sheaf::loader
