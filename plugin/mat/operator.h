/* A sequential or parallel matrix as an operator on device arrays. */
#pragma once
#include "halo.h"
#include "mirror.h"

/* Valid until the matrix changes. */
typedef struct {
  Mirror *diagonal, *off_diagonal; /* the second is NULL for a sequential matrix */
  Halo *halo;
  PetscBool transposed;
} Operator;

/* Collective. Brings the mirrors up to date, and raises any device error. */
PetscErrorCode OperatorGet(Mat A, PetscBool transposed, Operator *op);
PetscErrorCode OperatorDrop(Mat A);

/* Collective. y = A x + addend, where the addend may be y or NULL. Device errors are left for DeviceCheck(). */
PetscErrorCode OperatorApply(const Operator *op, const Scalar *x, const Scalar *addend, Scalar *y);

/* Collective. Describes the device's copy as it is. */
PetscErrorCode OperatorView(Mat A, PetscViewer viewer);
