// All that the loader needs of the rest of the library.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "sheaf/backend.hpp"
#include "sheaf/plugin/abi.h"

namespace sheaf::detail {

class TraceFile;

/// Opens a backend, or throws the plugin's code and message as an Error. The caller has checked the table's version and
/// required slots, and has set to null the slots that an older plugin lacks. `trace` may be null.
std::shared_ptr<BackendState> open_backend(const sheaf_plugin& table, std::string name,
                                           const std::map<std::string, std::string>& options,
                                           std::shared_ptr<TraceFile> trace);

Backend backend_handle(std::shared_ptr<BackendState> state);

}  // namespace sheaf::detail
