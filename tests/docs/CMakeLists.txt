# Every C++ sample of the README and the manual compiles.
#
# One with an #include is a whole file. If it has a `main` it is also run, and must print what its last comment says.
# Any other is put into frames/PAGE_NUMBER.cpp.in, or else into frames/statements.cpp.in.
#
# The tutorial's samples are one program, which must print what the page's block of text shows.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # keeps clang-tidy away
add_compile_options(-O0 -Wno-shadow -Wno-unused-variable -Wno-unused-but-set-variable)

add_library(sheaf_doc_samples OBJECT)
target_include_directories(sheaf_doc_samples PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/api/src)
target_link_libraries(sheaf_doc_samples PRIVATE sheaf_check_model $<TARGET_NAME_IF_EXISTS:sheaf_mpi>)

function(sheaf_add_doc_program name code output)
  configure_file(frames/file.cpp.in ${name}.cpp @ONLY)
  add_executable(sheaf_doc_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(sheaf_doc_${name} PRIVATE Sheaf::sheaf)
  string(REPLACE "." "[.]" output "${output}")
  sheaf_add_test(docs.${name} COMMAND sheaf_doc_${name} PRINTS "^${output} *$")
endfunction()

function(sheaf_add_doc_sample page name code)
  if(code MATCHES "int main.*// ([^\n]*)")
    sheaf_add_doc_program(${name} "${code}" "${CMAKE_MATCH_1}")
    return()
  endif()
  if(code MATCHES "sheaf/mpi.hpp" AND NOT TARGET Sheaf::mpi)
    return()
  endif()
  set(frame frames/${name}.cpp.in)
  if(code MATCHES "#include")
    set(frame frames/file.cpp.in)
  elseif(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${frame})
    set(frame frames/statements.cpp.in)
  endif()
  configure_file(${frame} ${name}.cpp @ONLY)
  target_sources(sheaf_doc_samples PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endfunction()

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(APPEND pages ${PROJECT_SOURCE_DIR}/README.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(path IN LISTS pages)
  cmake_path(GET path STEM page)
  string(MAKE_C_IDENTIFIER ${page} page)
  string(TOLOWER ${page} page)
  file(READ ${path} text)
  set(number 0)
  set(program "")
  while(text MATCHES "\n```cpp\n([^`]*(`[^`]+)*)```(.*)")
    set(text "${CMAKE_MATCH_3}")
    math(EXPR number "${number} + 1")
    if(page STREQUAL "tutorial")
      string(APPEND program "${CMAKE_MATCH_1}")
    else()
      sheaf_add_doc_sample(${page} ${page}_${number} "${CMAKE_MATCH_1}")
    endif()
  endwhile()
  if(page STREQUAL "tutorial")
    string(REGEX MATCH "\n```text\n([^\n]*)" output "${text}")
    sheaf_add_doc_program(tutorial "${program}" "${CMAKE_MATCH_1}")
  endif()
endforeach()

add_executable(sheaf_docs_test docs_test.cpp)
target_compile_definitions(sheaf_docs_test PRIVATE SHEAF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(sheaf_docs_test PRIVATE Sheaf::sheaf sheaf_test_main)
set_target_properties(sheaf_docs_test PROPERTIES EXPORT_COMPILE_COMMANDS ON)
sheaf_add_test(docs.cpu COMMAND sheaf_docs_test ENVIRONMENT SHEAF_BACKEND=cpu)
if(TARGET sheaf_cuda_emulation)
  # With its device named, it is no part of gpu-check, whose bundle lacks the docs.
  sheaf_add_test(docs.cuda_emulated COMMAND sheaf_docs_test --test-case=*ops.md*
    ENVIRONMENT SHEAF_BACKEND=cuda_emulated:0 SHEAF_BACKEND_PATH=${SHEAF_TEST_BACKEND_DIRECTORY})
endif()
