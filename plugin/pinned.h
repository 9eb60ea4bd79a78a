/* Pins arrays that PETSc owns, so that the device copies them at the full speed of the bus. */
#pragma once
#include "device.h"

/* `array` must come from PetscMalloc(). It stays pinned until PETSc frees it. */
PetscErrorCode PinUntilFreed(void *array, size_t bytes);
/* The same for the values of a sequential matrix, if they are PETSc's own and not an array that the user lent it. */
PetscErrorCode MatPinValues(Mat A, PetscScalar values[]);
void UnpinAll(void);
