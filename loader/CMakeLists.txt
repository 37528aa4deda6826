find_package(Boost 1.74 CONFIG REQUIRED)

# Finds, ranks and opens plugins. No other target sees Boost.DLL.
add_library(sheaf_loader OBJECT
  choice.cpp discovery.cpp elf_file.cpp listing.cpp needs.cpp plugin.cpp plugin_file.cpp selection.cpp settings.cpp
  sharing.cpp)
target_compile_definitions(sheaf_loader PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(sheaf_loader PRIVATE sheaf_api Boost::headers ${CMAKE_DL_LIBS})

target_link_libraries(sheaf PRIVATE sheaf_loader)
