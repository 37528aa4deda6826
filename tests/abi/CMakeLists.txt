# abi.h compiles as strict C99, and no struct of it has padding.
add_executable(sheaf_layout_test layout_test.c)
target_link_libraries(sheaf_layout_test PRIVATE Sheaf::plugin_sdk)
target_compile_options(sheaf_layout_test PRIVATE -pedantic-errors -Werror=padded)
set_target_properties(sheaf_layout_test PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
sheaf_add_test(abi.layout COMMAND sheaf_layout_test)

add_executable(sheaf_table_test table_test.cpp open_table.cpp)
target_link_libraries(sheaf_table_test PRIVATE Sheaf::plugin_sdk sheaf_test_main ${CMAKE_DL_LIBS})
set(on_cpu SHEAF_TEST_PLUGIN=${SHEAF_BACKEND_DIRECTORY}/libsheaf_backend_cpu.so)
sheaf_add_test(abi.table.cpu COMMAND sheaf_table_test --test-suite-exclude=workers ENVIRONMENT ${on_cpu})
sheaf_add_test(abi.table.cpu_workers COMMAND sheaf_table_test --test-suite=workers ENVIRONMENT ${on_cpu})
sheaf_add_test(abi.table.deferred COMMAND sheaf_table_test --test-suite-exclude=workers
  ENVIRONMENT SHEAF_TEST_PLUGIN=${SHEAF_TEST_BACKEND_DIRECTORY}/libsheaf_backend_deferred.so)

# What compiled programs rely on: the library's symbols, and the layouts that cross into it.
sheaf_add_test(abi.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.sh $<TARGET_FILE:sheaf>)
add_executable(sheaf_library_test library_test.cpp)
target_compile_definitions(sheaf_library_test PRIVATE SHEAF_PACKAGE_VERSION="${PROJECT_VERSION}")
target_link_libraries(sheaf_library_test PRIVATE Sheaf::sheaf sheaf_test_main)
sheaf_add_test(abi.library COMMAND sheaf_library_test)

# Plugins that stand for those that users have built. Each sees only the header of its day, and links as its author did.
foreach(version IN ITEMS 1.0)
  string(REPLACE . _ name frozen_${version})
  add_library(sheaf_backend_${name} MODULE frozen/${version}/plugin.c)
  target_link_libraries(sheaf_backend_${name} PRIVATE m)
  set_target_properties(sheaf_backend_${name} PROPERTIES
    C_STANDARD 11 C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  sheaf_add_test(abi.${name}.check COMMAND sheaf_command check $<TARGET_FILE:sheaf_backend_${name}>)
endforeach()
add_test(NAME abi.frozen_files_are_unchanged COMMAND sha256sum --check --strict SHA256SUMS
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/frozen)
