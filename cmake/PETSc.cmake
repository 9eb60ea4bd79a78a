# Finds PETSc, and the MPI that it was built with.
#
# Defines the target gpuaij::petsc, MPIEXEC_EXECUTABLE, and PETSC_HAS_<NAME> for the features that matter here.

set(PETSC_DIR "$ENV{PETSC_DIR}" CACHE PATH "PETSc's installation or source tree; if empty, pkg-config finds it")
set(PETSC_ARCH "$ENV{PETSC_ARCH}" CACHE STRING "The build inside PETSC_DIR, if that is a source tree")
if(PETSC_DIR)
  set(petsc_pc_dir "${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig")
  if(NOT EXISTS "${petsc_pc_dir}/PETSc.pc" AND NOT EXISTS "${petsc_pc_dir}/petsc.pc")
    message(FATAL_ERROR "PETSC_DIR and PETSC_ARCH name no PETSc build: ${petsc_pc_dir}/PETSc.pc does not exist")
  endif()
  set(ENV{PKG_CONFIG_PATH} "${petsc_pc_dir}:$ENV{PKG_CONFIG_PATH}")
endif()

find_package(PkgConfig REQUIRED)
# Asked for a version, pkg-config would pass over an old PETSc and take the system's.
pkg_search_module(PETSC REQUIRED IMPORTED_TARGET PETSc petsc)
if(PETSC_VERSION VERSION_LESS 3.18)
  message(FATAL_ERROR "gpuaij needs PETSc 3.18 or later, and the one in ${PETSC_PREFIX} is ${PETSC_VERSION}")
elseif(PETSC_VERSION VERSION_GREATER_EQUAL 3.27)
  message(WARNING "gpuaij is tested with PETSc 3.18 to 3.26, and this is ${PETSC_VERSION}: run the tests before relying on it")
endif()
pkg_get_variable(petsc_compiler ${PETSC_MODULE_NAME} ccompiler)

find_file(PETSC_CONF petscconf.h HINTS ${PETSC_INCLUDE_DIRS} ${PETSC_INCLUDEDIR} REQUIRED)
foreach(feature CLANGUAGE_CXX HAVE_CUDA HAVE_MPIUNI USE_64BIT_INDICES USE_COMPLEX USE_REAL_DOUBLE USE_SHARED_LIBRARIES)
  file(STRINGS "${PETSC_CONF}" line REGEX "^#define PETSC_${feature} ")
  string(REGEX REPLACE "^(HAVE_|USE_)?(.+)$" "PETSC_HAS_\\2" variable ${feature})
  string(COMPARE NOTEQUAL "${line}" "" ${variable})
endforeach()
if(NOT PETSC_HAS_REAL_DOUBLE)
  message(FATAL_ERROR "gpuaij needs a PETSc in double precision (--with-precision=double)")
endif()
if(PETSC_HAS_MPIUNI)
  message(FATAL_ERROR "gpuaij needs a PETSc that was built with MPI")
endif()
# The plugin would hold a second copy of a static PETSc, and register its types where the program never looks.
if(NOT PETSC_HAS_SHARED_LIBRARIES)
  message(FATAL_ERROR "gpuaij needs PETSc as a shared library, and the one in ${PETSC_PREFIX} is static: configure PETSc --with-shared-libraries=1")
endif()
if(PETSC_HAS_CLANGUAGE_CXX AND PETSC_HAS_COMPLEX)
  message(FATAL_ERROR "gpuaij needs a complex PETSc to be compiled as C (--with-clanguage=c): otherwise its headers give C no complex type")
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
