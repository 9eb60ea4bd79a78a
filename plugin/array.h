/* Vectors and dense matrices as device arrays: in place where they already live there, and copied otherwise. */
#pragma once
#include "device.h"
#include "gpu/layout.h"

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_UPDATE } Access;

typedef struct {
  Columns device;
  PetscInt rows, columns;
  Vec vec; /* or, if NULL: */
  Mat dense;
  Access access;
  PetscScalar *array;
  PetscInt lda;
  PetscBool on_host; /* got from PETSc by its plain getter */
  PetscBool staged;
} Array;

/* Arrays that are open together take different staging slots. Device errors are left for DeviceCheck(). */
PetscErrorCode ArrayOpenVec(Vec vec, Access access, int slot, Array *array);
PetscErrorCode ArrayOpenDense(Mat dense, Access access, int slot, Array *array);
PetscErrorCode ArrayClose(Array *array);
