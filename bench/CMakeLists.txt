add_library(problems STATIC problems.c)
target_include_directories(problems PUBLIC .)
target_link_libraries(problems PUBLIC gpuaij::petsc)

# An ordinary PETSc program: it does not link the plugin.
add_executable(gpuaij-bench bench.c suites.c measure.c cusparse_peers.c)
target_link_libraries(gpuaij-bench PRIVATE problems matrix_market)

add_executable(gpuaij-bench-communication communication.c measure.c)
target_link_libraries(gpuaij-bench-communication PRIVATE problems)

add_executable(gpuaij-bench-arrays arrays.c measure.c)
target_link_libraries(gpuaij-bench-arrays PRIVATE problems gpuaij)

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
