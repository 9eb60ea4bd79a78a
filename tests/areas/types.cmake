# Types that are set late or in odd orders, and what loading the plugin does to a program.

add_runs(type_changes RAISES_ERRORS)

target_sources(test_aware_mpi PRIVATE ${PROJECT_SOURCE_DIR}/plugin/aware_mpi.c ${PROJECT_SOURCE_DIR}/plugin/one_thread.c)
target_include_directories(test_aware_mpi PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_host_runs(aware_mpi RANKS 1 COMMAND $<TARGET_FILE:test_aware_mpi>)

# This program holds the plugin as it is compiled for a thread-safe PETSc.
find_package(Threads REQUIRED)
target_sources(test_threads PRIVATE ${plugin_sources})
target_include_directories(test_threads PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(test_threads PRIVATE _GNU_SOURCE GPUAIJ_ONE_THREAD)
target_compile_options(test_threads PRIVATE -O0)
target_link_libraries(test_threads PRIVATE gpu ${CMAKE_DL_LIBS} Threads::Threads)
add_runs(threads RANKS 1 RAISES_ERRORS COMMAND @RANKS@ $<TARGET_FILE:test_threads>)

# Without its last option, a CUDA build of PETSc may abort in the run that lacks the plugin.
add_host_runs(plain_program EXPECT "CHOLESKY of .*iterations, residual 0x.*unused: -stray"
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_when_loaded $<TARGET_FILE:gpuaij> @RANKS@ $<TARGET_FILE:test_plain_program> -stray
                      -use_gpu_aware_mpi 0)
