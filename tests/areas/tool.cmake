# gpuaij-solve and its readers. What does not depend on the executor runs on the host alone.

set(solve_tool ${CMAKE_CURRENT_SOURCE_DIR}/solve_tool.py)
foreach(case choice hard status binary compare compare_definite inherited)
  add_runs(solve_${case} RANKS 1 3 COMMAND ${solve_tool} ${case} @RANKS@ $<TARGET_FILE:gpuaij-solve>)
endforeach()
foreach(case bad_files bad_options usage extremes stray_files dashes info bad_info several_objects)
  add_host_runs(solve_${case} RANKS 1 2 RAISES_ERRORS COMMAND ${solve_tool} ${case} @RANKS@ $<TARGET_FILE:gpuaij-solve>)
endforeach()
add_host_runs(solve_laggards RANKS 2 COMMAND ${solve_tool} laggards @RANKS@ $<TARGET_FILE:gpuaij-solve>)
add_runs(reader RANKS 1)
add_host_runs(reader RANKS 3)
