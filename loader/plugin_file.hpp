// What can be told about a plugin by reading its file.
#pragma once

#include <string>

namespace sheaf::loader {

inline constexpr const char* entry_point = "sheaf_plugin_entry";

/// The path to load a plugin by. It has no links, so that the plugin finds the libraries beside its real file.
std::string real_file(const std::string& path);

/// Why the file is not a whole plugin for this processor, with the remedy; empty if it is. The dynamic linker cannot be
/// left to say: it dies of SIGBUS on a cut file, blocks on a pipe, calls a foreign file missing, and runs the
/// initialisers of any library.
std::string file_defect(const std::string& path);

}  // namespace sheaf::loader
