# Finds PETSc, and the MPI that it was built with.
#
# Defines the target gpuaij::petsc, MPIEXEC_EXECUTABLE, and PETSC_HAS_<NAME> for the features that matter here.

set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "PETSc's installation or source tree; if empty, pkg-config finds it")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "The build inside PETSC_DIR, if that is a source tree")
if(PETSC_DIR)
  set(petsc_pc_dir "${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig")
  if(NOT EXISTS "${petsc_pc_dir}")
    message(FATAL_ERROR "PETSC_DIR and PETSC_ARCH name no PETSc build: ${petsc_pc_dir} does not exist")
  endif()
  set(ENV{PKG_CONFIG_PATH} "${petsc_pc_dir}:$ENV{PKG_CONFIG_PATH}")
endif()

find_package(PkgConfig REQUIRED)
pkg_search_module(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.18 petsc>=3.18)
pkg_get_variable(petsc_compiler ${PETSC_MODULE_NAME} ccompiler)

find_file(PETSC_CONF petscconf.h HINTS ${PETSC_INCLUDE_DIRS} ${PETSC_INCLUDEDIR} REQUIRED)
foreach(feature HAVE_CUDA HAVE_MPIUNI USE_64BIT_INDICES USE_COMPLEX USE_REAL_DOUBLE)
  file(STRINGS "${PETSC_CONF}" line REGEX "^#define PETSC_${feature} ")
  string(REGEX REPLACE "^(HAVE|USE)_" "PETSC_HAS_" variable ${feature})
  string(COMPARE NOTEQUAL "${line}" "" ${variable})
endforeach()
if(NOT PETSC_HAS_REAL_DOUBLE)
  message(FATAL_ERROR "gpuaij needs a PETSc in double precision (--with-precision=double)")
endif()
if(PETSC_HAS_MPIUNI)
  message(FATAL_ERROR "gpuaij needs a PETSc that was built with MPI")
endif()

# PETSc names its compiler, which is its MPI's wrapper. A bare name is first looked for beside PETSc.
get_filename_component(petsc_compiler_name "${petsc_compiler}" NAME)
get_filename_component(petsc_compiler_dir "${petsc_compiler}" DIRECTORY)
find_program(MPI_C_COMPILER "${petsc_compiler_name}" HINTS "${petsc_compiler_dir}" "${PETSC_PREFIX}/bin")
get_filename_component(mpi_bin "${MPI_C_COMPILER}" DIRECTORY)
set(mpiexec_name mpiexec)
if(petsc_compiler_name MATCHES "^mpicc(\\..+)$")
  set(mpiexec_name "mpiexec${CMAKE_MATCH_1}")
endif()
find_program(MPIEXEC_EXECUTABLE NAMES ${mpiexec_name} mpiexec HINTS "${mpi_bin}")
find_package(MPI REQUIRED COMPONENTS C)

add_library(gpuaij::petsc INTERFACE IMPORTED)
target_link_libraries(gpuaij::petsc INTERFACE PkgConfig::PETSC MPI::MPI_C m)
