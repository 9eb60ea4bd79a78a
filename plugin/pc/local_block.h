/* The matrix that a preconditioner works on if it is block Jacobi across ranks. */
#pragma once
#include "plugin/sys/compat.h"

/* Collective. Checks that the preconditioner's matrix is square and can be mirrored, and gives this rank's diagonal block. */
PetscErrorCode PCGetLocalBlock(PC pc, Mat *local);
