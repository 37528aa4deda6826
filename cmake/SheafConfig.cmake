# find_package(Sheaf) gives Sheaf::sheaf for programs, and Sheaf::plugin_sdk and sheaf_add_backend for plugins.

# The headers are found from here by a relative path, which does not hold through a link such as /lib -> usr/lib.
get_filename_component(_sheaf_package "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_sheaf_package "${_sheaf_package}" DIRECTORY)
include("${_sheaf_package}/SheafTargets.cmake")
include("${_sheaf_package}/SheafAddBackend.cmake")
unset(_sheaf_package)
