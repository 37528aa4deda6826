// Room on disk for what must not be held in memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace word2vec {

/// A file without a name in the folder for temporary files, so that nothing is left however the program ends. Threads
/// may use different parts of it at once.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// Returns the offset of the bytes.
  std::int64_t append(std::span<const std::byte> bytes);
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  void read(std::int64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string folder_;
  int file_ = -1;
  std::atomic<std::int64_t> size_ = 0;
};

}  // namespace word2vec
