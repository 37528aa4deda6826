find_package(nlohmann_json REQUIRED)

# Each fake plugin is built into a folder of its own. The tests copy them from there, under any name.
add_custom_target(loader_fakes)
function(add_fake name source)
  sheaf_add_backend(fake_${name} SOURCES ${source})
  set(target sheaf_backend_fake_${name})
  target_compile_definitions(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME fake LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fakes/${name})
  add_dependencies(loader_fakes ${target})
endfunction()

add_fake(low fake_plugin.c PRIORITY=0)
add_fake(high fake_plugin.c PRIORITY=20)
add_fake(manual fake_plugin.c "PRIORITY=(-1)")
add_fake(no_driver fake_plugin.c PRIORITY=30 HAS_DRIVER=0)
add_fake(wrong_major fake_plugin.c MAJOR=2 TABLE_BYTES=8)
add_fake(short_table fake_plugin.c "TABLE_BYTES=offsetof(sheaf_plugin,release_plan)")
add_fake(null_slot fake_plugin.c NULL_SLOT=compile)
add_fake(null_table fake_plugin.c NULL_TABLE)
add_fake(older_minor fake_plugin.c "TABLE_BYTES=offsetof(sheaf_plugin,wait)")
add_fake(newer_minor fake_plugin.c MINOR=7 "TABLE_BYTES=sizeof(LongTable)")
add_fake(unresolved fake_plugin.c CALLS_DEPENDENCY)
add_fake(needs_dependency fake_plugin.c CALLS_DEPENDENCY)
add_fake(no_entry stranger.c)
add_fake(throwing throwing_plugin.cpp)

# A library that one fake looks for beside itself.
add_library(fake_dependency SHARED dependency.c)
set_target_properties(fake_dependency PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fakes)
target_link_libraries(sheaf_backend_fake_needs_dependency PRIVATE fake_dependency)
set_target_properties(sheaf_backend_fake_needs_dependency PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")

# The tests run on a copy of libsheaf.so, so that no real backend lies beside it.
set(private_lib ${CMAKE_CURRENT_BINARY_DIR}/lib)
add_custom_target(loader_private_library
  COMMAND ${CMAKE_COMMAND} -E make_directory ${private_lib}/sheaf
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:sheaf> ${private_lib}/$<TARGET_SONAME_FILE_NAME:sheaf>)

add_executable(loader_probe probe.cpp)
target_link_libraries(loader_probe PRIVATE Sheaf::sheaf)

add_executable(loader_privileged_probe privileged_probe.cpp)
target_link_libraries(loader_privileged_probe PRIVATE Sheaf::sheaf)

add_executable(loader_tests
  sandbox.cpp bad_files_test.cpp command_test.cpp isolation_test.cpp listing_test.cpp search_test.cpp selection_test.cpp
  sharing_test.cpp)
target_link_libraries(loader_tests PRIVATE sheaf_test_support Sheaf::sheaf nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_compile_definitions(loader_tests PRIVATE
  LOADER_TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  SHEAF_SONAME="$<TARGET_SONAME_FILE_NAME:sheaf>"
  CPU_PLUGIN="$<TARGET_FILE:sheaf_backend_cpu>"
  LOADER_PROBE="$<TARGET_FILE:loader_probe>"
  LOADER_PRIVILEGED_PROBE="$<TARGET_FILE:loader_privileged_probe>"
  EXPECTED_VERSION="${PROJECT_VERSION}")
set_target_properties(loader_tests PROPERTIES BUILD_RPATH ${private_lib} ENABLE_EXPORTS ON)
add_dependencies(loader_tests loader_fakes loader_private_library loader_probe loader_privileged_probe sheaf_command)

sheaf_add_test(loader COMMAND loader_tests "--test-case-exclude=a set-group-ID program*")
sheaf_add_test(loader.set_group_id COMMAND loader_tests "--test-case=a set-group-ID program*")
set_property(TEST loader loader.set_group_id APPEND
  PROPERTY ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${private_lib}")

# A program that knows nothing of Sheaf loads and unloads a module that uses it, as an interpreter would.
add_library(loader_module MODULE module.cpp)
target_link_libraries(loader_module PRIVATE Sheaf::sheaf)
target_compile_options(loader_module PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)  # or it would stay loaded
add_executable(loader_unloading_test unloading_test.c)
target_link_libraries(loader_unloading_test PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(loader_unloading_test PRIVATE SHEAF_SONAME="$<TARGET_SONAME_FILE_NAME:sheaf>")
set_target_properties(loader_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(backend IN ITEMS cpu deferred)
  sheaf_add_test(loader.unloading.${backend} COMMAND loader_unloading_test $<TARGET_FILE:loader_module>
    ENVIRONMENT SHEAF_BACKEND=${backend} SHEAF_BACKEND_PATH=${SHEAF_TEST_BACKEND_DIRECTORY})
endforeach()

# The real plugins, in a program that holds nothing else. With the toolkit's stub there is a driver to load too soon.
add_executable(loader_idle_test idle_test.c)
target_link_libraries(loader_idle_test PRIVATE Sheaf::plugin_sdk ${CMAKE_DL_LIBS})
foreach(backend IN ITEMS cpu cuda)
  if(TARGET sheaf_backend_${backend})
    set(command $<TARGET_FILE:loader_idle_test> $<TARGET_FILE:sheaf_backend_${backend}>)
    sheaf_add_test(loader.idle.${backend} COMMAND ${command}
      ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/cuda/host/stubs)
    sheaf_add_emulated_test(loader.baseline.${backend} qemu64 COMMAND ${command})
  endif()
endforeach()
