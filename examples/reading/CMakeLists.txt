# How every example program reads its input files.
add_library(sheaf_example_reading STATIC reader.cpp)
target_include_directories(sheaf_example_reading PUBLIC ..)
target_link_libraries(sheaf_example_reading PUBLIC Sheaf::sheaf fmt::fmt)
