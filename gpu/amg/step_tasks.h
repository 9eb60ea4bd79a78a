/* The kernels of a cycle, and their arguments. Every pointer is to device memory. */
#pragma once
#include "gpu/sparse/tasks.h"

typedef struct {
  double factor;
  const Scalar *vector; /* NULL for none */
} StepTerm;

/* y = scale * (terms[0] + terms[1] + factor * M x), where the product names M, x and y. A term's vector may be y, but x may not. */
typedef struct {
  ProductTask product;
  double factor;
  StepTerm terms[2];
  const Scalar *scale; /* entry by entry; NULL for ones */
  bool deep;           /* as in Shape */
} StepTask;
DECLARE_KERNEL(cycle_step, StepTask);

/* The same without the product's term. */
DECLARE_ROW_KERNEL(add_terms, StepTask);
