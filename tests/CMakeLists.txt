set(GPUAIJ_MATRICES "" CACHE PATH "A folder with the SuiteSparse matrices that tests/test_files.c names")

set(executors host)
if(GPUAIJ_HAS_CUDA)
  list(APPEND executors cuda)
endif()
set(load -dll_append $<TARGET_FILE:gpuaij>)
include(runs.cmake)

add_library(support STATIC support.c matrices.c)
target_link_libraries(support PUBLIC matrix_market)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS test_sources)
  get_filename_component(program ${source} NAME_WE)
  list(APPEND test_programs ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE support)
endforeach()
target_link_libraries(test_linked PRIVATE gpuaij)

add_runs(product RANKS 1 2 3 4)
add_runs(ilu RANKS 1 2 3 4)
add_runs(failures RAISES_ERRORS)
add_runs(memory RANKS 1 2 COMMAND @RANKS@ $<TARGET_FILE:test_memory> ${load} -gpuaij_memory_limit 2)
add_runs(linked RANKS 1 COMMAND @RANKS@ $<TARGET_FILE:test_linked>)
add_runs(files RANKS 1 2 NEEDS "${GPUAIJ_MATRICES}/nos3.mtx" COMMAND @RANKS@ $<TARGET_FILE:test_files> ${load} -matrices "${GPUAIJ_MATRICES}/")

set(example $<TARGET_FILE:diffusion> ${load} -edge 8)
add_runs(help RANKS 1 EXPECT "-gpuaij_device.*-pc_gpuilu_blocks.*-pc_factor_levels" COMMAND @RANKS@ ${example} -pc_type gpuilu -help)
add_runs(unknown_device RANKS 1 FAILS EXPECT "Unknown option \"?tpu" COMMAND @RANKS@ ${example} -gpuaij_device tpu)
add_runs(missing_gpu RANKS 1 FAILS EXPECT "-gpuaij_device cuda was given, but there is no usable GPU"
         COMMAND env CUDA_VISIBLE_DEVICES=-1 @RANKS@ ${example} -pc_type gpuilu -gpuaij_device cuda)
add_runs(unused_gpu RANKS 1 EXPECT "^CONVERGED_RTOL" COMMAND env CUDA_VISIBLE_DEVICES=-1 @RANKS@ ${example} -gpuaij_device cuda)
set(notice "gpuaij: running on the host[^\n]*\n")
add_runs(fallback RANKS 2 EXPECT "^(${notice}CONVERGED_RTOL[^\n]*\n|CONVERGED_RTOL[^\n]*\n${notice})$"
         COMMAND env CUDA_VISIBLE_DEVICES=-1 @RANKS@ ${example} -pc_type gpuilu -gpuaij_device auto)
add_runs(example_pivoting RANKS 1 EXPECT "-9.0 +-2.5 +1.5\n +6.0 +2.0 +-1.0\n +1.0 +0.0 +0.0" COMMAND @RANKS@ $<TARGET_FILE:pivoting> ${load} -pc_type gpuilu)

file(GLOB areas CONFIGURE_DEPENDS areas/*.cmake)
foreach(area IN LISTS areas)
  include(${area})
endforeach()
add_default_runs(${test_programs})
