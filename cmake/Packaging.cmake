# What an installation holds besides the programs and headers, and the binary archive.
#
# An installation finds its own files from where it lies, so it can be moved. It names PETSc and MPI by their full paths, since no others
# will do.

include(CMakePackageConfigHelpers)

set(petsc_include_dirs ${PETSC_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
set(petsc_libraries ${PETSC_LINK_LIBRARIES} ${MPI_C_LIBRARIES})

configure_file(packaging/gpuaij-config.cmake.in packaging/gpuaij-config.cmake @ONLY)
write_basic_package_version_file(packaging/gpuaij-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpuaij NAMESPACE gpuaij:: FILE gpuaij-targets.cmake DESTINATION lib/cmake/gpuaij)
install(FILES ${PROJECT_BINARY_DIR}/packaging/gpuaij-config.cmake ${PROJECT_BINARY_DIR}/packaging/gpuaij-config-version.cmake
        DESTINATION lib/cmake/gpuaij)

foreach(directory IN LISTS petsc_include_dirs)
  string(APPEND petsc_cflags " \"-I${directory}\"")
endforeach()
foreach(library IN LISTS petsc_libraries)
  cmake_path(GET library PARENT_PATH directory)
  cmake_path(GET library FILENAME name)
  string(REGEX REPLACE "^lib(.+)\\.(so|a)$" "\\1" name "${name}")
  string(APPEND petsc_libs " \"-L${directory}\" \"-Wl,-rpath,${directory}\" -l${name}")
endforeach()
configure_file(packaging/gpuaij.pc.in packaging/gpuaij.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/packaging/gpuaij.pc DESTINATION lib/pkgconfig)

install(PROGRAMS packaging/gpuaij-options DESTINATION bin)
install(FILES LICENSE README.md NOTICES.md DESTINATION share/doc/gpuaij)
install(DIRECTORY docs DESTINATION share/doc/gpuaij)

# The archive's name says which PETSc it fits.
set(petsc_kind real)
if(PETSC_HAS_COMPLEX)
  set(petsc_kind complex)
endif()
if(PETSC_HAS_64BIT_INDICES)
  string(APPEND petsc_kind -int64)
endif()
if(PETSC_HAS_CUDA)
  string(APPEND petsc_kind -cuda)
endif()
set(CPACK_SYSTEM_NAME petsc${PETSC_VERSION}-${petsc_kind}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)
