find_package(Boost CONFIG REQUIRED)

# Temporary folders, and running other programs.
add_library(sheaf_test_support STATIC files.cpp processes.cpp)
target_compile_definitions(sheaf_test_support PRIVATE BOOST_PROCESS_USE_STD_FS)
target_link_libraries(sheaf_test_support PUBLIC sheaf_test_main PRIVATE Boost::headers Threads::Threads)
