# Builds as part of Sheaf, or alone against an installed one: cmake -S backends/cpu -B B -DCMAKE_PREFIX_PATH=P
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(SheafCpuBackend LANGUAGES CXX)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
  endif()
  find_package(Sheaf REQUIRED)
endif()

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(Boost CONFIG REQUIRED)

# Kernel files register their own ops. One that includes itself once for each instruction set is compiled alone.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*/*.cpp)
foreach(kernel IN LISTS kernels)
  file(STRINGS ${kernel} includes_itself REGEX "^#include <hwy/foreach_target.h>")
  if(includes_itself)
    list(APPEND simd_kernels ${kernel})
  endif()
endforeach()
set_source_files_properties(${simd_kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# AddressSanitizer would otherwise guard each vector of each inlined call, which is slow to compile and to run.
set_source_files_properties(${simd_kernels} PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-sanitize-address-use-after-scope>)

sheaf_add_backend(cpu SOURCES
  ${kernels}
  backend.cpp
  block.cpp
  bundle_walker.cpp
  compiler.cpp
  cpu_quota.cpp
  executor.cpp
  memory.cpp
  plan.cpp
  pool.cpp
  settings.cpp
  streamed_bundle.cpp
  thread_scratch.cpp
  threads.cpp)
target_include_directories(sheaf_backend_cpu PRIVATE .)
target_link_libraries(sheaf_backend_cpu PRIVATE Boost::headers fmt::fmt TBB::tbb)

# Only Highway's headers are used. Loading its library runs a timer calibration, which takes milliseconds and an
# instruction that baseline processors lack.
target_include_directories(sheaf_backend_cpu SYSTEM PRIVATE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(sheaf_backend_cpu PRIVATE HWY_IS_DEBUG_BUILD=0)

# Kernels exist for AVX-512, AVX2 and one lane. Highway's other targets may fault on a masked load at a buffer's end.
option(SHEAF_CPU_AVX512 "Compile the kernels for AVX-512 too, which the sanitizer presets spare themselves" ON)
mark_as_advanced(SHEAF_CPU_AVX512)
set(hwy_targets HWY_AVX2|HWY_SCALAR)
if(SHEAF_CPU_AVX512)
  string(PREPEND hwy_targets HWY_AVX3|)
else()
  target_compile_definitions(sheaf_backend_cpu PRIVATE SHEAF_CPU_NO_AVX512)
endif()
target_compile_definitions(sheaf_backend_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(~(${hwy_targets}))" HWY_BROKEN_EMU128=1 HWY_COMPILE_ALL_ATTAINABLE)
# Each height of a gemm tile is a function of its own. Sanitizers take minutes over the high ones, so their presets
# lower this limit, which changes no result.
set(SHEAF_CPU_MAX_TILE_ROWS 16 CACHE STRING "Rows in the highest gemm tile")
mark_as_advanced(SHEAF_CPU_MAX_TILE_ROWS)
target_compile_definitions(sheaf_backend_cpu PRIVATE SHEAF_CPU_MAX_TILE_ROWS=${SHEAF_CPU_MAX_TILE_ROWS})
# Results must not depend on where the compiler chooses to fuse a multiplication with an addition.
target_compile_options(sheaf_backend_cpu PRIVATE -ffp-contract=off -fno-math-errno)

install(TARGETS sheaf_backend_cpu LIBRARY DESTINATION lib/sheaf)
