# Builds the Fortran module, if there is a compiler that can read PETSc's own modules.
#
# Defines the target gpuaij_module, for Fortran programs in this tree. The module has no code, so nothing is added to the
# library. Its source is always installed.

option(GPUAIJ_FORTRAN "Build the Fortran module if a compiler is found" ON)
install(FILES include/gpuaij.F90 DESTINATION include)

include(CheckLanguage)
include(CheckSourceCompiles)
if(GPUAIJ_FORTRAN)
  check_language(Fortran)
endif()
if(GPUAIJ_FORTRAN AND CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_LIBRARIES gpuaij::petsc)
  check_source_compiles(Fortran "program probe\n  use petscmat\nend program" GPUAIJ_READS_PETSC_MODULES SRC_EXT F90)
  cmake_pop_check_state()
endif()
if(NOT (GPUAIJ_FORTRAN AND GPUAIJ_READS_PETSC_MODULES))
  message(STATUS "Not building the Fortran module: it is switched off, or no Fortran compiler here reads PETSc's modules")
  return()
endif()

add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;$<$<BOOL:${GPUAIJ_WERROR}>:-Werror>>")
set(module_dir "${PROJECT_BINARY_DIR}/fortran")
add_library(gpuaij_module OBJECT include/gpuaij.F90)
set_target_properties(gpuaij_module PROPERTIES Fortran_MODULE_DIRECTORY "${module_dir}")
target_include_directories(gpuaij_module INTERFACE "${module_dir}")
# PETSc's macros make long lines.
target_compile_options(gpuaij_module PUBLIC $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-ffree-line-length-none>)
target_link_libraries(gpuaij_module PUBLIC gpuaij)
install(FILES "${module_dir}/gpuaij.mod" DESTINATION include)
