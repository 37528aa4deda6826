sheaf_add_cuda_test(host
  application_test.cpp
  constants_test.cpp
  copies_test.cpp
  memory_test.cpp
  opening_test.cpp
  queue_test.cpp)
find_package(dlpack REQUIRED)
target_link_libraries(sheaf_cuda_host_test PRIVATE dlpack::dlpack)
sheaf_add_threads_test(cuda.host.threads sheaf_cuda_host_test ${emulated})

if(NOT TARGET sheaf_backend_cuda)
  sheaf_add_skipped_test(cuda.no_driver "it needs the real plugin, which SHEAF_BUILD_CUDA builds")
  return()
endif()

# The real plugin without a card: with no driver, and with the toolkit's stub in the place of one.
add_executable(sheaf_cuda_no_gpu_test no_gpu_test.cpp)
target_link_libraries(sheaf_cuda_no_gpu_test PRIVATE sheaf_test_checks)
add_dependencies(sheaf_cuda_no_gpu_test sheaf_backend_cpu sheaf_backend_cuda)

function(sheaf_add_no_gpu_test name)
  sheaf_add_test(${name} COMMAND sheaf_cuda_no_gpu_test --minimal ENVIRONMENT CUDA_VISIBLE_DEVICES= ${ARGN})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION ".")  # nothing may be printed
endfunction()

sheaf_add_no_gpu_test(cuda.no_driver "SHEAF_TEST_CAUSE=no NVIDIA driver")
if(EXISTS ${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so)
  set(stubs ${CMAKE_CURRENT_BINARY_DIR}/stubs)
  file(MAKE_DIRECTORY ${stubs})
  file(CREATE_LINK ${CUDAToolkit_LIBRARY_DIR}/stubs/libcuda.so ${stubs}/libcuda.so.1 SYMBOLIC)
  sheaf_add_no_gpu_test(cuda.stub_driver "SHEAF_TEST_CAUSE=the toolkit's stub" LD_LIBRARY_PATH=${stubs})
else()
  sheaf_add_skipped_test(cuda.stub_driver "the toolkit has no stub of the driver")
endif()
