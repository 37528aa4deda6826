find_package(Boost CONFIG REQUIRED COMPONENTS context)

# One runtime serves a test and the plugin that it loads, so the library is shared.
add_library(sheaf_cuda_emulation SHARED
  api/allocation.cpp
  api/capture.cpp
  api/copies.cpp
  api/devices.cpp
  api/driver.cpp
  api/errors.cpp
  api/graphs.cpp
  api/launches.cpp
  api/ordering.cpp
  arena.cpp
  controls.cpp
  fiber.cpp
  graph.cpp
  grid.cpp
  memory.cpp
  pages.cpp
  runtime.cpp
  shared_memory.cpp
  streams.cpp
  warp.cpp)
target_include_directories(sheaf_cuda_emulation PRIVATE . INTERFACE ..)
target_include_directories(sheaf_cuda_emulation SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(sheaf_cuda_emulation PRIVATE Boost::context Threads::Threads)
# It plays the hardware: fast in every build, and unseen by the sanitizers. Its copies of the standard library's
# templates stay private, so that it never calls instrumented ones.
target_compile_options(sheaf_cuda_emulation PRIVATE -O2 -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(sheaf_cuda_emulation PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(sheaf_cuda_emulation PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"fma\"); }" SHEAF_HOST_HAS_FMA)

# sheaf_emulate_cuda(TARGET)
#
# Builds the .cu sources of TARGET as C++, and links it to the emulated runtime. Call it in the folder that adds TARGET.
function(sheaf_emulate_cuda target)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  set(options -include ${here}/device.hpp -fdata-sections -ffp-contract=off -fno-strict-aliasing -Wno-unknown-pragmas)
  if(SHEAF_HOST_HAS_FMA)
    list(APPEND options -mfma)
  endif()
  set_source_files_properties(${kernels} PROPERTIES
    LANGUAGE CXX
    COMPILE_OPTIONS "${options}"
    SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(${target} PRIVATE sheaf_cuda_emulation)
  target_link_options(${target} PRIVATE "LINKER:-T,${here}/module.ld")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${here}/module.ld)
endfunction()

foreach(name IN ITEMS fidelity mistakes)
  set(program sheaf_emulation_${name}_test)
  add_executable(${program} tests/${name}_test.cu)
  sheaf_emulate_cuda(${program})
  target_link_libraries(${program} PRIVATE sheaf_test_main Threads::Threads)
  sheaf_add_test(emulation.${name} COMMAND ${program})
  set_property(TEST emulation.${name} APPEND PROPERTY LABELS threads)
  add_dependencies(sheaf_threads_tests ${program})
endforeach()

configure_file(.clang-tidy . COPYONLY)  # for the grouped sources, which lie in the build tree
