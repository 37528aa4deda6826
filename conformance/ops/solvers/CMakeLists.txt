# The arithmetic behind the cases of this folder. Unlike them, it is worth optimising.
add_library(sheaf_check_solver_model STATIC accuracy.cpp dense.cpp matrices.cpp system.cpp)
target_link_libraries(sheaf_check_solver_model PRIVATE sheaf_check_model)
target_compile_options(sheaf_check_solver_model PRIVATE -O2 ${unchecked})

target_sources(sheaf_check_cases PRIVATE cholesky.cpp lu.cpp solves.cpp)
target_link_libraries(sheaf_check_cases PUBLIC sheaf_check_solver_model)
