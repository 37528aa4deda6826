# sheaf_add_backend(NAME SOURCES source...)
#
# Adds the target sheaf_backend_NAME, which builds libsheaf_backend_NAME.so against the plugin SDK, from C++, C or
# CUDA sources. The file exports only its entry point, and is never unloaded. Once installed, it finds libraries that
# lie beside it.
#
# The file goes into the folder that SHEAF_BACKEND_DIRECTORY names, if that is set. In Sheaf's own build this is where
# the loader looks, so a plugin that should not be found there sets its own LIBRARY_OUTPUT_DIRECTORY.
function(sheaf_add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" SOURCES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "Use sheaf_add_backend(${name} SOURCES source...)")
  endif()
  string(TOLOWER "${name}" word)
  if(NOT word MATCHES "^[a-z0-9_.+-]+$" OR word MATCHES "^auto$")
    message(FATAL_ERROR "A backend cannot be named '${name}': use letters, digits, _ and -, and not the word 'auto'")
  endif()

  set(target sheaf_backend_${name})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE Sheaf::plugin_sdk)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete")
  set_target_properties(${target} PROPERTIES
    PREFIX lib
    SUFFIX .so
    DEBUG_POSTFIX ""
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    LINK_DEPENDS "${exports}"
    INSTALL_RPATH $ORIGIN)
  if(SHEAF_BACKEND_DIRECTORY)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${SHEAF_BACKEND_DIRECTORY}")
  endif()
endfunction()
