/* Products of two sparse matrices (SpGEMM). The symbolic phase finds the product's pattern, and the numeric phase its values.

   Each value is summed in the order of the left matrix's columns, so it has the same bits on every run. */
#pragma once
#include "pattern.h"

typedef struct {
  Pattern pattern; /* of the product, with sorted columns */
  int bs;
} Spgemm;

/* For matrices whose blocks both have the size bs. The plan keeps nothing of the two patterns. */
Spgemm spgemm_symbolic(Arena *arena, const Pattern *left, const Pattern *right, int bs);

/* Fills `values`, which are laid out for the plan's pattern. Both matrices store doubles, in panels. */
void spgemm_numeric(Device *device, const Spgemm *plan, const Matrix *left, const Matrix *right, Scalar *values);
