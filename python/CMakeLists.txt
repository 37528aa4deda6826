# The Python package. The build tree's python/sheaf has the layout of the wheel, so that it can be imported.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/sheaf)

function(sheaf_add_extension name library)
  set(target sheaf_python${name})
  nanobind_add_module(${target} NB_DOMAIN sheaf NB_SUPPRESS_WARNINGS ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE ${library})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY $<1:${package}> INSTALL_RPATH $ORIGIN/lib)
  if(SKBUILD)
    install(TARGETS ${target} LIBRARY DESTINATION . COMPONENT python)
  endif()
endfunction()

sheaf_add_extension(_core Sheaf::sheaf
  extension/arrays.cpp
  extension/backends.cpp
  extension/buffers.cpp
  extension/module.cpp
  extension/ops.cpp
  extension/runs.cpp
  extension/sparse.cpp)
if(TARGET Sheaf::mpi)
  sheaf_add_extension(_mpi Sheaf::mpi extension/mpi.cpp)
endif()

# nanobind's own sources are not Sheaf's to group, to lint or to warn about.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -w)

if(SKBUILD)
  # A wheel cannot hold links, so the library goes in once, under its soname.
  install(PROGRAMS $<TARGET_FILE:sheaf> DESTINATION lib RENAME $<TARGET_SONAME_FILE_NAME:sheaf> COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  file(CREATE_LINK ../../lib ${package}/lib SYMBOLIC)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/sheaf sheaf/*.py sheaf/*.pyi sheaf/py.typed)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sheaf/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
