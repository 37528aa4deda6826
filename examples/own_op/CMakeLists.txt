add_executable(sheaf_own_op_example main.cpp)
target_link_libraries(sheaf_own_op_example PRIVATE Sheaf::sheaf)
