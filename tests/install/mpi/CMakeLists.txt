# A user's project with MPI, which .ci/check-install builds.
cmake_minimum_required(VERSION 3.25)
project(SheafMpiUser LANGUAGES CXX)

find_package(Sheaf REQUIRED COMPONENTS mpi)
add_executable(one_rank one_rank.cpp)
target_link_libraries(one_rank PRIVATE Sheaf::mpi)
