// Finding and opening backends.
#include "bindings.hpp"

namespace sheaf::python {

void bind_backends(nb::module_& module) {
  using Names = std::vector<std::string>;
  using Options = std::map<std::string, std::string>;

  nb::class_<Held<Backend>>(module, "Backend")
      .def_prop_ro("name", &Backend::name)
      .def_prop_ro("properties", &Backend::properties)
      .def_prop_ro("host_addressable", &Backend::host_addressable)
      .def("is_same", [](const Held<Backend>& self, const Held<Backend>& other) { return self == other; })
      .def("trim", &Backend::trim, may_wait);

  nb::class_<BackendCandidate>(module, "Candidate")
      .def_ro("name", &BackendCandidate::name)
      .def_ro("path", &BackendCandidate::path)
      .def_ro("error", &BackendCandidate::error)
      .def_ro("priority", &BackendCandidate::priority)
      .def_ro("devices", &BackendCandidate::devices)
      .def_ro("properties", &BackendCandidate::properties);

  module.def(
      "load_backend",
      [](std::string_view choice, const Names& folders, const Options& options, bool host_memory) {
        return Held(
            load_backend(choice, {.search_path = folders, .extra = options, .needs = {.host_memory = host_memory}}));
      },
      may_wait);
  module.def(
      "list_backends", [](const Names& folders) { return list_backends("auto", {.search_path = folders}).candidates; },
      may_wait);
}

}  // namespace sheaf::python
