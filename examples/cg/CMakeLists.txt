add_executable(sheaf_cg block_jacobi.cpp iteration.cpp main.cpp solve.cpp system.cpp vector_files.cpp)
target_link_libraries(sheaf_cg PRIVATE Sheaf::sheaf sheaf_example_sparse CLI11::CLI11)
set_target_properties(sheaf_cg PROPERTIES OUTPUT_NAME sheaf-cg)
install(TARGETS sheaf_cg DESTINATION bin)
