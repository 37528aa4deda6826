if(NOT SHEAF_BUILD_PYTHON)
  sheaf_add_skipped_test(python "SHEAF_BUILD_PYTHON is off; scripts/test turns it on for the preset release")
  return()
endif()

# add_python_test(NAME PYTEST_ARGUMENT... [LAUNCHER command...])
function(add_python_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LAUNCHER)
  sheaf_add_test(python.${name} COMMAND ${arg_LAUNCHER} ${Python_EXECUTABLE} -m pytest -q -rs ${arg_UNPARSED_ARGUMENTS}
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1
                SHEAF_TEST_BACKENDS=${SHEAF_TEST_BACKEND_DIRECTORY})
endfunction()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
  add_python_test(${name} ${file})
endforeach()

if(SHEAF_TEST_MPIRUN)
  foreach(ranks IN ITEMS 2 4)
    add_python_test(grid.${ranks} ${CMAKE_CURRENT_SOURCE_DIR}/on_ranks.py LAUNCHER ${SHEAF_TEST_MPIRUN} -n ${ranks})
  endforeach()
else()
  sheaf_add_skipped_test(python.grid "the tests on MPI need Open MPI; scripts/setup mpi installs it")
endif()
