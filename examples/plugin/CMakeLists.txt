# Builds anywhere: cmake -S . -B build -DCMAKE_PREFIX_PATH=P && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(SheafExampleBackend LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
endif()

find_package(Sheaf REQUIRED)

# Makes libsheaf_backend_example.so, which is the backend "example".
sheaf_add_backend(example SOURCES backend.cpp)
install(TARGETS sheaf_backend_example LIBRARY DESTINATION lib/sheaf)
