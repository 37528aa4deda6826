// Removing a file that was not finished, also when a signal ends the process.
#pragma once

#include <atomic>
#include <string>

namespace sheaf::detail {

struct Removal;

/// Takes over those of SIGHUP, SIGINT, SIGQUIT and SIGTERM that have their default action. They still end the process,
/// and first remove every unfinished file. A signal that the program handles or ignores is left alone.
class UnfinishedFile {
 public:
  /// The file need not exist yet.
  explicit UnfinishedFile(const std::string& path);
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;

  /// Removes the file, unless it is kept.
  ~UnfinishedFile();

  void keep() noexcept;

 private:
  std::atomic<const Removal*>* slot_;  // null once the file is kept
};

}  // namespace sheaf::detail
