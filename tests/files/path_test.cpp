// What happens to the files around a read or a write.
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "samples.hpp"

namespace sheaf::test::files {
namespace {

using enum ErrorCode;

Array sample_array() { return counting_array(DataType::f32, {2, 3}); }

TEST_CASE_FIXTURE(WorkingFolder, "each format goes to a path and back, and is recognised by its content") {
  write_npy(sample_array(), fs::path("a"));
  write_nd4j(sample_array(), "b");
  write_nd4j_buffer(counting(DataType::i64, 6), "c");
  CHECK(names() == Words{"a", "b", "c"});
  const Doubles values{1, 2, 3, 4, 5, 6};
  CHECK(values_of(read_npy(backend(), "a")) == values);
  CHECK(values_of(read_nd4j(backend(), "b")) == values);
  CHECK(read_nd4j_buffer(backend(), "c").to_vector<double>() == values);
  CHECK(ArrayFile(backend(), "a").format() == FileFormat::npy);
  CHECK(ArrayFile(backend(), "b").format() == FileFormat::nd4j);
  CHECK(ArrayFile(backend(), "c").format() == FileFormat::nd4j_buffer);
  CHECK(values_of(ArrayFile(backend(), "c").array()) == values);
}

TEST_CASE_FIXTURE(WorkingFolder, "an array that is cut after its shape is not taken for a buffer record") {
  write_file("cut", shape_record(era_d, {1, 2, 1, 8192, 1, 'c'}));
  check_error(invalid_argument, {"cut short"}, [] { (void)ArrayFile(backend(), "cut"); });
}

TEST_CASE_FIXTURE(WorkingFolder, "an array whose shape record has a wrong length is not taken for a buffer record") {
  const std::string rest = big(Longs{1, 200, 1, 8192, 1, 'c'}) + float_record(era_d, Floats(200));
  for (const std::int64_t length : {0, 3, 5, 70}) {
    write_file("damaged", record(era_d, length, "LONG", rest));
    check_error(invalid_argument, {"shape", "words"}, [] { (void)ArrayFile(backend(), "damaged"); });
  }
  write_file("buffer", shape_record(era_d, {0, 1, 2, 3, 'c'}));
  CHECK(values_of(ArrayFile(backend(), "buffer").array()) == Doubles{0, 1, 2, 3, 'c'});
}

TEST_CASE_FIXTURE(WorkingFolder, "a path or a stream that cannot be used is named, with the cause") {
  fs::create_directory("folder");
  fs::create_symlink("loop", "loop");
  check_error(io_failed, {"missing.npy", "No such file"}, [] { (void)read_npy(backend(), "missing.npy"); });
  check_error(io_failed, {"folder", "directory"}, [] { (void)read_nd4j(backend(), "folder"); });
  check_error(io_failed, {"folder", "directory"}, [] { write_npy(sample_array(), "folder"); });
  check_error(io_failed, {"missing/a.npy", "No such file"}, [] { write_npy(sample_array(), "missing/a.npy"); });
  check_error(io_failed, {"loop", "symbolic links"}, [] { write_npy(sample_array(), "loop"); });
  std::fstream closed("missing.npy", std::ios::in);
  check_error(io_failed, {"not open"}, [&] { (void)read_npy(backend(), closed); });
  check_error(io_failed, {"not open"}, [&] { write_npy(sample_array(), closed); });
  CHECK(names() == Words{"folder", "loop"});
}

TEST_CASE_FIXTURE(WorkingFolder, "a refused write leaves the old file, and nothing else") {
  write_file("old", "old");
  const Array array = counting_array(DataType::bf16, {2});
  check_error(unsupported, {"old", "bf16"}, [&] { write_npy(array, "old"); });
  check_error(unsupported, {"new", "bf16"}, [&] { write_npy(array, "new"); });
  CHECK(read_file("old") == "old");
  CHECK(names() == Words{"old"});
}

TEST_CASE_FIXTURE(WorkingFolder, "a new file follows the umask, and a replaced one keeps its permissions") {
  const mode_t previous = umask(027);
  write_file("old", "old");
  fs::permissions("old", fs::perms{0604});
  write_npy(sample_array(), "old");
  write_npy(sample_array(), "new");
  umask(previous);
  CHECK(fs::status("old").permissions() == fs::perms{0604});
  CHECK(fs::status("new").permissions() == fs::perms{0640});
}

TEST_CASE_FIXTURE(WorkingFolder, "a write-protected file is not replaced") {
  write_file("protected", "old");
  write_file("open", "old");
  fs::permissions("protected", fs::perms::owner_read);
  const Array array = sample_array();
  const std::string bytes = npy_bytes(array);
  // Root may write any file only through its capabilities, and a thread can give up its own.
  std::async(std::launch::async, [&] {
    __user_cap_header_struct this_thread{_LINUX_CAPABILITY_VERSION_3, 0};
    const __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
    REQUIRE(syscall(SYS_capset, &this_thread, none) == 0);
    check_error(io_failed, {"Permission denied"}, [&] { write_npy(array, "protected"); });
    write_npy(array, "open");
  }).get();
  CHECK(read_file("protected") == "old");
  CHECK(read_file("open") == bytes);
}

TEST_CASE_FIXTURE(WorkingFolder, "symbolic links stay, and their target is written, even if it is new") {
  fs::create_directory("folder");
  fs::create_symlink("target", "folder/inner");
  fs::create_symlink("folder/inner", "outer");
  write_npy(sample_array(), "outer");
  CHECK(read_file("folder/target") == npy_bytes(sample_array()));
  write_nd4j(sample_array(), "outer");
  CHECK(read_file("folder/target") == nd4j_bytes(sample_array()));
  CHECK(fs::is_symlink("outer"));
  CHECK(fs::is_symlink("folder/inner"));
}

TEST_CASE_FIXTURE(WorkingFolder, "a named pipe is written, not replaced") {
  REQUIRE(mkfifo("pipe", 0600) == 0);
  const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
  write_npy(sample_array(), "pipe");
  std::string bytes(1000, '\0');
  bytes.resize(std::max<ssize_t>(read(reader, bytes.data(), bytes.size()), 0));
  close(reader);
  CHECK(bytes == npy_bytes(sample_array()));
  CHECK(fs::is_fifo("pipe"));
}

TEST_CASE("a descriptor may be a socket, as the standard output of a service is") {
  int ends[2] = {};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  CHECK_NOTHROW(write_npy(sample_array(), "/dev/fd/" + std::to_string(ends[0])));
  close(ends[0]);
  std::string bytes(1000, '\0');
  bytes.resize(std::max<ssize_t>(recv(ends[1], bytes.data(), bytes.size(), MSG_WAITALL), 0));
  close(ends[1]);
  CHECK(bytes == npy_bytes(sample_array()));
}

}  // namespace
}  // namespace sheaf::test::files
