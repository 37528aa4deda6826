// What a process leaves behind when a signal meets it in the middle of a write.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <functional>

#include "samples.hpp"
#include "sheaf/byte_files.hpp"
#include "support/processes.hpp"

namespace sheaf::test::files {
namespace {

/// From now on, this process is told what NFS says when it asks for a file without a name.
void lack_nameless_files() {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
                         BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                         BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(steps), steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) _exit(2);
}

void save_around(const std::function<void()>& half_way) {
  OutputFile("out").save([&](const OutputFile::Sink& write) {
    write(std::as_bytes(std::span("ne", 2)));
    half_way();
    write(std::as_bytes(std::span("w", 1)));
  });
}

TEST_SUITE_BEGIN("interruption");

TEST_CASE_FIXTURE(WorkingFolder, "Ctrl-C in the middle of an array leaves only the old file") {
  write_file("out", "old");
  const Array array = counting_array(DataType::f32, {10'000});
  CHECK(-SIGINT == ending_of([&] {
    // The limit sends its signal once part of the file is written.
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGINT, SIG_DFL);
    std::signal(SIGXFSZ, [](int) { std::raise(SIGINT); });
    write_npy(array, "out");
  }));
  CHECK(read_file("out") == "old");
  CHECK(names() == Words{"out"});
}

TEST_CASE_FIXTURE(WorkingFolder, "where a draft must have a name, an ending signal or an error removes it") {
  write_file("out", "old");
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    CHECK(-signal == ending_of([&] {
      lack_nameless_files();
      std::signal(signal, SIG_DFL);
      save_around([&] { std::raise(names().size() == 2 ? signal : SIGKILL); });
    }));
  }
  CHECK(1 == ending_of([] {
          lack_nameless_files();
          save_around([] { throw Error(ErrorCode::io_failed, "stopped"); });
        }));
  CHECK(read_file("out") == "old");
  CHECK(names() == Words{"out"});
}

TEST_CASE_FIXTURE(WorkingFolder, "a signal that is ignored or handled, or that ends a forked child, stops no write") {
  CHECK(0 == ending_of([] {
          lack_nameless_files();
          std::signal(SIGHUP, SIG_IGN);
          std::signal(SIGINT, [](int) {});
          save_around([] {
            std::raise(SIGHUP);
            std::raise(SIGINT);
            ending_of([] { std::raise(SIGTERM); });
          });
        }));
  CHECK(read_file("out") == "new");
  CHECK(names() == Words{"out"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace sheaf::test::files
