find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_subdirectory(own_op)
add_subdirectory(sparse)
add_subdirectory(blocksparse)
add_subdirectory(cg)
add_subdirectory(purify)
add_subdirectory(word2vec)
