// The module sheaf._core: the C++ API as it is, for the package's classes to build on.
#include <exception>

#include "bindings.hpp"

namespace sheaf::python {
namespace {

/// The package decides what each error becomes.
void raise_as(const char* translator, auto... arguments) {
  const nb::object function = nb::module_::import_("sheaf._errors").attr(translator);
  const nb::tuple given = nb::make_tuple(std::move(arguments)...);
  unless_exiting([&] {
    PyObject* error = PyObject_CallObject(function.ptr(), given.ptr());
    if (error == nullptr) return;  // with an error of its own
    PyErr_SetObject(reinterpret_cast<PyObject*>(Py_TYPE(error)), error);
    Py_DECREF(error);
  });
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ItemError& error) {
    raise_as("from_failures", error.failures());
  } catch (const Error& error) {
    raise_as("from_code", error.code(), error.what());
  }
}

void bind_errors(nb::module_& module) {
  nb::enum_<ErrorCode>(module, "ErrorCode")
      .value("invalid_argument", ErrorCode::invalid_argument)
      .value("out_of_range", ErrorCode::out_of_range)
      .value("unsupported", ErrorCode::unsupported)
      .value("unavailable", ErrorCode::unavailable)
      .value("out_of_memory", ErrorCode::out_of_memory)
      .value("item_failed", ErrorCode::item_failed)
      .value("device_lost", ErrorCode::device_lost)
      .value("internal", ErrorCode::internal)
      .value("io_failed", ErrorCode::io_failed);
  nb::register_exception_translator(translate);
}

/// As NumPy and PyTorch spell it.
std::string python_name(DataType type) {
  const std::string name(name_of(type));
  const std::map<std::string, std::string> words{{"f", "float"}, {"bf", "bfloat"}, {"i", "int"}, {"u", "uint"}};
  const auto word = words.find(name.substr(0, name.find_first_of("0123456789")));
  return word != words.end() ? word->second + name.substr(word->first.size()) : name;
}

void bind_types(nb::module_& module) {
  nb::enum_<DataType> types(module, "DataType");
  for (const DataType type : all_data_types) types.value(python_name(type).c_str(), type);
}

}  // namespace
}  // namespace sheaf::python

NB_MODULE(_core, module) {  // NOLINT: the names are nanobind's and Python's
  using namespace sheaf::python;
  nb::set_leak_warnings(false);  // objects may be alive at exit
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(WithoutGil::before_fork),
      nb::arg("after_in_parent") = nb::cpp_function(WithoutGil::after_fork_in_parent),
      nb::arg("after_in_child") = nb::cpp_function(WithoutGil::after_fork_in_child));

  module.def("version", sheaf::version);
  bind_errors(module);
  bind_types(module);
  bind_backends(module);
  bind_buffers(module);
  bind_arrays(module);
  bind_runs(module);
  bind_ops(module);
  bind_sparse(module);
}
