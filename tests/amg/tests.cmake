# Algebraic multigrid.

# These three look inside a hierarchy, and so check each kernel on both executors.
foreach(name amg_aggregates amg_levels amg_cycle)
  link_internals(test_${name})
  add_runs(${name} RANKS 1)
endforeach()

# Bounds on iterations mean little on several ranks, where gpuamg is block Jacobi.
target_link_libraries(test_amg_problems PRIVATE problems)
add_runs(amg_problems RANKS 1 COMMAND env OMP_NUM_THREADS=1 OMP_TOOL=disabled @RANKS@ $<TARGET_FILE:test_amg_problems> ${load})
add_runs(amg_options RANKS 1 RAISES_ERRORS)
add_runs(amg_modes RANKS 1 RAISES_ERRORS)
add_runs(amg_coordinates RANKS 2 RAISES_ERRORS COMMAND @RANKS@ $<TARGET_FILE:test_amg_modes> ${load} -only bad_coordinates)
add_runs(amg_degenerate RANKS 1)
add_runs(amg_idle_rank RANKS 3 COMMAND @RANKS@ $<TARGET_FILE:test_amg_degenerate> ${load} -only rows)

add_runs(amg_interface RANKS 1 2)
add_runs(amg_new_values RANKS 1 2)
add_runs(amg_failures RANKS 1 3 RAISES_ERRORS)
link_internals(test_amg_memory)
add_runs(amg_memory RANKS 1 2 RAISES_ERRORS)
