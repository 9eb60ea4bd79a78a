add_library(matrix_market STATIC matrix_market.c)
target_include_directories(matrix_market PUBLIC .)
target_link_libraries(matrix_market PUBLIC gpuaij::petsc)
