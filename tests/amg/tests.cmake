# Algebraic multigrid. These three look inside a hierarchy, and so check each kernel on both executors.
foreach(name amg_aggregates amg_levels amg_cycle)
  link_internals(test_${name})
  add_runs(${name} RANKS 1)
endforeach()
