# The matrix type: its products, its assembly, and types that are set late or in odd orders.

add_runs(product RANKS 1 2 3 4)
add_runs(sparse_products RAISES_ERRORS)
add_runs(type_changes RAISES_ERRORS)

# The mirror follows every change of a matrix, and stands in only for PETSc's own product.
add_runs(sequences RANKS 1 2 3)
add_runs(uncounted RAISES_ERRORS)
add_runs(own_product RAISES_ERRORS)
add_runs(trusted_states COMMAND @RANKS@ $<TARGET_FILE:test_trusted_states> ${load} -gpuaij_trust_states)

# A distributed matrix, its halo and a factorization, without a Mat.
link_internals(test_distributed)
