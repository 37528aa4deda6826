# Sparse matrices on the host, for the programs that read them. Only program.hpp, for their main files, uses CLI11.
add_library(sheaf_example_sparse STATIC
  block_partition.cpp generate.cpp sparse_matrix.cpp)
target_include_directories(sheaf_example_sparse PUBLIC ..)
target_link_libraries(sheaf_example_sparse PUBLIC Sheaf::sheaf fmt::fmt)
