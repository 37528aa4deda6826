# Enables the CUDA language. It is included from the top folder of a project, which CMake requires of that.
set(sheaf_architectures_given "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
enable_language(CUDA)
find_package(CUDAToolkit 12.4 REQUIRED)

if(sheaf_architectures_given STREQUAL "")
  # Code also runs on later cards of its major version. For any other, the driver compiles the PTX of 9.0, which is slow.
  set(sheaf_architectures 75-real 80-real 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND sheaf_architectures 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${sheaf_architectures} CACHE STRING "The compute capabilities to build kernels for" FORCE)
endif()

if(CMAKE_VERSION VERSION_LESS 3.25.2)  # which does not know that nvcc has C++20
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
