// Bytes that have a path for as long as this lives.
#pragma once

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) {
    REQUIRE(write(file_, bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(file_); }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(file_); }

 private:
  int file_ = memfd_create("input", MFD_CLOEXEC);
};
