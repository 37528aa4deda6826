// Says whether it has raised privileges, and then names the backends that it finds, and loads one. Its arguments are
// its search path.
#include <sys/auxv.h>

#include <cstdio>
#include <cstdlib>

#include "sheaf/loader.hpp"

int main(int count, char** arguments) {
  std::puts(getauxval(AT_SECURE) != 0 ? "privileged" : "ordinary");
  const sheaf::BackendOptions options{.search_path = {arguments + 1, arguments + count}};
  const sheaf::BackendListing listing = sheaf::list_backends({}, options);
  for (const sheaf::BackendCandidate& candidate : listing.candidates) std::puts(candidate.name.c_str());
  if (listing.error.empty()) (void)sheaf::load_backend({}, options);
  std::_Exit(std::fflush(stdout));  // LeakSanitizer cannot trace a privileged process.
}
