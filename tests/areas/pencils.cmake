add_runs(pencils RANKS 1 2)

target_include_directories(test_steps PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_steps PRIVATE gpu)
add_host_runs(steps RANKS 1 COMMAND @RANKS@ $<TARGET_FILE:test_steps>)
