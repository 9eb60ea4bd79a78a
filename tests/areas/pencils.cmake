add_runs(pencils RANKS 1 2 COMMAND @RANKS@ $<TARGET_FILE:test_pencils> ${load})
