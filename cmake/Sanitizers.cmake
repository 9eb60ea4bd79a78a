# With GPUAIJ_SANITIZE, instruments all C code with AddressSanitizer and UBSan. A finding ends the program.

option(GPUAIJ_SANITIZE "Build with AddressSanitizer and UBSan, and without CUDA and Fortran" OFF)
if(NOT GPUAIJ_SANITIZE)
  return()
endif()

set(GPUAIJ_CUDA OFF)
set(GPUAIJ_FORTRAN OFF)
# With the inlining of a release build, the host executor would take minutes to compile.
add_compile_options(-Os -g1 -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined)
