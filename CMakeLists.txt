cmake_minimum_required(VERSION 3.25)

# A version given to project() would also become that of an enclosing project that has none.
project(Sheaf DESCRIPTION "Batches of small, differently sized operations" LANGUAGES CXX)
set(PROJECT_VERSION 0.1.0)
# A program works with every later release, so the soname does not follow the version.
set(sheaf_soversion 0)

option(SHEAF_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_BUILD_TOOLS "Build the sheaf command" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(SHEAF_BUILD_BENCH "Build the benchmarks, which need OpenBLAS, libxsmm and Eigen" OFF)
option(SHEAF_INSTALL "Inside another project, install the library and its plugins with that project" OFF)

if(PROJECT_IS_TOP_LEVEL OR SHEAF_BUILD_TESTS)
  enable_language(C)
endif()

include(cmake/settings.cmake)
include(cmake/cuda.cmake)
include(cmake/SheafAddBackend.cmake)

# sheaf_add_part(FOLDER COMPONENT)
#
# What FOLDER installs belongs to COMPONENT, and so to its package. CMake drops the install rules of an excluded folder.
function(sheaf_add_part folder component)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${component})
  if(PROJECT_IS_TOP_LEVEL OR SHEAF_INSTALL)
    add_subdirectory(${folder})
  else()
    add_subdirectory(${folder} EXCLUDE_FROM_ALL)
  endif()
endfunction()

add_subdirectory(api)
add_subdirectory(loader)
sheaf_add_part(backends/cpu cpu)
if(SHEAF_BUILD_CUDA AND PROJECT_IS_TOP_LEVEL)
  sheaf_add_part(backends/cuda cuda)
endif()
if(SHEAF_BUILD_TOOLS OR SHEAF_BUILD_TESTS)
  add_subdirectory(tools)
endif()
if(SHEAF_BUILD_EXAMPLES)
  sheaf_add_part(examples tools)
endif()
include(cmake/library.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/subproject.cmake)
endif()

# What follows is never installed, and may lie anywhere in the build tree.
set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF)
if(SHEAF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SHEAF_BUILD_BENCH)
  add_subdirectory(bench)
endif()

if(PROJECT_IS_TOP_LEVEL OR SHEAF_INSTALL)
  include(cmake/install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()
