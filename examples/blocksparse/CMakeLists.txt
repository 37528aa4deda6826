# All but the command line, so that tests can link it.
add_library(sheaf_example_blocksparse STATIC check.cpp plain_square.cpp)
target_link_libraries(sheaf_example_blocksparse PUBLIC Sheaf::sheaf sheaf_example_sparse)

add_executable(sheaf_blocksparse main.cpp)
target_link_libraries(sheaf_blocksparse PRIVATE sheaf_example_blocksparse CLI11::CLI11)
set_target_properties(sheaf_blocksparse PROPERTIES OUTPUT_NAME sheaf-blocksparse)
sheaf_mark_command_line(main.cpp)
install(TARGETS sheaf_blocksparse DESTINATION bin)
