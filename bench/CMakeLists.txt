file(GLOB problem_sources CONFIGURE_DEPENDS problems/*.c)
add_library(problems STATIC ${problem_sources} timing.c)
target_include_directories(problems PUBLIC .)
target_link_libraries(problems PUBLIC gpuaij::petsc)

# Only this target needs Gmsh.
set(mesh ${CMAKE_CURRENT_BINARY_DIR}/flange.msh)
add_custom_target(mesh COMMAND gmsh -3 -v 2 ${CMAKE_CURRENT_SOURCE_DIR}/problems/flange.geo -o ${mesh} VERBATIM)
target_compile_definitions(problems PRIVATE DEFAULT_MESH="${mesh}")

# An ordinary PETSc program: it does not link the plugin.
add_executable(gpuaij-bench bench.c cusparse_peers.c measure.c suites.c system.c table.c ../tools/solve/errors.c)
target_include_directories(gpuaij-bench PRIVATE ../tools/solve)
target_link_libraries(gpuaij-bench PRIVATE problems matrix_market)

add_executable(gpuaij-bench-communication communication.c)
target_link_libraries(gpuaij-bench-communication PRIVATE problems)

add_executable(gpuaij-bench-products products.c)
target_link_libraries(gpuaij-bench-products PRIVATE problems)

add_executable(gpuaij-bench-arrays arrays.c)
target_link_libraries(gpuaij-bench-arrays PRIVATE problems gpuaij)

add_executable(gpuaij-bench-reader reader.c)
target_link_libraries(gpuaij-bench-reader PRIVATE matrix_market)

add_executable(gpuaij-bench-overhead overhead.c)
target_link_libraries(gpuaij-bench-overhead PRIVATE gpuaij)
if(TARGET gpuaij_module)
  add_executable(gpuaij-bench-overhead-fortran overhead.F90)
  target_link_libraries(gpuaij-bench-overhead-fortran PRIVATE gpuaij_module)
endif()

find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  target_link_libraries(problems PRIVATE OpenMP::OpenMP_C)
endif()
if(PETSC_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(gpuaij-bench PRIVATE CUDA::cusparse CUDA::cudart)
  target_link_libraries(gpuaij-bench-arrays PRIVATE CUDA::cusparse CUDA::cudart)
endif()

add_subdirectory(cholesky)
