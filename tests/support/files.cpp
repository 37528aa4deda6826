#include "support/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace sheaf::test {
namespace {

[[noreturn]] void throw_errno(const fs::path& path) { throw std::system_error(errno, std::generic_category(), path); }

fs::path new_folder_in(const fs::path& parent) {
  std::string pattern = fs::canonical(parent) / "sheaf-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_errno(pattern);
  return pattern;
}

}  // namespace

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw_errno(path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw_errno(path);
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) : root(new_folder_in(parent)) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(root, ignored);
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

WorkingFolder::WorkingFolder(const fs::path& parent) : TemporaryFolder(parent) { fs::current_path(root); }

WorkingFolder::~WorkingFolder() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
}

}  // namespace sheaf::test
