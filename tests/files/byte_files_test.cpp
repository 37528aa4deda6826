// InputFile and OutputFile.
#include "sheaf/byte_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <stdexcept>

#include "samples.hpp"
#include "sheaf/compression.hpp"

namespace sheaf::test::files {
namespace {

std::string unpacked(const std::string& path, std::size_t piece_size = 1000) {
  const InputFile file(path);
  std::string all;
  std::string piece(piece_size, '\0');
  while (const std::size_t got = file.read(std::as_writable_bytes(std::span(piece)))) all.append(piece, 0, got);
  return all;
}

void save_text(const OutputFile& file, std::string_view text) {
  file.save([&](const OutputFile::Sink& write) { write(std::as_bytes(std::span(text))); });
}

std::string decompressed(const std::string& payload, std::int64_t length) {
  const auto bytes = std::as_bytes(std::span(payload));
  const std::vector<std::byte> all =
      decompress(upload_compressed(backend(), bytes, Codec::gzip, DataType::u8, length)).to_bytes();
  return {reinterpret_cast<const char*>(all.data()), all.size()};
}

TEST_CASE_FIXTURE(WorkingFolder, "a plain input file comes as it is, whatever its size") {
  for (const std::size_t size : {0, 1, 65'536, 200'001}) {
    const std::string bytes(size, '\x1F');
    write_file("plain", bytes);
    CHECK((unpacked("plain") == bytes));
  }
  check_error(ErrorCode::io_failed, {"cannot read 'missing'", "No such file"}, [] { unpacked("missing"); });
}

TEST_CASE_FIXTURE(WorkingFolder, "every member of gzip data is read, and zeros may pad it") {
  const std::string members = gzip("") + gzip("one ") + gzip("") + gzip("two") + gzip("");
  for (const std::size_t padding : {0, 1, 100'000}) {
    const std::string bytes = members + std::string(padding, '\0');
    write_file("joined", bytes);
    CHECK(unpacked("joined", 1) == "one two");
    CHECK(unpacked("joined", 7) == "one two");
    CHECK(decompressed(bytes, 7) == "one two");
  }
  check_error(ErrorCode::invalid_argument, {"does not hold 4 bytes"}, [&] { decompressed(members, 4); });

  // With an odd size, the pieces in which the file is read end at each byte of a member.
  const std::string member = gzip("x");
  REQUIRE(member.size() % 2 == 1);
  std::string many;
  for (int i = 0; i < 70'000; ++i) many += member;
  write_file("many", many);
  CHECK((unpacked("many") == std::string(70'000, 'x')));
}

TEST_CASE_FIXTURE(WorkingFolder, "nothing else may follow gzip data") {
  const std::string next = gzip("two");
  const std::pair<std::string, const char*> tails[] = {{"two", "followed by bytes that are not gzip"},
                                                       {std::string(100'000, '\0') + next, "not gzip"},
                                                       {"?" + next.substr(1), "not gzip"},
                                                       {"\x1F?" + next.substr(2), "corrupt"},
                                                       {next.substr(0, 1), "cut short"},
                                                       {next.substr(0, 10), "cut short"}};
  for (const auto& [tail, cause] : tails) {
    const std::string bytes = gzip("one") + tail;
    write_file("joined", bytes);
    check_error(ErrorCode::invalid_argument, {"joined", cause}, [] { unpacked("joined"); });
    check_error(ErrorCode::invalid_argument, {cause}, [&] { decompressed(bytes, 3); });
  }
}

TEST_CASE_FIXTURE(WorkingFolder, "an ND4J record's GZIP data follows the same rules") {
  const std::string inner = float_record(era_d, {1, 2});
  const std::string members = gzip(inner.substr(0, 30)) + gzip(inner.substr(30));
  write_file("good", compressed_record(era_d, "GZIP", members, 2));
  CHECK(read_nd4j_buffer(backend(), "good").to_vector<float>() == Floats{1, 2});
  write_file("bad", compressed_record(era_d, "GZIP", members + "x", 2));
  check_error(ErrorCode::invalid_argument, {"not gzip"}, [] { (void)read_nd4j_buffer(backend(), "bad"); });
}

TEST_CASE_FIXTURE(WorkingFolder, "an output file is gzip if its name says so") {
  save_text(OutputFile("a"), "text");
  save_text(OutputFile("a.GZ"), "text");
  CHECK(read_file("a") == "text");
  CHECK(read_file("a.GZ").starts_with("\x1F\x8B"));
  CHECK(unpacked("a.GZ") == "text");
}

TEST_CASE_FIXTURE(WorkingFolder, "an output file is replaced only by a complete one") {
  write_file("out", "old");
  const OutputFile output("out");
  CHECK(names() == Words{"out"});
  const auto stop_half_way = [](const OutputFile::Sink& write) {
    write(std::vector<std::byte>(100'000));
    throw std::range_error("stopped");
  };
  CHECK_THROWS_AS(output.save(stop_half_way), std::range_error);
  CHECK(read_file("out") == "old");
  CHECK(names() == Words{"out"});
}

TEST_CASE_FIXTURE(WorkingFolder, "a complete file that cannot take its place is kept") {
  const OutputFile output("out");
  std::filesystem::create_directory("out");
  check_error(ErrorCode::io_failed, {"the new file is"}, [&] { save_text(output, "new"); });
  CHECK(read_file(names().front()) == "new");
}

TEST_CASE_FIXTURE(WorkingFolder, "an output file that cannot be written is refused at once") {
  std::filesystem::create_symlink("loop", "loop");
  for (const std::string& path : Words{"missing/out", ".", "missing/", "loop", "", std::string(300, 'n')}) {
    check_error(ErrorCode::io_failed, {"cannot write"}, [&] { const OutputFile file(path); });
  }
  check_error(ErrorCode::io_failed, {"No space left"}, [] { save_text(OutputFile("/dev/full"), "text"); });
}

TEST_CASE("an output file waits for a pipe that does not block") {
  int ends[2] = {};
  REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
  const std::string text(3'000'000, 'x');
  std::future<std::string> received;
  {
    const OutputFile output("/dev/fd/" + std::to_string(ends[1]));
    received = std::async(std::launch::async, [&] { return unpacked("/dev/fd/" + std::to_string(ends[0]), 10); });
    close(ends[1]);
    save_text(output, text);
  }
  CHECK((received.get() == text));
  close(ends[0]);
}

constexpr std::size_t past_4_gib = (std::size_t{1} << 32U) + 5;

TEST_CASE_FIXTURE(WorkingFolder, "gzip takes more than 4 GiB in one piece" * doctest::test_suite("huge file")) {
  // Pages that are only read take no memory.
  void* const zeros =
      mmap(nullptr, past_4_gib, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(zeros != MAP_FAILED);
  const std::span bytes(static_cast<std::byte*>(zeros), past_4_gib);
  bytes[past_4_gib - 2] = std::byte{7};
  OutputFile("huge.gz").save([&](const OutputFile::Sink& write) { write(bytes); });
  munmap(zeros, past_4_gib);

  const InputFile file("huge.gz");
  std::vector<std::byte> piece(1U << 18U);
  std::size_t total = 0;
  for (std::size_t got = piece.size(); got == piece.size(); total += got) got = file.read(piece);
  CHECK(total == past_4_gib);
  CHECK(piece[3] == std::byte{7});
}

TEST_CASE("a buffer of more than 4 GiB is compressed and decompressed" * doctest::test_suite("huge buffer")) {
  if (std::getenv("SHEAF_TEST_HUGE") == nullptr) {
    MESSAGE("skipped: SHEAF_TEST_HUGE is not set; the test is slow, and takes 5 GB of memory");
    return;
  }
  constexpr std::int64_t length = past_4_gib;
  DataBuffer huge = backend().zeros(DataType::u8, length);
  huge.put(length - 2, 7);
  const DataBuffer packed = compress(huge, Codec::gzip);
  huge.destroy();
  huge = decompress(packed);
  CHECK(huge.length() == length);
  CHECK(huge.read<float>({.offset = length - 3}) == Floats{0, 7, 0});
  CHECK(huge.get<int>(3) == 0);
}

}  // namespace
}  // namespace sheaf::test::files
