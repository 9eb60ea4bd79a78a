# An ordinary PETSc program: it does not link the plugin. The peers need PETSc's CUDA matrices, real and with 32-bit indices.
add_executable(gpuaij-bench-cholesky cholesky.c peers.c ../measure.c)
target_link_libraries(gpuaij-bench-cholesky PRIVATE problems matrix_market)

if(PETSC_HAS_CUDA)
  target_link_libraries(gpuaij-bench-cholesky PRIVATE CUDA::cusolver CUDA::cusparse CUDA::cudart)
  find_package(cudss QUIET)
  if(cudss_FOUND)
    target_link_libraries(gpuaij-bench-cholesky PRIVATE cudss)
    target_compile_definitions(gpuaij-bench-cholesky PRIVATE HAVE_CUDSS)
  endif()
endif()
