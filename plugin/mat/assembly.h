/* Assembly on the device, from values in any memory. */
#pragma once
#include "plan.h"

PetscErrorCode MatSetPreallocationCOO_AIJGPU(Mat A, PetscCount count, PetscInt rows[], PetscInt cols[]);
PetscErrorCode MatSetValuesCOO_AIJGPU(Mat A, const PetscScalar values[], InsertMode mode);
