# Installing, loading into the wrong PETSc, and Python. These need compilers and interpreters, and no GPU.

function(add_host_runs)
  set(executors host)
  add_runs(${ARGV})
endfunction()

set(scripts ${CMAKE_CURRENT_SOURCE_DIR})

foreach(route install archive clone)
  add_host_runs(${route} RANKS 1 COMMAND ${scripts}/installation ${route} ${PROJECT_BINARY_DIR} -DPETSC_DIR=${PETSC_PREFIX} -DPETSC_ARCH=
                -DSCOTCH_INCLUDE_DIR=${SCOTCH_INCLUDE_DIR})
endforeach()
set_tests_properties(host/install/1 host/archive/1 PROPERTIES RESOURCE_LOCK install_manifest)
set_tests_properties(host/clone/1 PROPERTIES PROCESSORS 2)

# Tells the linter how the outside project's source is compiled.
add_library(outside OBJECT EXCLUDE_FROM_ALL outside/main.c)
target_link_libraries(outside PRIVATE gpuaij)

add_host_runs(python RANKS 1 2 COMMAND ${scripts}/python_example $<TARGET_FILE:gpuaij> ${PETSC_PREFIX} @RANKS@)
