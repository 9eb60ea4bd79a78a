/* What gpucg, gpubcgs and gpugmres share: a solve's beginning and end, and PETSc's monitors and convergence test. */
#pragma once
#include "system.h"
#include <petsc/private/kspimpl.h>

/* A method's data begins with this. Its first vector is x, and its second is scratch for `solution`. */
typedef struct {
  System system;
  int slots;
  PetscErrorCode (*iterate)(KSP);
  /* Finds the current solution, in x or in the scratch vector, without disturbing the iteration. NULL if it is x. */
  PetscErrorCode (*solution)(KSP, const Scalar **);
  PetscErrorCode (*view)(KSP, PetscViewer);
  PetscBool iterating;
} Krylov;
enum { VECTOR_X, VECTOR_SCRATCH, FIRST_OWN_VECTOR };

static inline System *SystemOf(KSP ksp)
{
  return &((Krylov *)ksp->data)->system;
}

/* For methods whose iterations alternate between two sets of slots. */
enum { SLOT_SET = 6, ALTERNATING_SLOTS = 1 + 2 * SLOT_SET };

static inline int Slot(PetscInt iteration, int name)
{
  return 1 + (int)(iteration % 2) * SLOT_SET + name;
}

PetscErrorCode KSPCreate_GPUCG(KSP ksp);
PetscErrorCode KSPCreate_GPUBCGS(KSP ksp);
PetscErrorCode KSPCreate_GPUGMRES(KSP ksp);

/* Takes over `data`, and sets the operations that the methods share. */
PetscErrorCode KrylovCreate(KSP ksp, Krylov *data);
PetscErrorCode KSPDestroy_Krylov(KSP ksp);

/* For methods with two sides: the true residual by default, and so the right side. */
PetscErrorCode KrylovSupportBothSides(KSP ksp);

/* r = b - A x, or with `preconditioned` M^-1 times that. `r` may be `b`, and the scratch vector is overwritten. */
PetscErrorCode KrylovResidual(KSP ksp, PetscBool x_is_zero, PetscBool preconditioned, const Scalar *b, Scalar *r);

/* Record an iteration's norm and call the monitors; call the convergence test; or do both, if the norm is finite. */
PetscErrorCode KrylovMonitor(KSP ksp, PetscReal norm);
PetscErrorCode KrylovConverged(KSP ksp, PetscReal norm);
PetscErrorCode KrylovTest(KSP ksp, PetscReal norm);

/* Collective. Ends the solve if the value is not finite. */
PetscErrorCode KrylovCheckFinite(KSP ksp, PetscScalar value);
