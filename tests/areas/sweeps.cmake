add_runs(wide_levels RANKS 1 COMMAND @RANKS@ $<TARGET_FILE:test_wide_levels> ${load})
