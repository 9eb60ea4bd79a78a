# Types that are set late or in odd orders, and what loading the plugin does to a program.

add_runs(type_changes RAISES_ERRORS)
