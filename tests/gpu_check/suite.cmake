# sheaf_offer_to_gpu_check(NAME COMMAND ENVIRONMENT)
#
# A test that runs on the emulated CUDA backend is also part of what gpu-check runs on the real one. That leaves out a
# program that calls the emulation itself, and the comparison and `sheaf check`, which are steps of their own.
function(sheaf_offer_to_gpu_check name command environment)
  list(POP_FRONT command program)
  if(NOT "SHEAF_BACKEND=cuda_emulated" IN_LIST environment OR NOT TARGET ${program})
    return()
  endif()
  get_target_property(libraries ${program} LINK_LIBRARIES)
  if(sheaf_cuda_emulation IN_LIST libraries OR program MATCHES "^sheaf_(compare_test|command)$")
    return()
  endif()

  # A line of suite.tsv: the name, variables, the program and its arguments. Some tests also open `deferred`.
  list(FILTER environment EXCLUDE REGEX "^SHEAF_(BACKEND|EMULATED)")
  list(APPEND environment SHEAF_BACKEND_PATH=@BUNDLE@/tests/backends)
  set(fields ${environment} @BUNDLE@/tests/$<TARGET_FILE_NAME:${program}> ${command})
  list(JOIN fields "\t" fields)
  get_property(known GLOBAL PROPERTY SHEAF_GPU_COMMANDS)
  if(NOT fields IN_LIST known)
    string(REPLACE ".cuda_emulated" "" name ${name})
    set_property(GLOBAL APPEND PROPERTY SHEAF_GPU_COMMANDS "${fields}")
    set_property(GLOBAL APPEND_STRING PROPERTY SHEAF_GPU_SUITE "${name}\t${fields}\n")
    set_property(GLOBAL APPEND PROPERTY SHEAF_GPU_PROGRAMS ${program})
  endif()
endfunction()
