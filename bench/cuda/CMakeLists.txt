find_package(Threads REQUIRED)

# The tests link these objects again, with the emulated runtime and stand-ins for cuBLAS and cuSOLVER.
add_library(sheaf_bench_cuda_objects OBJECT
  bandwidth_cases.cpp
  block_sparse_cases.cpp
  buckets.cpp
  cg_cases.cpp
  cublas.cpp
  cusolver.cpp
  decomposition_cases.cpp
  drivers.cpp
  forms.cpp
  gemm_cases.cpp
  level_cases.cpp
  main.cpp
  products.cpp
  runtime.cpp
  solver_cases.cpp
  submit_cases.cpp
  systems.cpp
  values.cpp
  workload.cpp)
target_include_directories(sheaf_bench_cuda_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(sheaf_bench_cuda_objects PUBLIC Sheaf::sheaf sheaf_bench_harness Threads::Threads)

add_executable(sheaf-bench-cuda)
target_link_libraries(sheaf-bench-cuda PRIVATE sheaf_bench_cuda_objects CUDA::cublas CUDA::cusolver CUDA::cudart_static)
set_target_properties(sheaf-bench-cuda PROPERTIES BUILD_RPATH_USE_ORIGIN ON)

configure_file(sheaf-bench-word2vec ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sheaf-bench-word2vec COPYONLY)
configure_file(../word2vec/sheaf-bench-analogies ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sheaf-bench-analogies COPYONLY)
configure_file(../embeddings/compare.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sheaf-bench-embeddings COPYONLY)
