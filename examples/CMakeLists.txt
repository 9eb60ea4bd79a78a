# Ordinary PETSc programs: they do not link the plugin.
foreach(name diffusion pivoting)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE gpuaij::petsc)
endforeach()
