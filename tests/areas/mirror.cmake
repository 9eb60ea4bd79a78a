# The mirror follows every change of a matrix, and stands in only for PETSc's own product.
add_runs(sequences RANKS 1 2 3)
add_runs(uncounted RAISES_ERRORS)
add_runs(own_product RAISES_ERRORS)
add_runs(trusted_states COMMAND @RANKS@ $<TARGET_FILE:test_trusted_states> ${load} -gpuaij_trust_states)
