# A user's project, which the scripts in .ci build.
#
#   PROGRAMS  one source file for each program
#   WAY       how it gets Sheaf: find_package, FetchContent or add_subdirectory
#   SOURCE    for the last two, the git URL or the folder
cmake_minimum_required(VERSION 3.25)
project(SheafUser LANGUAGES CXX)
enable_testing()

set(CMAKE_CXX_STANDARD 14)  # which Sheaf::sheaf must raise
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)

# Lists what decides how this project's own code is built, as NAME=value.
function(list_settings out)
  get_directory_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX
    "^(BUILD_|CMAKE_(BUILD_|C_|CXX_|CUDA_|INSTALL_|POSITION_|PROJECT_|UNITY_|VISIBILITY_|.*_FLAGS|.*_OUTPUT_DIRECTORY))")
  foreach(name IN LISTS names)
    list(APPEND settings "${name}=${${name}}")
  endforeach()
  foreach(name IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    list(APPEND settings "${name}=${value}")
  endforeach()
  set(${out} ${settings} PARENT_SCOPE)
endfunction()

list_settings(before)
if(WAY STREQUAL "find_package")
  find_package(Sheaf 0.1 REQUIRED)
elseif(WAY STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(Sheaf GIT_REPOSITORY "${SOURCE}" GIT_TAG main)
  FetchContent_MakeAvailable(Sheaf)
else()
  add_subdirectory("${SOURCE}" _deps/sheaf-build)  # where FetchContent builds, so that one can reuse the other's objects
endif()
list_settings(changed)
list(REMOVE_ITEM changed ${before})
if(changed)
  message(FATAL_ERROR "Sheaf changed this project's settings: ${changed}")
endif()

foreach(source ${PROGRAMS})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Sheaf::sheaf)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
  install(TARGETS ${name} DESTINATION bin)
endforeach()
