# sheaf_add_emulated_test(NAME PROCESSOR COMMAND file argument... [ENVIRONMENT VARIABLE=value...])
#
# Runs a test on one of QEMU's x86-64 processors. qemu64 has nothing after SSE3, and that is turned off here.
find_program(SHEAF_QEMU qemu-x86_64)
function(sheaf_add_emulated_test name processor)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "COMMAND;ENVIRONMENT")
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 OR CMAKE_CXX_FLAGS MATCHES "-fsanitize|-march")
    return()  # QEMU has no room for a sanitizer's shadow memory, and -march gives up the baseline
  elseif(NOT SHEAF_QEMU)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: there is no qemu-x86_64; run scripts/setup test")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
    return()
  endif()
  string(REPLACE qemu64 qemu64,-pni,-cx16,-lahf-lm processor ${processor})
  sheaf_add_test(${name} COMMAND ${SHEAF_QEMU} -cpu ${processor} ${arg_COMMAND} ENVIRONMENT ${arg_ENVIRONMENT})
endfunction()
