/* Operations that change the host matrix and its mirror together, so that nothing is copied. */
#pragma once
#include "plugin/compat.h"

PetscErrorCode MatScale_AIJGPU(Mat A, PetscScalar factor);
PetscErrorCode MatShift_AIJGPU(Mat A, PetscScalar shift);
PetscErrorCode MatDiagonalScale_AIJGPU(Mat A, Vec left, Vec right);
PetscErrorCode MatZeroEntries_AIJGPU(Mat A);
