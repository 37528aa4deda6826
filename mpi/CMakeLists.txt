# Sheaf::mpi is one header, which every install has. This build has the target only if it finds an MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "There is no MPI, so sheaf-purify runs on one rank; scripts/setup mpi installs it")
  return()
endif()

add_library(sheaf_mpi INTERFACE)
add_library(Sheaf::mpi ALIAS sheaf_mpi)
target_include_directories(sheaf_mpi INTERFACE include)
target_link_libraries(sheaf_mpi INTERFACE Sheaf::sheaf MPI::MPI_CXX)
