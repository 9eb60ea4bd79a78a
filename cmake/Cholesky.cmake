# Finds what the Cholesky factorization builds on: Scotch, for its ordering, and BLAS, for the host executor.
#
# Defines the target gpuaij::cholesky_libraries.

list(APPEND CMAKE_PREFIX_PATH "${PETSC_PREFIX}")
find_package(Threads REQUIRED)
find_package(BLAS REQUIRED)

# An archive is preferred: the library then holds a private Scotch, whichever one PETSc has loaded.
find_path(SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch REQUIRED)
get_filename_component(scotch_prefix "${SCOTCH_INCLUDE_DIR}" DIRECTORY)
find_library(SCOTCH_LIBRARY NAMES libscotch.a scotch NAMES_PER_DIR HINTS "${scotch_prefix}/lib" REQUIRED)
find_library(SCOTCH_ERROR_LIBRARY NAMES libscotcherr.a scotcherr NAMES_PER_DIR HINTS "${scotch_prefix}/lib" REQUIRED)
file(STRINGS "${SCOTCH_INCLUDE_DIR}/scotch.h" scotch_contexts REGEX "SCOTCH_OPTIONNUMDETERMINISTIC")
if(NOT scotch_contexts)
  message(FATAL_ERROR "gpuaij needs Scotch 7 or later, and ${SCOTCH_INCLUDE_DIR}/scotch.h is older; name another in CMAKE_PREFIX_PATH")
endif()

add_library(gpuaij::cholesky_libraries INTERFACE IMPORTED)
target_include_directories(gpuaij::cholesky_libraries INTERFACE "${SCOTCH_INCLUDE_DIR}")
target_link_libraries(gpuaij::cholesky_libraries INTERFACE "${SCOTCH_LIBRARY}" "${SCOTCH_ERROR_LIBRARY}" BLAS::BLAS Threads::Threads)

# Scotch gets threads only if it was built to be safe with them, which PETSc's --download-ptscotch is not.
if(NOT CMAKE_CROSSCOMPILING)
  try_run(scotch_probe_status scotch_probe_built "${CMAKE_BINARY_DIR}/scotch_probe" "${CMAKE_CURRENT_LIST_DIR}/scotch_threads.c"
          LINK_LIBRARIES gpuaij::cholesky_libraries m)
endif()
add_executable(scotch_threads EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/scotch_threads.c") # for linters, and to try by hand
target_link_libraries(scotch_threads PRIVATE gpuaij::cholesky_libraries m)
string(COMPARE EQUAL "${scotch_probe_status}" 0 GPUAIJ_SCOTCH_THREADS)
if(NOT GPUAIJ_SCOTCH_THREADS)
  message(STATUS "${SCOTCH_LIBRARY} is not known to be thread-safe, so Cholesky's analysis will use one core")
endif()
target_compile_definitions(gpuaij::cholesky_libraries INTERFACE GPUAIJ_SCOTCH_THREADS=${GPUAIJ_SCOTCH_THREADS})
