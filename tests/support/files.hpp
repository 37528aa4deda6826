// Whole files, and temporary folders to put them in.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace sheaf::test {

namespace fs = std::filesystem;

/// Both throw if they cannot open the file.
std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);

/// A new, empty folder. The destructor removes it, with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Sorted, with the hidden ones.
  [[nodiscard]] std::vector<std::string> names() const;

  const fs::path root;  ///< Absolute, and free of links.
};

/// One that is the current folder for as long as it lives.
class WorkingFolder : public TemporaryFolder {
 public:
  explicit WorkingFolder(const fs::path& parent = fs::temp_directory_path());
  ~WorkingFolder();

 private:
  fs::path previous_ = fs::current_path();
};

}  // namespace sheaf::test
