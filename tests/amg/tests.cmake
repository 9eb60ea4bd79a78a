# Algebraic multigrid. These three look inside a hierarchy, and so check each kernel on both executors.
foreach(name amg_aggregates amg_levels amg_cycle)
  link_internals(test_${name})
  add_runs(${name} RANKS 1)
endforeach()

# Bounds on iterations mean little on several ranks, where gpuamg is block Jacobi.
target_link_libraries(test_amg_problems PRIVATE problems)
add_runs(amg_problems RANKS 1 COMMAND env OMP_NUM_THREADS=1 OMP_TOOL=disabled @RANKS@ $<TARGET_FILE:test_amg_problems> ${load})
add_runs(amg_options RANKS 1 RAISES_ERRORS)

add_runs(amg_modes RAISES_ERRORS)
add_runs(amg_failures RAISES_ERRORS)
link_internals(test_amg_memory)
add_runs(amg_memory RANKS 1 2 RAISES_ERRORS)
