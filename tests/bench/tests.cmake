# The benchmark's inputs, and its checks. No time is looked at.
target_link_libraries(test_problems PRIVATE problems)
# Clang's OpenMP would load a tool where MPI has unloaded a component, and be blamed for that one's leaks.
set(one_thread env OMP_NUM_THREADS=1 OMP_TOOL=disabled)
add_host_runs(problems RANKS 1 3 COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:test_problems> ${load} -mesh ${CMAKE_CURRENT_LIST_DIR}/cube.msh)
add_host_runs(bench RANKS 1 2 COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:gpuaij-bench> ${load} -suite cpu -problems hubs,block7 -rows 500)
add_host_runs(bench_unfit_files RANKS 1 RAISES_ERRORS
              EXPECT "absent.mtx \\|[^\n]*Cannot read.*skew.mtx [^\n]* gpuilu [^\n]*PIVOT.*reservoir:4 [^\n]*speed-up"
              COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:gpuaij-bench> ${load} -suite cpu
              -problems ./absent.mtx,${PROJECT_SOURCE_DIR}/tests/tools/corpus/skew.mtx,reservoir:4)
# The view shows that -options reaches the solver, and that the beam's modes reach the matrix on the device.
add_host_runs(bench_amg RANKS 1
              EXPECT "maximum iterations=77.*near null space.*beam:8 [^\n]* gpuamg [^\n]* iterations to [^\n]*Hierarchy [0-9.]+ times"
              COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:gpuaij-bench> ${load} -suite amg -problems beam:8 -options "-ksp_max_it 77 -ksp_view")
add_host_runs(bench_gamg RANKS 1 EXPECT "gpuamg [^\n]* iterations to [^\n]*e-(09|1.)[^\n]*\n[^\n]* gamg [^\n]* iterations to"
              COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:gpuaij-bench> ${load} -suite gamg -problems jumps:14)
add_host_runs(bench_products RANKS 1 EXPECT "block27:6 \\| gpuaij .*block27:6 \\| aij "
              COMMAND ${one_thread} @RANKS@ $<TARGET_FILE:gpuaij-bench-products> ${load} -problems block27:6 -types gpuaij,aij)
