// A new file that takes another's place once it is whole, and otherwise leaves nothing behind.
#pragma once

#include <filesystem>
#include <optional>

#include "files/unfinished_file.hpp"
#include "support/descriptor.hpp"

namespace sheaf::detail {

/// It lies in its target's folder without a name, so the system removes it however the process ends. A file system
/// that has no such files, as NFS, gets a hidden UnfinishedFile. Failures throw Error or std::system_error.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target);

  [[nodiscard]] const Descriptor& file() const noexcept { return file_; }

  /// If only the renaming fails, the work is not lost: the draft stays, and the error names it.
  void replace_target();

 private:
  void copy_permissions() const;

  std::filesystem::path target_;
  std::filesystem::path hidden_name_;
  std::optional<UnfinishedFile> named_;
  Descriptor file_;
};

}  // namespace sheaf::detail
