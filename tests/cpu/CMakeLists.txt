find_package(TBB REQUIRED)

add_executable(sheaf_cpu_test fork_test.cpp instruction_set_test.cpp kernels_test.cpp options_test.cpp quota_test.cpp
  ${PROJECT_SOURCE_DIR}/backends/cpu/cpu_quota.cpp)
target_include_directories(sheaf_cpu_test PRIVATE ${PROJECT_SOURCE_DIR}/backends/cpu)
target_link_libraries(sheaf_cpu_test PRIVATE sheaf_test_checks sheaf_test_support)
sheaf_add_test(cpu.process COMMAND sheaf_cpu_test --test-suite-exclude=fresh,mounts ENVIRONMENT SHEAF_BACKEND=cpu)
sheaf_add_test(cpu.fresh_process COMMAND sheaf_cpu_test --test-suite=fresh ENVIRONMENT SHEAF_BACKEND=cpu)
sheaf_add_test(cpu.threads_from_quota COMMAND sheaf_cpu_test --test-suite=mounts ENVIRONMENT SHEAF_BACKEND=cpu)

# The baseline, a processor with AVX alone, and one without AVX-512.
set(processors qemu64 SandyBridge Haswell)
set(best_sets scalar scalar avx2)
foreach(processor best IN ZIP_LISTS processors best_sets)
  sheaf_add_emulated_test(cpu.on_${processor} ${processor} COMMAND $<TARGET_FILE:sheaf_cpu_test> --test-suite=processor
    ENVIRONMENT SHEAF_BACKEND=cpu SHEAF_TEST_BEST_SET=${best})
endforeach()

add_executable(sheaf_cpu_threads_test five_threads_test.cpp)
target_link_libraries(sheaf_cpu_threads_test PRIVATE sheaf_thread_count_tests TBB::tbb)
foreach(target IN ITEMS avx512 avx2 scalar)
  sheaf_add_test(cpu.five_threads.${target} COMMAND sheaf_cpu_threads_test
    ENVIRONMENT SHEAF_BACKEND=cpu SHEAF_CPU_TARGET=${target})
endforeach()

# TBB warns when an arena asks for more threads than there are cores.
sheaf_add_test(cpu.prints_nothing COMMAND sheaf_exit_test --minimal ENVIRONMENT SHEAF_BACKEND=cpu SHEAF_NUM_THREADS=500)
set_tests_properties(cpu.prints_nothing PROPERTIES FAIL_REGULAR_EXPRESSION ".")

set(plugin ${SHEAF_BACKEND_DIRECTORY}/libsheaf_backend_cpu.so)
sheaf_add_test(cpu.one_symbol COMMAND ${CMAKE_NM} --dynamic --defined-only ${plugin}
  PRINTS "^[0-9a-f]+ T sheaf_plugin_entry$")

# Threads::place gives the reason.
sheaf_add_test(cpu.no_thread_locals COMMAND ${CMAKE_OBJDUMP} --private-headers ${plugin} PRINTS " LOAD off")
set_tests_properties(cpu.no_thread_locals PROPERTIES FAIL_REGULAR_EXPRESSION " TLS off")

sheaf_add_test(cpu.host_links_no_tbb COMMAND ${CMAKE_OBJDUMP} --private-headers $<TARGET_FILE:sheaf>
  PRINTS "NEEDED +libc[.]so")
set_tests_properties(cpu.host_links_no_tbb PROPERTIES FAIL_REGULAR_EXPRESSION "NEEDED +lib(tbb|hwy)")
