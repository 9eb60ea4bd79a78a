add_runs(wide_levels RANKS 1)
