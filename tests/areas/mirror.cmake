# The mirror follows every change of a matrix, and stands in only for PETSc's own product.
add_runs(own_product RAISES_ERRORS)
