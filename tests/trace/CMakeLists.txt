find_package(nlohmann_json REQUIRED)

add_executable(sheaf_trace_test file_test.cpp timeline_test.cpp traced.cpp)
target_link_libraries(sheaf_trace_test PRIVATE sheaf_test_checks sheaf_test_support nlohmann_json::nlohmann_json)

set(path SHEAF_BACKEND_PATH=${SHEAF_TEST_BACKEND_DIRECTORY})
sheaf_add_test(trace.cpu COMMAND sheaf_trace_test ENVIRONMENT SHEAF_BACKEND=cpu)
sheaf_add_test(trace.deferred COMMAND sheaf_trace_test --test-suite-exclude=cpu ENVIRONMENT SHEAF_BACKEND=deferred ${path})
sheaf_add_threads_test(trace.threads sheaf_trace_test SHEAF_BACKEND=cpu)

if(TARGET sheaf_backend_cuda_emulated)
  set(emulated SHEAF_BACKEND=cuda_emulated ${path})
  sheaf_add_test(trace.cuda_emulated COMMAND sheaf_trace_test --test-suite-exclude=cpu,forks ENVIRONMENT ${emulated})

  # NVTX hands the plugin's ranges to this library, as it would to a profiler.
  add_library(sheaf_test_profiler SHARED profiler.cpp)
  target_include_directories(sheaf_test_profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(sheaf_test_profiler PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_executable(sheaf_nvtx_test nvtx_test.cpp)
  target_link_libraries(sheaf_nvtx_test PRIVATE sheaf_test_checks sheaf_test_profiler)
  # With its device named, it is no part of gpu-check, whose bundle lacks that library.
  sheaf_add_test(trace.nvtx COMMAND sheaf_nvtx_test ENVIRONMENT SHEAF_BACKEND=cuda_emulated:0 ${path})
  set_property(TEST trace.nvtx APPEND PROPERTY
    ENVIRONMENT_MODIFICATION NVTX_INJECTION64_PATH=set:$<TARGET_FILE:sheaf_test_profiler>)
endif()
