set(GPUAIJ_MATRICES "" CACHE PATH "A folder with the SuiteSparse matrices that tests/test_files.c names")
find_path(GPUAIJ_TUTORIALS ksp/ksp/tutorials/ex2.c HINTS "${PETSC_PREFIX}" "${PETSC_DIR}"
          PATH_SUFFIXES src share/petsc/examples/src DOC "The src folder of PETSc's examples")

set(executors host)
if(GPUAIJ_HAS_CUDA)
  list(APPEND executors cuda)
endif()
set(load -dll_append $<TARGET_FILE:gpuaij>)

# Adds a test for each executor and number of ranks. @RANKS@ in the command stands for mpiexec and its arguments.
function(add_runs name)
  cmake_parse_arguments(PARSE_ARGV 1 run "" "NEEDS;EXPECT" "RANKS;COMMAND")
  if(NOT DEFINED run_NEEDS)
    set(run_NEEDS /)
  endif()
  foreach(executor IN LISTS executors)
    foreach(ranks IN LISTS run_RANKS)
      set(test ${executor}/${name}/${ranks})
      string(REPLACE @RANKS@ "${MPIEXEC_EXECUTABLE};${MPIEXEC_NUMPROC_FLAG};${ranks}" command "${run_COMMAND}")
      add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${executor} ${run_NEEDS} ${command})
      set_tests_properties(${test} PROPERTIES LABELS ${executor} SKIP_RETURN_CODE 200 PROCESSORS ${ranks} ENVIRONMENT
                           "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;\
OMPI_MCA_hwloc_base_binding_policy=none;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;OPENBLAS_NUM_THREADS=1")
      if(run_EXPECT)
        set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "${run_EXPECT}")
      endif()
    endforeach()
  endforeach()
endfunction()

add_library(support STATIC support.c matrices.c)
target_link_libraries(support PUBLIC matrix_market)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS test_sources)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE support)
endforeach()
target_link_libraries(test_linked PRIVATE gpuaij)

foreach(name product ilu)
  add_runs(${name} RANKS 1 2 3 4 COMMAND @RANKS@ $<TARGET_FILE:test_${name}> ${load})
endforeach()
foreach(name mirror subtype device failures blocks icc variants coloring multicolor krylov solves)
  add_runs(${name} RANKS 1 3 COMMAND @RANKS@ $<TARGET_FILE:test_${name}> ${load})
endforeach()
add_runs(memory RANKS 1 2 COMMAND @RANKS@ $<TARGET_FILE:test_memory> ${load} -gpuaij_memory_limit 2)
add_runs(linked RANKS 1 COMMAND @RANKS@ $<TARGET_FILE:test_linked>)
add_runs(reader RANKS 1 COMMAND @RANKS@ $<TARGET_FILE:test_reader> ${load})
add_runs(files RANKS 1 2 NEEDS "${GPUAIJ_MATRICES}/nos3.mtx" COMMAND @RANKS@ $<TARGET_FILE:test_files> ${load} -matrices "${GPUAIJ_MATRICES}/")

# PETSc's tutorials, compiled unchanged.
foreach(path ksp/ksp/tutorials/ex2 ksp/ksp/tutorials/ex45 snes/tutorials/ex5)
  get_filename_component(name ${path} NAME)
  if(GPUAIJ_TUTORIALS)
    add_executable(${name} ${GPUAIJ_TUTORIALS}/${path}.c)
    target_compile_options(${name} PRIVATE -w)
    target_link_libraries(${name} PRIVATE gpuaij::petsc)
  endif()
endforeach()
function(add_tutorial name program options)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${program})
  add_runs(${name} RANKS 1 4 NEEDS ${path} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial $<TARGET_FILE:gpuaij> ${options} @RANKS@ ${path} ${ARGN})
endfunction()
add_tutorial(ex2 ex2 "-mat_type gpuaij" -m 40 -n 30)
add_tutorial(ex45 ex45 "-dm_mat_type gpuaij" -da_refine 2)
add_tutorial(ex45_seqaij_type ex45 "-mat_seqaij_type seqaijgpu" -da_refine 2)
add_runs(ex5_coloring RANKS 1 4 NEEDS ${CMAKE_CURRENT_BINARY_DIR}/ex5
         EXPECT "Nonlinear solve converged due to CONVERGED_FNORM_RELATIVE iterations [2-5]\n.*GpuaijSweep.*GpuaijColor"
         COMMAND @RANKS@ ${CMAKE_CURRENT_BINARY_DIR}/ex5 ${load} -da_refine 3 -mms 0 -dm_mat_type gpuaij -pc_type gpuilu -snes_fd_color
                 -snes_fd_color_use_mat -mat_coloring_type gpu -snes_converged_reason -log_view)

set(example $<TARGET_FILE:diffusion> ${load} -edge 8)
add_runs(help RANKS 1 EXPECT "-gpuaij_device.*-pc_gpuilu_blocks.*-pc_factor_levels" COMMAND @RANKS@ ${example} -pc_type gpuilu -help)
add_runs(unknown_device RANKS 1 EXPECT "Unknown option \"?tpu" COMMAND @RANKS@ ${example} -gpuaij_device tpu)
add_runs(missing_gpu RANKS 1 EXPECT "-gpuaij_device cuda was given, but there is no usable GPU"
         COMMAND env CUDA_VISIBLE_DEVICES=-1 @RANKS@ ${example} -pc_type gpuilu -gpuaij_device cuda)
add_runs(fallback RANKS 2 EXPECT "^gpuaij: running on the host[^\n]*\n[^\n]*CONVERGED_RTOL"
         COMMAND env CUDA_VISIBLE_DEVICES=-1 @RANKS@ ${example} -pc_type gpuilu -gpuaij_device auto)
add_runs(example_pivoting RANKS 1 EXPECT "-9.0 +-2.5 +1.5\n +6.0 +2.0 +-1.0\n +1.0 +0.0 +0.0" COMMAND @RANKS@ $<TARGET_FILE:pivoting> ${load} -pc_type gpuilu)

file(GLOB areas CONFIGURE_DEPENDS areas/*.cmake)
foreach(area IN LISTS areas)
  include(${area})
endforeach()
