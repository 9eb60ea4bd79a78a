/* The steps of a cycle: products with the cycle's matrices, and what is added to them on the way. */
#pragma once
#include "gpu/sparse/matrix.h"
#include "step_tasks.h"

Product step_plan(Arena *arena, const Matrix *matrix);

/* Makes room for a matrix whose blocks need not be square, and plans its steps. The plan may share the pattern's arrays. */
Product step_new(Arena *arena, const Pattern *pattern, int height, int width, Storage storage);

/* Fills in the task's product, and launches it. Returns the number of the matrix's values. */
double step_apply(Device *device, const Product *product, const Scalar *x, StepTask task, Scalar *y);
