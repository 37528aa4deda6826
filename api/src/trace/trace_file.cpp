#include "trace/trace_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <span>
#include <string_view>

#include "support/fail.hpp"

namespace sheaf::detail {
namespace {

constexpr std::string_view array_end = "\n]";

/// Tells this process's traces from those of an earlier one, which may have had the same id.
const auto library_loaded_at = std::chrono::system_clock::now().time_since_epoch().count();

std::string array_start() {
  return fmt::format(R"([{{"ph":"M","name":"sheaf","pid":0,"tid":0,"args":{{"program_started":"{}"}}}})",
                     library_loaded_at);
}

/// The locks lie on the file's first two bytes. All who have it open share the first, and a writer holds the second.
enum class TraceLock : std::uint8_t { use, turn };

struct flock lock_request(TraceLock which, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(which), .l_len = 1, .l_pid = 0};
}

bool set_lock(const Descriptor& file, TraceLock which, short type) {
  const struct flock request = lock_request(which, type);
  return TEMP_FAILURE_RETRY(fcntl(file.get(), F_OFD_SETLKW, &request)) == 0;
}

bool has_other_users(const Descriptor& file) {
  struct flock request = lock_request(TraceLock::use, F_WRLCK);
  require_success(fcntl(file.get(), F_OFD_GETLK, &request) == 0);
  return request.l_type != F_UNLCK;
}

class WritersTurn {
 public:
  explicit WritersTurn(const Descriptor& file) : file_(file) {
    require_success(set_lock(file, TraceLock::turn, F_WRLCK));
  }
  WritersTurn(const WritersTurn&) = delete;
  WritersTurn& operator=(const WritersTurn&) = delete;
  ~WritersTurn() { set_lock(file_, TraceLock::turn, F_UNLCK); }

 private:
  const Descriptor& file_;
};

bool began_in_this_process(const Descriptor& file) {
  const std::string own = array_start();
  std::string found(own.size(), '\0');
  require_success(pread(file.get(), found.data(), found.size(), 0) >= 0);
  return found == own;
}

/// Makes `text` all that the file holds from `offset` on.
void end_file_with(const Descriptor& file, off_t offset, std::string_view text) {
  require_success(ftruncate(file.get(), offset) == 0 && lseek(file.get(), offset, SEEK_SET) >= 0);
  file.write(std::as_bytes(std::span(text)));
}

}  // namespace

TraceFile::TraceFile(const std::string& path, const char* source) {
  const auto refuse = [&](std::string_view cause) {
    fail(ErrorCode::invalid_argument, "{} is '{}', to which no trace can be written: {}", source, path, cause);
  };
  try {
    file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
    struct stat status {};
    require_success(file_ && fstat(file_.get(), &status) == 0);
    if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
    identity_ = {status.st_dev, status.st_ino};
    join();
  } catch (const std::system_error& error) {
    refuse(error.code().message());
  }
}

void TraceFile::join() {
  const WritersTurn turn(file_);
  if (!has_other_users(file_) && !began_in_this_process(file_)) begin_afresh();
  require_success(set_lock(file_, TraceLock::use, F_RDLCK));
}

void TraceFile::begin_afresh() const { end_file_with(file_, 0, array_start().append(array_end)); }

void TraceFile::append(std::string events) try {
  if (generation_ != fork_generation) return;
  events += array_end;
  const std::scoped_lock lock(mutex_);
  const WritersTurn turn(file_);
  if (lseek(file_.get(), 0, SEEK_END) < std::ssize(array_end)) begin_afresh();  // someone has emptied it
  const off_t last_event_end = lseek(file_.get(), -std::ssize(array_end), SEEK_END);
  try {
    file_.write(std::as_bytes(std::span(events)));
  } catch (const std::system_error&) {
    end_file_with(file_, last_event_end, array_end);
  }
} catch (const std::system_error&) {  // the work matters more than its trace
}

}  // namespace sheaf::detail
