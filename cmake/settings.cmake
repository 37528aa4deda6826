# How Sheaf's own targets are compiled, and where they go. Inside another project, none of this reaches the cache.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Search paths are relative, so that an install works after it is moved.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# sheaf_mark_command_line(SOURCE)
#
# Marks the file that holds a program's argument parser. CLI11 takes three times as long to compile when it is fully
# optimised, and runs once.
function(sheaf_mark_command_line source)
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -Og)
endfunction()

if(NOT PROJECT_IS_TOP_LEVEL)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
  # The enclosing project's warnings and checks are meant for its own code. Sheaf needs exceptions and exact arithmetic.
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(CMAKE_CXX_CLANG_TIDY "")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-w;-fexceptions;-frtti;-fno-fast-math>")
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    string(PREPEND CMAKE_CXX_FLAGS "-O3 ")  # first, so that a level in that project's flags wins
  endif()
  return()
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or RelWithDebInfo" FORCE)
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 falsely finds an overlapping copy in `"text" + std::string(...)`.
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wno-restrict>)
endif()

# Small files spend most of their compile time on the same headers, so those of a target are compiled in groups. Names
# local to a file must therefore differ within its target.
option(CMAKE_UNITY_BUILD "Compile sources in groups; turn off for a quicker rebuild after an edit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "Sources in each group, or 0 for all of a target's")
# g++ takes a grouped source for a header, whose classes should not hold types local to the file.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

# The build tree has the layout of an install, once for each configuration. It has the same search paths too: CMake
# would otherwise pad them with empty entries, which mean the current folder.
set(tree ${PROJECT_BINARY_DIR})
if(CMAKE_CONFIGURATION_TYPES)
  string(APPEND tree /$<CONFIG>)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${tree}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${tree}/lib)
set(SHEAF_BACKEND_DIRECTORY ${tree}/lib/sheaf)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
