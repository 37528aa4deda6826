add_executable(sheaf_compare_test
  algebra_test.cpp
  casts_test.cpp
  comparison.cpp
  decompositions_test.cpp
  embeddings_test.cpp
  nd4j_test.cpp
  residuals_test.cpp
  samples_test.cpp
  solvers_test.cpp
  systems.cpp)
target_link_libraries(sheaf_compare_test PRIVATE sheaf_check_cases sheaf_test_checks)
add_dependencies(sheaf_compare_test sheaf_backend_cpu sheaf_backend_cuda_emulated)
sheaf_add_test(compare.cuda_emulated COMMAND sheaf_compare_test --test-suite-exclude=large
  ENVIRONMENT ${emulated} SHEAF_TEST_SIZE=small SHEAF_NUM_THREADS=1)
sheaf_add_skipped_test(compare.large "offsets past 2^31 need a card with 12 GB, on which scripts/gpu-check tries them")
# Every kernel, under ThreadSanitizer too.
set_tests_properties(compare.cuda_emulated PROPERTIES LABELS threads)
add_dependencies(sheaf_threads_tests sheaf_compare_test)
