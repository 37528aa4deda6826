// Files of a program's own formats, named as on a command line: "-" is a standard stream, and gzip is looked after.
//
// Calls block until the system has given or taken the bytes. Copies of a handle share one file, which only one thread
// may use at a time. An Error names the file.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "sheaf/export.hpp"

namespace sheaf {

namespace detail {
class InputState;
struct OutputState;
}  // namespace detail

/// A file that is read once, from start to end, so it may be a pipe. It is decompressed if its content is gzip.
class SHEAF_API InputFile {
 public:
  /// "-" is standard input. Waits for the first bytes.
  explicit InputFile(const std::string& path);

  /// Fills `bytes`, or as much as the file has left, and returns the count. Gzip data that is cut or damaged, or is
  /// followed by anything but more gzip or zeros, is an `invalid_argument` error. Its checksum is at its end, so only a
  /// read that falls short proves the data right.
  [[nodiscard]] std::size_t read(std::span<std::byte> bytes) const;

 private:
  std::shared_ptr<detail::InputState> state_;
};

/// A file that is replaced only by a complete one, as with `write_npy`. It is gzipped if its name ends with ".gz".
class SHEAF_API OutputFile {
 public:
  /// Takes all the bytes, or throws.
  using Sink = std::function<void(std::span<const std::byte>)>;

  /// "-" is standard output. Throws if the path cannot be written, so make this before any long work. It changes no
  /// file, and opens a pipe or a device.
  explicit OutputFile(const std::string& path);

  /// Saves what `produce` gives to its sink. If that throws, or the process is interrupted, the old file stays.
  void save(const std::function<void(const Sink&)>& produce) const;

 private:
  std::shared_ptr<const detail::OutputState> state_;
};

}  // namespace sheaf
