// Where the loader looks, and which file gets a name.
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>
#include <string>
#include <vector>

#include "sandbox.hpp"

namespace sheaf::test {
namespace {

using Paths = std::vector<std::string>;

Paths searched(const BackendOptions& options = {}) {
  Paths paths;
  for (const BackendFolder& folder : list_backends({}, options).folders) paths.push_back(folder.path);
  return paths;
}

TEST_CASE_FIXTURE(Sandbox, "the variable's folders come in order, once each, before the installed one") {
  add("low", "x", "a");
  add("low", "x", "b");
  fs::create_directory_symlink("b", "link");
  set("SHEAF_BACKEND_PATH", ":b::a/:link:b/../a:");
  CHECK(searched() == Paths{root / "b", root / "a", installed_folder()});
  set("SHEAF_BACKEND_PATH", nullptr);
  CHECK(searched() == Paths{installed_folder()});
}

TEST_CASE_FIXTURE(Sandbox, "search_path replaces the variable, and its folders may hold colons") {
  add("high", "from_variable");
  add("low", "from_option", "a:b");
  const BackendOptions options{.search_path = {"", root / "a:b"}};
  CHECK(searched(options) == Paths{root / "a:b", installed_folder()});
  CHECK(load_backend({}, options).name() == "from_option");
}

TEST_CASE_FIXTURE(Sandbox, "the current folder is searched only if it is named") {
  const fs::path file = add("low", "here", ".");
  for (const char* path : {"", ":", "plugins:", ":plugins", "plugins::plugins"}) {
    set("SHEAF_BACKEND_PATH", path);
    CHECK_HAS(refusal(ErrorCode::unavailable, "here"), "no such backend");
    CHECK_HAS(refusal(ErrorCode::unavailable, "auto"), "no file named libsheaf_backend_NAME.so");
  }
  CHECK_FALSE(is_loaded(file));
  set("SHEAF_BACKEND_PATH", ".");
  CHECK(load_backend().name() == "here");
}

/// Gives the file a group of this user's other than the present one. Root may give any.
bool give_another_group(const fs::path& file) {
  constexpr gid_t nogroup = 65534;
  std::vector<gid_t> groups(getgroups(0, nullptr));
  groups.resize(getgroups(static_cast<int>(groups.size()), groups.data()));
  groups.insert(groups.begin(), nogroup);
  return std::ranges::any_of(
      groups, [&](gid_t group) { return group != getgid() && chown(file.c_str(), getuid(), group) == 0; });
}

TEST_CASE_FIXTURE(Sandbox, "a set-group-ID program ignores the variables that name files, but not its own option") {
  add("low", "from_variable");
  add("low", "from_option", "own");
  const std::string program = root / "program";  // in a folder that only this user can enter
  fs::copy_file(LOADER_PRIVILEGED_PROBE, program);
  set("SHEAF_TRACE", "trace.json");
  CHECK_HAS(run_program(program).out, "from_variable");
  CHECK(fs::remove("trace.json"));

  const bool marked = give_another_group(program) && chmod(program.c_str(), S_ISGID | S_IRWXU | S_IXGRP) == 0;
  const std::string names = run_program(program).out;
  if (!marked || names.starts_with("ordinary\n")) {
    MESSAGE("skipped: this user has no second group, or the file system or container ignores set-group-ID");
    return;
  }
  CHECK(names.starts_with("privileged\n"));
  CHECK(names.find("from_variable") == std::string::npos);
  CHECK_HAS(run_program(program, {"own"}).out, "privileged\nfrom_option\n");
  CHECK_FALSE(fs::exists("trace.json"));
}

TEST_CASE_FIXTURE(Sandbox, "the first file of a name shadows the others, whatever their priority") {
  const fs::path first = add("low", "x", "z");
  const fs::path second = add("high", "X", "a");
  set("SHEAF_BACKEND_PATH", "z:a");
  CHECK(load_backend() == load_backend("x"));
  CHECK(listed(first).chosen);
  CHECK(listed(second).shadowed_by == first.native());
  CHECK_FALSE(is_loaded(second));
}

TEST_CASE_FIXTURE(Sandbox, "a plugin that fails to load keeps its name, so no other build runs in its place") {
  add("unresolved", "x", "a");
  const fs::path other = add("low", "x", "b");
  set("SHEAF_BACKEND_PATH", "a:b");
  CHECK_HAS(refusal(ErrorCode::unavailable, "x"), "undefined symbol");
  CHECK_HAS(refusal(ErrorCode::unavailable, "x"), "It shadows " + other.native());
  CHECK_FALSE(is_loaded(other));
}

TEST_CASE_FIXTURE(Sandbox, "files with other names are no candidates") {
  const fs::path good = add("low", "x");
  for (const char* name : {"libx.so", "libsheaf_backend_y.so.1", "libsheaf_backend_y.so~", "sheaf_backend_y.so"}) {
    fs::copy_file(good, root / "plugins" / name);
  }
  add("low", "y", "plugins/deeper");
  CHECK(list_backends().candidates.size() == 1);
}

TEST_CASE_FIXTURE(Sandbox, "a file whose name no choice can spell is never loaded") {
  add("low", "good");
  for (const char* name : {"", "auto", "good (1)", "a,b", "a:1"}) {
    const fs::path file = add("high", name);
    CHECK_HAS(listed(file).error, "rename the file");
    CHECK(load_backend().name() == "good");
    CHECK_FALSE(is_loaded(file));
  }
}

TEST_CASE_FIXTURE(Sandbox, "folders that cannot be read are reported and skipped") {
  add("low", "x");
  write_file("file", "text");
  fs::create_symlink("loop", "loop");
  set("SHEAF_BACKEND_PATH", "missing:file:loop:plugins");
  CHECK(load_backend().name() == "x");
  const std::vector<BackendFolder> folders = list_backends().folders;
  REQUIRE(folders.size() == 5);
  CHECK(folders[0].error == "No such file or directory");
  CHECK(folders[1].error == "Not a directory");
  CHECK(folders[2].error == "Too many levels of symbolic links");
  CHECK(folders[3].error.empty());
  CHECK_HAS(refusal(ErrorCode::unavailable, "y"), "missing (No such file or directory)");
}

/// Root may read anything until it gives up its capabilities, which are each thread's own.
BackendListing listed_without_privileges(const BackendOptions& options) {
  const auto list = [&] {
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
    REQUIRE(syscall(SYS_capset, &header, none.data()) == 0);
    return list_backends({}, options);
  };
  return std::async(std::launch::async, list).get();
}

TEST_CASE_FIXTURE(Sandbox, "folders and files without permission are reported and skipped") {
  add("high", "good", "closed");
  add("high", "good", "names only");
  add("low", "good");
  fs::permissions(add("high", "locked"), fs::perms::none);
  fs::permissions("closed", fs::perms::none);
  fs::permissions("names only", fs::perms::owner_read);
  const BackendListing listing = listed_without_privileges({.search_path = {"closed", "names only", "plugins"}});
  for (const char* folder : {"closed", "names only"}) fs::permissions(folder, fs::perms::owner_all);

  CHECK(listing.folders.at(0).error == "Permission denied");
  CHECK_HAS(listing.candidates.at(0).error, "cannot be read: Permission denied");
  CHECK_MESSAGE(listing.candidates.at(1).chosen, listing.error);
  CHECK_HAS(listing.candidates.at(2).error, "cannot be read: Permission denied");
}

TEST_CASE_FIXTURE(Sandbox, "spaces, non-ASCII letters and invalid UTF-8 in a path work, and survive in messages") {
  for (const char* folder : {"my plugins", "größe 后端", "latin \xe9"}) {
    add("low", "good", folder);
    const fs::path bad = add("no_driver", "bad", folder);
    set("SHEAF_BACKEND_PATH", folder);
    CHECK(load_backend().name() == "good");
    CHECK_HAS(refusal(ErrorCode::unavailable, "bad"), bad.native());
    for (const char* locale : {"C", "C.UTF-8", "no_SUCH.locale"}) {
      set("LC_ALL", locale);
      const Run listing = run_program("sheaf", {"backends"});
      CHECK_HAS(listing.out, bad.native());
      CHECK_HAS(listing.out, "chosen: good");
    }
  }
}

TEST_CASE_FIXTURE(Sandbox, "a plugin finds the libraries beside its real file") {
  const fs::path real = add("needs_dependency", "x", "größe 1");
  fs::copy_file(fakes_folder() / "libfake_dependency.so", "größe 1/libfake_dependency.so");
  SUBCASE("after a move") { fs::rename("größe 1", "plugins"); }
  SUBCASE("through a link to its folder") {
    fs::remove("plugins");
    fs::create_directory_symlink("größe 1", "plugins");
  }
  SUBCASE("through a link to the file") { fs::create_symlink(real, place("x")); }
  CHECK(run_program(LOADER_PROBE).out == "x\nshared at exit\n");
}

TEST_CASE_FIXTURE(Sandbox, "a program finds the backends beside the real library, and may use them until it exits") {
  set("SHEAF_BACKEND_PATH", nullptr);
  install_library("moved é/lib");
  add("low", "installed", "moved é/lib/sheaf");
  add("high", "in_current_folder", ".");
  add("high", "on_library_path", "moved é/lib");

  SUBCASE("by an absolute path") {}
  SUBCASE("by a relative path, after a change of folder") { set("LD_LIBRARY_PATH", "moved é/lib"); }
  SUBCASE("through a link to the library") {
    add("high", "beside_the_link", "links/sheaf");
    fs::create_symlink(fs::path("../moved é/lib") / SHEAF_SONAME, fs::path("links") / SHEAF_SONAME);
    set("LD_LIBRARY_PATH", "links");
  }
  const Run outcome = run_program(LOADER_PROBE);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "installed\nshared at exit\n");
  CHECK(outcome.err.empty());
}

}  // namespace
}  // namespace sheaf::test
