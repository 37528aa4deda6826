# These backends lie where the loader looks only when told to, and are never installed.
set(SHEAF_BACKEND_DIRECTORY ${SHEAF_TEST_BACKEND_DIRECTORY})

# Behaves like a device.
sheaf_add_backend(deferred SOURCES
  deferred/backend.cpp
  deferred/device.cpp
  deferred/executor.cpp
  deferred/memory.cpp
  deferred/settings.cpp)

sheaf_add_backend(example SOURCES ${PROJECT_SOURCE_DIR}/examples/plugin/backend.cpp)
sheaf_add_backend(plain_c SOURCES plain_c.c)
sheaf_add_backend(starter SOURCES starter.cpp)
target_compile_options(sheaf_backend_starter PRIVATE -O0)  # for a short compile

add_executable(sheaf_deferred_test adapter_test.cpp aggregate_test.cpp kit_test.cpp needs_test.cpp queue_test.cpp)
target_link_libraries(sheaf_deferred_test PRIVATE sheaf_test_checks)
sheaf_add_test(deferred COMMAND sheaf_deferred_test ENVIRONMENT SHEAF_BACKEND_PATH=${SHEAF_TEST_BACKEND_DIRECTORY})
