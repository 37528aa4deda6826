# For a build by pip, which cannot install the system's packages: names all that are missing, where CMake itself would
# stop at the first. It runs before the compiler is known.
block()
  set(missing "")
  string(REGEX REPLACE " .*" "" named "$ENV{CXX}")  # pip names Python's own compiler, whether or not it is there
  find_program(compiler NAMES ${CMAKE_CXX_COMPILER} ${named} c++ g++ clang++ NO_CACHE)
  if(NOT compiler)
    list(APPEND missing g++)
  endif()

  set(packages libboost-dev libdlpack-dev libfmt-dev libhwy-dev libtbb-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev
    python3-dev)
  set(headers boost/version.hpp dlpack/dlpack.h fmt/format.h hwy/highway.h oneapi/tbb.h xxhash.h nlohmann/json.hpp zlib.h
    Python.h)
  foreach(package header IN ZIP_LISTS packages headers)
    find_path(folder_of_${package} ${header} NO_CACHE
      PATHS /usr/include /usr/local/include ${Python_INCLUDE_DIR} ENV CPATH ENV CPLUS_INCLUDE_PATH)
    if(NOT folder_of_${package})
      list(APPEND missing ${package})
    endif()
  endforeach()

  if(missing)
    list(JOIN missing " " missing)
    message(FATAL_ERROR "Building Sheaf needs these Debian packages, or this system's equivalents:\n  ${missing}\n"
      "scripts/setup installs them. If they are in an unusual place, add it to CMAKE_PREFIX_PATH.")
  endif()
endblock()
