#include "sheaf/byte_files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <locale>
#include <optional>
#include <utility>

#include "compression/gzip.hpp"
#include "files/destination.hpp"
#include "files/explaining.hpp"
#include "support/access.hpp"
#include "support/descriptor.hpp"

namespace sheaf {
namespace detail {

/// Holds one piece of the file, from which it learns whether that is gzip without seeking back.
class InputState {
 public:
  InputState(const std::string& path, std::string attempt)
      : attempt_(std::move(attempt)),
        file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    require_success(static_cast<bool>(file_));
    unread_ = next_piece();
    if (starts_like_gzip(unread_)) gzip_.emplace(unread_, [this] { return next_piece(); });
  }

  std::size_t read(std::span<std::byte> bytes) {
    return explaining(attempt_, [&] { return gzip_ ? gzip_->read(bytes) : read_plain(bytes); });
  }

 private:
  std::size_t read_plain(std::span<std::byte> bytes) {
    const std::size_t held = std::min(bytes.size(), unread_.size());
    std::ranges::copy(unread_.first(held), bytes.begin());
    unread_ = unread_.subspan(held);
    return held + fill(bytes.subspan(held));
  }

  std::span<const std::byte> next_piece() { return std::span(piece_).first(fill(piece_)); }

  /// Reads nothing after the end, for which a terminal would wait again.
  std::size_t fill(std::span<std::byte> bytes) {
    std::size_t filled = 0;
    while (filled < bytes.size() && !ended_) {
      const ssize_t got = TEMP_FAILURE_RETRY(::read(file_.get(), &bytes[filled], bytes.size() - filled));
      require_success(got >= 0);
      filled += got;
      ended_ = got == 0;
    }
    return filled;
  }

  std::string attempt_;
  Descriptor file_;
  bool ended_ = false;
  std::array<std::byte, 1U << 16U> piece_{};
  std::span<const std::byte> unread_;  // of the first piece
  std::optional<GzipReader> gzip_;
};

struct OutputState {
  std::string attempt;
  Destination destination;
  bool gzip;
};

}  // namespace detail

InputFile::InputFile(const std::string& path) {
  const std::string attempt = path == "-" ? "cannot read standard input" : fmt::format("cannot read '{}'", path);
  detail::explaining(attempt, [&] { state_ = std::make_shared<detail::InputState>(path, attempt); });
}

std::size_t InputFile::read(std::span<std::byte> bytes) const { return held(state_, "InputFile").read(bytes); }

OutputFile::OutputFile(const std::string& path) {
  using detail::Destination;
  const std::string attempt = path == "-" ? "cannot write standard output" : fmt::format("cannot write '{}'", path);
  detail::explaining(attempt, [&] {
    Destination destination = path == "-" ? Destination(STDOUT_FILENO) : Destination(path);
    destination.rehearse();
    const bool gzip = boost::iends_with(path, ".gz", std::locale::classic());
    state_ = std::make_shared<detail::OutputState>(detail::OutputState{attempt, std::move(destination), gzip});
  });
}

void OutputFile::save(const std::function<void(const Sink&)>& produce) const {
  const detail::OutputState& state = held(state_, "OutputFile");
  const detail::Writer produce_gzip = [&](const Sink& sink) {
    detail::GzipWriter writer(sink, detail::GzipWriter::fastest);
    produce([&](std::span<const std::byte> bytes) { writer.write(bytes); });
    writer.finish();
  };
  detail::explaining(state.attempt, [&] { state.destination.save(state.gzip ? produce_gzip : produce); });
}

}  // namespace sheaf
