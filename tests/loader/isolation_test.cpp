// What other plugins, the program's own names and a fork cannot do to a backend.
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <future>
#include <string>

#include "sandbox.hpp"

/// Each fake has a variable of this name, and gives no table if it sees another's value.
extern "C" {
SHEAF_API std::int32_t fake_priority = 99;
}

namespace sheaf::test {
namespace {

TEST_CASE_FIXTURE(Sandbox, "plugins keep their own internal names, though another plugin and the program have them") {
  const fs::path low = add("low", "low");
  const fs::path high = add("high", "high");
  CHECK(listed(low).priority == 0);
  CHECK(listed(high).priority == 20);
  CHECK(load_backend("low").property("opens") == load_backend("high").property("opens"));
}

TEST_CASE_FIXTURE(Sandbox, "a child does not wait for a backend that another thread of its parent was opening") {
  add("low", "x");
  std::array<int, 2> sockets{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()) == 0);
  const BackendOptions options{.extra = {{"meet_on", std::to_string(sockets[1])}}};
  std::future<Backend> opening = std::async(std::launch::async, [&] { return load_backend("x", options); });
  char byte = 0;
  CHECK(read(sockets[0], &byte, 1) == 1);

  const auto open_both = [&] {
    const bool refused = refusal(ErrorCode::unavailable, "x", options).find("forked") != std::string::npos;
    if (!refused || load_backend("x", {.separate = true}).name() != "x") _exit(1);
  };
  CHECK(ending_of(open_both) == 0);
  CHECK(write(sockets[0], &byte, 1) == 1);
  CHECK(opening.get().name() == "x");
  for (const int socket : sockets) close(socket);
}

}  // namespace
}  // namespace sheaf::test
