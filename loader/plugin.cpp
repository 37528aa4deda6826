#include "plugin.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <system_error>
#include <utility>

#include "plugin_file.hpp"
#include "support/fail.hpp"
#include "support/plugin_error.hpp"

namespace sheaf::loader {
namespace {

using detail::fail;

const sheaf_plugin& exported_table(const std::string& path) {
  // Binding now turns an unresolved symbol into an error here, and not an exit at its first call. Unloading would pull
  // the code from under the plugin's threads.
  const auto mode = boost::dll::load_mode::rtld_now | static_cast<boost::dll::load_mode::type>(RTLD_NODELETE);
  std::error_code error;
  const boost::dll::shared_library library(real_file(path), error, mode);
  if (error) {
    const char* cause = dlerror();  // Boost's code is "Bad file descriptor" whatever went wrong.
    fail(ErrorCode::unavailable, "the file does not load: {}; install what it needs, or rebuild it",
         cause != nullptr ? cause : error.message());
  }
  if (!library.has(entry_point)) fail(ErrorCode::unavailable, "the file does not export {}; rebuild it", entry_point);
  const sheaf_plugin* table = library.get<const sheaf_plugin*()>(entry_point)();
  if (table == nullptr) fail(ErrorCode::unavailable, "its {} returned no table; rebuild it", entry_point);
  return *table;
}

void check_version(const sheaf_plugin& table) {
  // The size and the version lead the table in every major version. The rest means nothing until the major is right.
  constexpr std::size_t version_end = offsetof(sheaf_plugin, priority);
  constexpr std::size_t required_end = offsetof(sheaf_plugin, wait);
  if (table.struct_size >= version_end && table.abi_major != SHEAF_ABI_MAJOR) {
    fail(ErrorCode::unavailable, "it has plugin ABI {}.{}, and this Sheaf needs {}.x; rebuild it against this Sheaf",
         table.abi_major, table.abi_minor, int{SHEAF_ABI_MAJOR});
  }
  if (table.struct_size < required_end) {
    fail(ErrorCode::unavailable, "its table has {} bytes, and needs at least {}; rebuild it against this Sheaf",
         table.struct_size, required_end);
  }
}

/// Drops what a newer minor version added, and leaves null what an older one lacks.
sheaf_plugin full_size_copy(const sheaf_plugin& exported) {
  const std::size_t whole_slots = exported.struct_size - exported.struct_size % sizeof(void*);
  sheaf_plugin table{};
  std::memcpy(&table, &exported, std::min(whole_slots, sizeof table));
  table.struct_size = sizeof table;
  return table;
}

void check_required_slots(const sheaf_plugin& table) {
  const std::initializer_list<std::pair<const char*, bool>> slots = {
      {"list_devices", table.list_devices != nullptr},
      {"open", table.open != nullptr},
      {"close", table.close != nullptr},
      {"allocate", table.allocate != nullptr},
      {"free", table.free != nullptr},
      {"read", table.read != nullptr},
      {"write", table.write != nullptr},
      {"compile", table.compile != nullptr},
      {"run", table.run != nullptr},
      {"release_plan", table.release_plan != nullptr},
  };
  for (const auto& [name, filled] : slots) {
    if (!filled) fail(ErrorCode::unavailable, "its table lacks the required function '{}'; tell its author", name);
  }
}

}  // namespace

Plugin load_plugin(std::string name, const std::string& path) {
  const sheaf_plugin& exported = exported_table(path);
  check_version(exported);
  const sheaf_plugin table = full_size_copy(exported);
  check_required_slots(table);
  return {.name = std::move(name), .identity = &exported, .table = table};
}

std::vector<std::string> list_devices(const Plugin& plugin) {
  const auto found = [](void* names, const char* name) {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name != nullptr ? name : "");
  };
  std::vector<std::string> names;
  sheaf_error error{};
  const sheaf_code code = plugin.table.list_devices(found, &names, &error);
  if (code != SHEAF_OK) fail(detail::error_code_of(code), "{}", detail::message_of(error));
  return names;
}

}  // namespace sheaf::loader
