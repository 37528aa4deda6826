// Files that are not plugins, and plugins of other versions.
#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <string>

#include "sandbox.hpp"

namespace sheaf::test {
namespace {

/// The backend "bad" gives its path and cause when named and when listed, and does not hold up another.
void check_unusable(Sandbox& sandbox, const std::string& cause) {
  const fs::path bad = sandbox.place("bad");
  const std::string message = refusal(ErrorCode::unavailable, "bad");
  CHECK_HAS(message, bad.native());
  CHECK_HAS(message, cause);
  CHECK_HAS(listed(bad).error, cause);
  sandbox.add("low", "good");
  CHECK(load_backend().name() == "good");
  CHECK(load_backend("bad,good").name() == "good");

  const Run listing = run_program("sheaf", {"backends"});
  CHECK(listing.status == 0);
  CHECK_HAS(listing.out, "bad: unusable\n  path: " + bad.native() + "\n  cause: " + listed(bad).error);
  CHECK(listing.err.empty());
}

std::string plugin_bytes() { return read_file(fakes_folder() / "high" / "libfake.so"); }

std::string with_byte(std::size_t offset, char value) {
  std::string bytes = plugin_bytes();
  bytes.at(offset) = value;
  return bytes;
}

TEST_CASE_FIXTURE(Sandbox, "a file that is no plugin is reported, and does not take its name") {
  const fs::path bad = place("bad");
  std::string cause;
  SUBCASE("empty") {
    write_file(bad, "");
    cause = "is empty";
  }
  SUBCASE("text") {
    write_file(bad, "version 1\noid sha256:0123456789abcdef\nsize 123456\nthis stands in for a large file\n");
    cause = "not a shared library";
  }
  SUBCASE("for Windows") {
    write_file(bad, "MZ");
    cause = "not a shared library";
  }
  SUBCASE("cut") {
    write_file(bad, plugin_bytes().substr(0, 5000));
    cause = "cut short";
  }
  SUBCASE("cut, and padded with zeros") {
    write_file(bad, plugin_bytes().substr(0, 5000) + std::string(plugin_bytes().size() - 5000, '\0'));
    cause = "cut short";
  }
  SUBCASE("for another processor") {
    write_file(bad, with_byte(offsetof(Elf64_Ehdr, e_machine), EM_SPARCV9));
    cause = "another processor";
  }
  SUBCASE("32-bit") {
    write_file(bad, with_byte(EI_CLASS, ELFCLASS32));
    cause = "another processor";
  }
  SUBCASE("an object file") {
    write_file(bad, with_byte(offsetof(Elf64_Ehdr, e_type), ET_REL));
    cause = "not a shared library";
  }
  SUBCASE("another product's library, which would end the program if it were loaded") {
    add("no_entry", "bad");
    cause = "does not export sheaf_plugin_entry";
  }
  SUBCASE("a program") {
    fs::copy_file(LOADER_PROBE, bad);
    cause = "does not export sheaf_plugin_entry";
  }
  SUBCASE("a link to itself") {
    fs::create_symlink(bad, bad);
    cause = "link cannot be followed: Too many levels";
  }
  SUBCASE("a link to a device") {
    fs::create_symlink("/dev/zero", bad);
    cause = "not a regular file";
  }
  SUBCASE("a dangling link") {
    fs::create_symlink("gone.so", bad);
    cause = "link cannot be followed: No such file";
  }
  SUBCASE("a folder") {
    fs::create_directory(bad);
    cause = "not a regular file";
  }
  SUBCASE("a pipe") {
    REQUIRE(mkfifo(bad.c_str(), 0600) == 0);
    cause = "not a regular file";
  }
  check_unusable(*this, cause);

  const fs::path later = add("high", "bad", "later");
  set("SHEAF_BACKEND_PATH", "plugins:later");
  CHECK(load_backend("bad").name() == "bad");
  CHECK(listed(later).chosen);
  CHECK_HAS(listed(bad).error, cause);
}

/// As `sstrip` leaves a library: its segments, and no sections.
std::string without_sections(std::string bytes) {
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  std::size_t end = 0;
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    std::memcpy(&segment, &bytes.at(header.e_phoff + i * sizeof segment), sizeof segment);
    end = std::max<std::size_t>(end, segment.p_offset + segment.p_filesz);
  }
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes.substr(0, end);
}

TEST_CASE_FIXTURE(Sandbox, "a library is refused wherever it is cut, and loads when it is whole") {
  std::string bytes = plugin_bytes();
  SUBCASE("with sections") {}
  SUBCASE("without") { bytes = without_sections(bytes); }
  const auto check_cut = [&](std::size_t length) {
    CAPTURE(length);
    write_file(place("cut"), bytes.substr(0, length));
    CHECK_HAS(refusal(ErrorCode::unavailable, "cut"), "cut short");
  };
  for (std::size_t length = 1; length < bytes.size(); length += 1 + length / 64) check_cut(length);
  check_cut(bytes.size() - 1);
  write_file(place("cut"), bytes);
  CHECK(load_backend("cut").name() == "cut");
}

TEST_CASE_FIXTURE(Sandbox, "a library is refused wherever zeros take the place of its end") {
  const std::string bytes = plugin_bytes();
  for (std::size_t length = SELFMAG; length < bytes.size() - sizeof(Elf64_Shdr); length += 1 + length / 64) {
    CAPTURE(length);
    write_file(place("cut"), bytes.substr(0, length) + std::string(bytes.size() - length, '\0'));
    CHECK_HAS(refusal(ErrorCode::unavailable, "cut"), "cut short");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that cannot be used is reported") {
  SUBCASE("an unresolved symbol") {
    add("unresolved", "bad");
    check_unusable(*this, "undefined symbol: fake_dependency");
  }
  SUBCASE("no table") {
    add("null_table", "bad");
    check_unusable(*this, "returned no table");
  }
  SUBCASE("a wrong major version") {
    add("wrong_major", "bad");
    check_unusable(*this, "plugin ABI 2.1, and this Sheaf needs 1.x");
  }
  SUBCASE("a short table") {
    add("short_table", "bad");
    check_unusable(*this, "88 bytes, and needs at least 96");
  }
  SUBCASE("a null slot") {
    add("null_slot", "bad");
    check_unusable(*this, "required function 'compile'");
  }
}

TEST_CASE_FIXTURE(Sandbox, "a missing dependency is named, and the plugin loads once it is there") {
  add("needs_dependency", "bad");
  check_unusable(*this, "libfake_dependency.so: cannot open shared object file");
  fs::copy_file(fakes_folder() / "libfake_dependency.so", "plugins/libfake_dependency.so");
  CHECK(load_backend("bad").name() == "bad");
}

TEST_CASE_FIXTURE(Sandbox, "a broken dependency beside a plugin is named") {
  add("needs_dependency", "bad");
  const fs::path dependency = root / "plugins/libfake_dependency.so";
  std::string cause = "it needs " + dependency.native() + ", but ";
  SUBCASE("cut") {
    write_file(dependency, read_file(fakes_folder() / dependency.filename()).substr(0, 3000));
    cause += "the file is cut short";
  }
  SUBCASE("a pipe") {
    REQUIRE(mkfifo(dependency.c_str(), 0600) == 0);
    cause += "it is not a regular file";
  }
  // In a new process, which has no library of that name yet.
  add("low", "good");
  const Run listing = run_program("sheaf", {"backends"});
  CHECK_HAS(listing.out, cause);
  CHECK_HAS(listing.out, "chosen: good");
}

TEST_CASE_FIXTURE(Sandbox, "a broken file beside a plugin does no harm if the process has that library already") {
  add("needs_dependency", "x");
  fs::copy_file(fakes_folder() / "libfake_dependency.so", "plugins/libfake_dependency.so");
  write_file("plugins/libc.so.6", "");
  CHECK_HAS(run_program("sheaf", {"backends"}).out, "chosen: x");
}

TEST_CASE_FIXTURE(Sandbox, "older and newer minor versions work, with the slots that their size covers") {
  add("older_minor", "older");
  add("newer_minor", "newer");
  std::array<float, 4> values{};
  const auto wrap_error = [&](const Backend& backend) -> std::string {
    try {
      (void)backend.wrap(values);
      return "";
    } catch (const Error& error) {
      return error.code() == ErrorCode::unsupported ? "no adopt slot" : error.what();
    }
  };
  CHECK(wrap_error(load_backend("older")) == "no adopt slot");
  CHECK_HAS(wrap_error(load_backend("newer")), "adopt was called");
}

}  // namespace
}  // namespace sheaf::test
