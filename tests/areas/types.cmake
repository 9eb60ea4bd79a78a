# Types that are set late or in odd orders, and what loading the plugin does to a program.

add_runs(type_changes RAISES_ERRORS)

target_sources(test_aware_mpi PRIVATE ${PROJECT_SOURCE_DIR}/plugin/aware_mpi.c ${PROJECT_SOURCE_DIR}/plugin/one_thread.c)
target_include_directories(test_aware_mpi PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_host_runs(aware_mpi RANKS 1 COMMAND $<TARGET_FILE:test_aware_mpi>)

# The plugin as it is compiled for a thread-safe PETSc. It is kept out of compile_commands.json, or clang-tidy would read every file twice.
add_library(plugin_one_thread OBJECT ${plugin_sources})
set_target_properties(plugin_one_thread PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(plugin_one_thread PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(plugin_one_thread PRIVATE _GNU_SOURCE GPUAIJ_ONE_THREAD)
target_compile_options(plugin_one_thread PRIVATE -O0)
target_link_libraries(plugin_one_thread PRIVATE gpu PUBLIC gpuaij::petsc ${CMAKE_DL_LIBS})
find_package(Threads REQUIRED)
target_link_libraries(test_threads PRIVATE plugin_one_thread gpu Threads::Threads)
add_runs(threads RANKS 1 RAISES_ERRORS COMMAND @RANKS@ $<TARGET_FILE:test_threads>)

# Without its last option, a CUDA build of PETSc may abort in the run that lacks the plugin.
add_host_runs(plain_program EXPECT "CHOLESKY of .*iterations, residual 0x.*unused: -stray"
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_when_loaded $<TARGET_FILE:gpuaij> @RANKS@ $<TARGET_FILE:test_plain_program> -stray
                      -use_gpu_aware_mpi 0)
