/* A sequential or parallel matrix as an operator on device arrays. */
#pragma once
#include "halo.h"
#include "mirror.h"

/* A sequential matrix is its own diagonal half, and has no other. */
typedef struct {
  Mat half[2];             /* diagonal and off-diagonal */
  const PetscInt *columns; /* the global numbers of the off-diagonal half's */
  PetscInt column_bs;
} Halves;

PetscErrorCode MatGetHalves(Mat A, Halves *h);

/* Valid until the matrix changes. */
typedef struct {
  Device *device;
  Product diagonal, off_diagonal; /* already transposed, if the operator is */
  Halo *halo;                     /* NULL for a sequential matrix, which has no off-diagonal block */
  const int *shared_places;       /* where the halo's shared entries lie in a local vector */
  PetscBool transposed;
  PetscInt64 pattern_version, values_version; /* the newest of both blocks' */
} Operator;

/* Whether OperatorGet() takes the matrix. */
PetscErrorCode MatIsOperator(Mat A, PetscBool *is);

/* Collective. Brings the mirrors up to date, and raises any device error. */
PetscErrorCode OperatorGet(Mat A, PetscBool transposed, Operator *op);
PetscErrorCode OperatorDrop(Mat A);

/* Collective. y = A x + addend, where the addend may be y or NULL. Device errors are left for DeviceCheck(). */
PetscErrorCode OperatorApply(const Operator *op, const Scalar *x, const Scalar *addend, Scalar *y);

/* Collective. The same for Y = alpha A X + beta Y. It may use the last staging slot. */
PetscErrorCode OperatorApplyScaled(const Operator *op, const Scaled *scaled);

/* Collective. Describes the device's copy as it is. */
PetscErrorCode OperatorView(Mat A, PetscViewer viewer);
