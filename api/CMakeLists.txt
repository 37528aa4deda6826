find_package(Boost CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(sheaf_plugin_sdk INTERFACE)
add_library(Sheaf::plugin_sdk ALIAS sheaf_plugin_sdk)
target_include_directories(sheaf_plugin_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(sheaf_plugin_sdk INTERFACE cxx_std_20)

# The hardware-neutral logic. Tests of its internals link these objects directly.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(sheaf_api OBJECT ${sources})
target_include_directories(sheaf_api PUBLIC src)
target_include_directories(sheaf_api SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(sheaf_api PUBLIC sheaf_plugin_sdk Boost::headers fmt::fmt ZLIB::ZLIB
  PRIVATE nlohmann_json::nlohmann_json)

add_library(sheaf SHARED)
add_library(Sheaf::sheaf ALIAS sheaf)
target_link_libraries(sheaf PUBLIC sheaf_plugin_sdk PRIVATE sheaf_api)
