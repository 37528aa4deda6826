add_executable(sheaf_trainer_test corpus_test.cpp query_test.cpp training_test.cpp vector_file_test.cpp workbench.cpp)
target_link_libraries(sheaf_trainer_test PRIVATE sheaf_example_word2vec sheaf_test_support)

set(test_backends SHEAF_BACKEND_PATH=${SHEAF_TEST_BACKEND_DIRECTORY})
sheaf_add_test(trainer COMMAND sheaf_trainer_test "--test-suite-exclude=real files"
  ENVIRONMENT SHEAF_BACKEND=cpu ${test_backends})
sheaf_add_test(trainer_on_real_files COMMAND sheaf_trainer_test "--test-suite=real files")
set_tests_properties(trainer_on_real_files PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: SHEAF_TEST_DATA")
sheaf_add_threads_test(trainer_threads sheaf_trainer_test)
if(TARGET sheaf_backend_cuda_emulated)
  sheaf_add_test(trainer.cuda_emulated COMMAND sheaf_trainer_test --test-suite=reference
    ENVIRONMENT SHEAF_BACKEND=cuda_emulated ${test_backends})
endif()
