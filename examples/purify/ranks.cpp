#include "purify/ranks.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sheaf/loader.hpp>
#include <stdexcept>

#ifdef SHEAF_HAS_MPI
#include <sheaf/mpi.hpp>
#endif

namespace purify {
namespace {

/// Without a launcher, MPI_Init would take a noticeable time to start a helper process, and can fail.
bool was_launched() {
  return std::ranges::any_of(std::array{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"},
                             [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

#ifdef SHEAF_HAS_MPI

Ranks::Ranks() {
  if (!was_launched()) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
}

Ranks::~Ranks() {
  if (was_launched()) MPI_Finalize();
}

sheaf::Grid open_grid() { return was_launched() ? sheaf::mpi::make_grid(MPI_COMM_WORLD) : sheaf::load_backend(); }

#else

Ranks::Ranks() = default;
Ranks::~Ranks() = default;

sheaf::Grid open_grid() {
  if (was_launched())
    throw std::runtime_error("it was built without MPI; run it alone, or build it after scripts/setup mpi");
  return sheaf::load_backend();
}

#endif

}  // namespace purify
