add_library(matrix_market STATIC matrix_market.c)
target_include_directories(matrix_market PUBLIC .)
target_link_libraries(matrix_market PUBLIC gpuaij::petsc)

add_executable(gpuaij-solve solve.c errors.c facts.c search.c solvers.c trial.c)
target_link_libraries(gpuaij-solve PRIVATE matrix_market gpuaij)
install(TARGETS gpuaij-solve RUNTIME DESTINATION bin)
