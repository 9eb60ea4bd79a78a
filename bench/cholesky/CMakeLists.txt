# An ordinary PETSc program: it does not link the plugin. The peers need PETSc's CUDA matrices, real and with 32-bit indices.
add_executable(gpuaij-bench-cholesky cholesky.c peers.c)
target_link_libraries(gpuaij-bench-cholesky PRIVATE problems matrix_market)

if(PETSC_HAS_CUDA)
  target_link_libraries(gpuaij-bench-cholesky PRIVATE CUDA::cusolver CUDA::cusparse CUDA::cudart)
  find_path(CUDSS_INCLUDE_DIR cudss.h)
  find_library(CUDSS_LIBRARY NAMES cudss libcudss.so.1 libcudss.so.0)
  if(CUDSS_INCLUDE_DIR AND CUDSS_LIBRARY)
    target_include_directories(gpuaij-bench-cholesky SYSTEM PRIVATE ${CUDSS_INCLUDE_DIR})
    target_link_libraries(gpuaij-bench-cholesky PRIVATE ${CUDSS_LIBRARY})
    target_compile_definitions(gpuaij-bench-cholesky PRIVATE HAVE_CUDSS)
  endif()
endif()
