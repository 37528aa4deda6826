// The module sheaf._mpi. It is apart from the rest, since it ties itself to one MPI.
#include "sheaf/mpi.hpp"

#include "bindings.hpp"

namespace sheaf::python {
namespace {

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

/// mpi4py gives a communicator's Fortran handle, so its headers are not needed.
Held<Grid> grid_on(MPI_Fint communicator, const std::string& choice, const std::vector<std::string>& folders,
                   bool host_memory, int rows) {
  const mpi::GridOptions options{
      .choice = choice, .backend = {.search_path = folders, .needs = {.host_memory = host_memory}}, .rows = rows};
  return Held(mpi::make_grid(MPI_Comm_f2c(communicator), options));
}

}  // namespace
}  // namespace sheaf::python

NB_MODULE(_mpi, module) {  // NOLINT: the names are nanobind's and Python's
  using namespace sheaf::python;
  nb::module_::import_("sheaf._core");
  module.def("library_version", library_version);
  module.def("make_grid", grid_on, may_wait);
}
