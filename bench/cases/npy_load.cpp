// Loading a large .npy file from the page cache, against numpy.load in a Python process that waits for its turn.
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <numeric>
#include <stdexcept>
#include <system_error>

#include "contest.hpp"
#include "sheaf/files.hpp"
#include "sheaf/loader.hpp"
#include "sheaf/shape_helper.hpp"

namespace sheaf::bench {
namespace {

constexpr std::int64_t npy_length = 100'000'000;
constexpr std::int64_t period = 1000;
constexpr std::int64_t expected_sum = npy_length / period * (period * (period - 1) / 2);

/// Answers each line with one: NumPy's version, the sum of the file's values, or the size of a fresh load.
constexpr const char* script = R"(
import sys
try:
    import numpy
except ImportError:
    sys.exit()
for request in map(str.strip, sys.stdin):
    if request == "version":
        print(numpy.__version__, flush=True)
    elif request == "sum":
        print(int(numpy.load(sys.argv[1]).sum(dtype="f8")), flush=True)
    else:
        print(numpy.load(sys.argv[1]).size, flush=True)
)";

/// The script, run by the `python3` on the search path.
class Python {
 public:
  explicit Python(const std::string& file) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    const std::array<const char*, 5> words{"python3", "-c", script, file.c_str(), nullptr};
    if (posix_spawnp(&child_, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ) != 0) child_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
  }
  Python(const Python&) = delete;
  Python& operator=(const Python&) = delete;
  ~Python() {
    close(socket_);
    if (child_ != 0) waitpid(child_, nullptr, 0);
  }

  /// Empty if the process is gone, or never started.
  [[nodiscard]] std::string ask(const std::string& request) const {
    send(socket_, (request + '\n').data(), request.size() + 1, MSG_NOSIGNAL);
    std::string answer;
    for (char letter = 0; read(socket_, &letter, 1) == 1 && letter != '\n';) answer += letter;
    return answer;
  }

 private:
  pid_t child_ = 0;
  int socket_ = -1;
};

struct TemporaryFile {
  std::string path = std::filesystem::temp_directory_path() / fmt::format("sheaf-bench-{}.npy", getpid());

  ~TemporaryFile() { unlink(path.c_str()); }
};

void write_sample(const Backend& cpu, const std::string& path) {
  std::vector<float> values(npy_length);
  for (std::int64_t i = 0; i < npy_length; ++i) values[i] = static_cast<float>(i % period);
  write_npy({cpu.wrap(values), cpu.shapes().vector(DataType::f32, npy_length)}, path);
}

double sum_of(const Array& array) {
  const Mapping<const float> values = array.buffer().map<const float>();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void require(bool right, const std::string& library) {
  if (!right) throw std::runtime_error(library + " loaded other values than were written");
}

Cells measure(int rounds) {
  const TemporaryFile file;
  const Python python(file.path);
  const std::string version = python.ask("version");
  if (version.empty()) return {"", "", "skipped: there is no python3 with NumPy", "", "", ""};

  const Backend cpu = load_backend("cpu");
  write_sample(cpu, file.path);
  require(sum_of(read_npy(cpu, file.path)) == expected_sum, "Sheaf");
  require(python.ask("sum") == std::to_string(expected_sum), "NumPy");

  // Both sides load into new pages and give them back, so the pool does not help.
  cpu.set_pool_limit(0);
  const std::vector<double> seconds = time_interleaved(
      {{"Sheaf", "", [&] { require(read_npy(cpu, file.path).shape().length() == npy_length, "Sheaf"); }},
       {"NumPy", "", [&] { require(python.ask("load") == std::to_string(npy_length), "NumPy"); }}},
      rounds);
  Cells cells{fmt::format("{:.1f}", seconds[0] * 1e3), fmt::format("{:.1f}", seconds[1] * 1e3), version};
  for (const std::string& cell : ratio_cells(seconds[1] / seconds[0], 0.9)) cells.push_back(cell);
  return cells;
}

}  // namespace

Group npy_load_cases() {
  return {"Loading a .npy file from the page cache, ms",
          {"Sheaf", "numpy.load", "NumPy", "Ratio", "Target", "Met"},
          {{"npy load 400 MB", measure}}};
}

}  // namespace sheaf::bench
