#include "plugin_file.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>
#include <system_error>
#include <vector>

#include "elf_file.hpp"

namespace sheaf::loader {
namespace {

namespace fs = std::filesystem;

/// The folders that a library searches relative to itself. The others are the system's to keep in order.
std::vector<fs::path> own_folders(const ElfFile& library, const fs::path& path) {
  std::vector<std::string> entries;
  boost::split(entries, library.search_path, [](char letter) { return letter == ':'; });
  std::vector<fs::path> folders;
  for (const std::string& entry : entries) {
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (entry.starts_with(origin)) folders.emplace_back(path.parent_path().native() + entry.substr(origin.size()));
    }
  }
  return folders;
}

bool is_in_process(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// Nothing if the dynamic linker would not take this file for `name`.
std::optional<ElfFile> read_dependency(const fs::path& folder, const std::string& name) {
  try {
    return read_elf_file(folder / name);
  } catch (const BadLibrary& defect) {
    if (defect.passed_over || is_in_process(name)) return std::nullopt;
    throw BadLibrary(fmt::format("it needs {}, but {}", (folder / name).native(), defect.what()));
  }
}

/// Reads the libraries that come with this one, and theirs.
void check_dependencies(const ElfFile& library, const fs::path& path, std::set<std::string>& seen) {
  const std::vector<fs::path> folders = own_folders(library, path);
  for (const std::string& name : library.needed) {
    if (!seen.insert(name).second) continue;
    for (const fs::path& folder : folders) {
      if (const std::optional<ElfFile> dependency = read_dependency(folder, name)) {
        check_dependencies(*dependency, folder / name, seen);
        break;
      }
    }
  }
}

}  // namespace

std::string real_file(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return error ? path : real.native();
}

std::string file_defect(const std::string& path) {
  try {
    const ElfFile plugin = read_elf_file(path);
    if (!plugin.mentions(entry_point)) {
      return fmt::format("the file does not export {}, so it is not a Sheaf backend; remove or rebuild it",
                         entry_point);
    }
    std::set<std::string> seen;
    check_dependencies(plugin, real_file(path), seen);
    return "";
  } catch (const BadLibrary& defect) {
    return defect.what();
  }
}

}  // namespace sheaf::loader
