find_package(Boost CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

# All but the command line, so that tests can link it.
add_library(sheaf_example_word2vec STATIC
  corpus/corpus.cpp corpus/counted_text.cpp corpus/tally.cpp
  files/scratch_file.cpp files/vector_file.cpp
  search/evaluate.cpp search/word_space.cpp
  training/model.cpp training/pieces.cpp training/train.cpp
  words/text.cpp words/word_table.cpp
  progress.cpp query_commands.cpp train_command.cpp)
target_include_directories(sheaf_example_word2vec PUBLIC ..)
target_include_directories(sheaf_example_word2vec SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(sheaf_example_word2vec PUBLIC Sheaf::sheaf fmt::fmt Threads::Threads PRIVATE Boost::headers)

add_executable(sheaf_word2vec main.cpp)
target_link_libraries(sheaf_word2vec PRIVATE sheaf_example_word2vec CLI11::CLI11)
set_target_properties(sheaf_word2vec PROPERTIES OUTPUT_NAME sheaf-word2vec)
sheaf_mark_command_line(main.cpp)
install(TARGETS sheaf_word2vec DESTINATION bin)
