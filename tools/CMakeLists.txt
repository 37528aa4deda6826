find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_subdirectory(check)

# The `sheaf` command, with one file for each subcommand. It uses only the public API.
add_executable(sheaf_command
  main.cpp
  backends.cpp
  bench.cpp
  check.cpp
  check_job.cpp
  check_report.cpp
  convert.cpp
  inspect.cpp
  open_plugin.cpp
  watched_process.cpp)
set_target_properties(sheaf_command PROPERTIES OUTPUT_NAME sheaf)
target_link_libraries(sheaf_command
  PRIVATE sheaf_check_cases Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
