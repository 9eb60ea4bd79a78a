/* Products of two sparse matrices (SpGEMM). The symbolic phase finds the product's pattern, and the numeric phase its values.

   Each value is summed in the order of the left matrix's columns, so it has the same bits on every run. */
#pragma once
#include "pattern.h"
#include "spgemm_tasks.h"

/* Zero is no limit. */
typedef struct {
  int left_row;   /* a row of the left matrix with more entries than this counts as empty */
  double entries; /* a product with more entries than this is not made, and its plan has no rowptr */
} SpgemmLimits;

/* The plan keeps nothing of the two patterns. */
Spgemm spgemm_symbolic(Arena *arena, const Pattern *left, const Pattern *right, SpgemmLimits limits);

/* Fills `values`, which are laid out for the plan's pattern. Both matrices store doubles, in panels. */
void spgemm_numeric(Device *device, const Spgemm *plan, const Matrix *left, const Matrix *right, Scalar *values);

/* The same for blocks that need not be square. */
void spgemm_numeric_panels(Device *device, const Spgemm *plan, const Panels *left, const Panels *right, Scalar *values);
