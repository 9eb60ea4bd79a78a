/* Audits a gpuaij operator for PETSc's own Krylov methods. Only a preconditioner is told where their solves begin and end. */
#pragma once
#include "plugin/compat.h"

/* For a preconditioner's presolve and postsolve. */
PetscErrorCode PCPreSolve_Audit(PC pc, KSP ksp, Vec b, Vec x);
PetscErrorCode PCPostSolve_Audit(PC pc, KSP ksp, Vec b, Vec x);
