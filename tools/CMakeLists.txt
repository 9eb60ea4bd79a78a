# The tests and the benchmark read their files with this too, and do not link the plugin.
add_library(matrix_market STATIC decimal.c entries.c files.c input.c lines.c matrix_market.c petsc_binary.c
            replacement.c solution.c triangle.c)
target_include_directories(matrix_market PUBLIC .)
target_link_libraries(matrix_market PUBLIC gpuaij::petsc)

add_executable(gpuaij-solve command_line.c errors.c facts.c request.c search.c solve.c solvers.c trial.c unused_options.c)
target_link_libraries(gpuaij-solve PRIVATE matrix_market gpuaij)
install(TARGETS gpuaij-solve RUNTIME DESTINATION bin)

if(GPUAIJ_PROGRAMS)
  add_executable(gpuaij-bench-reader ../bench/reader.c)
  target_link_libraries(gpuaij-bench-reader PRIVATE matrix_market)
  set_target_properties(gpuaij-bench-reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
endif()
