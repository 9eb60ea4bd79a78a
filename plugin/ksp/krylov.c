/* What gpucg, gpubcgs and gpugmres share. */
#include "krylov.h"
#include <petsc/private/pcimpl.h>

static PetscErrorCode AnyPreconditionerFailed(KSP ksp, PetscBool *failed)
{
  int reason = ksp->pc->failedreason == PC_SETUP_ERROR ? INT_MAX : (int)ksp->pc->failedreason;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reason, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)ksp)));
  ksp->pc->failedreason = reason == INT_MAX ? PC_SETUP_ERROR : (PCFailedReason)reason;
  *failed = (PetscBool)(reason != PC_NOERROR);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovCheckFinite(KSP ksp, PetscScalar value)
{
  PetscBool failed;

  PetscFunctionBegin;
  if (ksp->reason || !PetscIsInfOrNanScalar(value)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DeviceCheck(PetscObjectComm((PetscObject)ksp), "iterating"));
  PetscCall(AnyPreconditionerFailed(ksp, &failed));
  ksp->reason = failed ? KSP_DIVERGED_PC_FAILED : KSP_DIVERGED_NANORINF;
  ksp->rnorm = PetscAbsScalar(value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StoreSolution(KSP ksp, Vec to)
{
  Krylov *krylov = ksp->data;
  const Scalar *solution;
  Scalar **v;

  PetscFunctionBegin;
  PetscCall(SystemVectors(&krylov->system, FIRST_OWN_VECTOR, &v));
  solution = v[VECTOR_X];
  if (krylov->solution) PetscCall(krylov->solution(ksp, &solution));
  PetscCall(SpaceStore(&krylov->system.space, solution, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Once a reason is set, PETSc takes the solution from its own vector and no longer asks for it. */
PetscErrorCode KrylovMonitor(KSP ksp, PetscReal norm)
{
  PetscFunctionBegin;
  ksp->rnorm = norm;
  if (ksp->reason && ksp->numbermonitors) PetscCall(StoreSolution(ksp, ksp->vec_sol));
  PetscCall(KSPLogResidualHistory(ksp, norm));
  PetscCall(KSPMonitor(ksp, ksp->its, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovConverged(KSP ksp, PetscReal norm)
{
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;

  PetscFunctionBegin;
  ksp->rnorm = norm;
  PetscCall(ksp->converged(ksp, ksp->its, norm, &reason, ksp->cnvP));
  if (reason) ksp->reason = reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovTest(KSP ksp, PetscReal norm)
{
  PetscFunctionBegin;
  PetscCall(KrylovCheckFinite(ksp, norm));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KrylovMonitor(ksp, norm));
  PetscCall(KrylovConverged(ksp, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovResidual(KSP ksp, PetscBool x_is_zero, PetscBool preconditioned, const Scalar *b, Scalar *r)
{
  System *system = SystemOf(ksp);
  Scalar **v;

  PetscFunctionBegin;
  PetscCall(SystemVectors(system, FIRST_OWN_VECTOR, &v));
  Scalar *scratch = v[VECTOR_SCRATCH], *plain = preconditioned ? scratch : r;
  if (!x_is_zero) PetscCall(SystemMultiply(system, v[VECTOR_X], scratch));
  if (!x_is_zero || plain != b)
    PetscCall(SpacePass(&system->space, &(VectorTask){.updates = {{plain, {{ONE, b}, {{.constant = x_is_zero ? 0 : -1}, scratch}}}}}));
  if (preconditioned) PetscCall(SystemPrecondition(system, plain, r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Iterate(KSP ksp)
{
  Krylov *krylov = ksp->data;
  System *system = &krylov->system;
  Scalar **v;

  PetscFunctionBegin;
  PetscCall(SystemOpen(system, ksp, krylov->slots));
  PetscCall(SystemVectors(system, FIRST_OWN_VECTOR, &v));
  if (ksp->guess_zero) device_fill(system->space.arena.device, v[VECTOR_X], 0, sizeof(Scalar) * system->space.length);
  else PetscCall(SpaceLoad(&system->space, ksp->vec_sol, v[VECTOR_X]));
  PetscCall(krylov->iterate(ksp));
  if (!ksp->reason) ksp->reason = KSP_DIVERGED_ITS;
  PetscCall(StoreSolution(ksp, ksp->vec_sol));
  PetscCall(DeviceCheck(PetscObjectComm((PetscObject)ksp), "iterating"));
  if (system->preconditioner == PRECONDITIONER_FACTOR) system->factor->took_host_vectors = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSolve_Krylov(KSP ksp)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
  const char *name = ((PetscObject)ksp)->type_name;
  Krylov *krylov = ksp->data;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscBool failed;

  PetscFunctionBegin;
  PetscCheck(!PC_SCALES_DIAGONALLY(ksp->pc), comm, PETSC_ERR_SUP, "%s does not support PCSetDiagonalScale()", name);
  PetscCheck(!ksp->calc_sings && !ksp->calc_ritz, comm, PETSC_ERR_SUP, "%s does not estimate eigenvalues or singular values", name);
  ksp->its = 0;
  PetscCall(PCSetUp(ksp->pc));
  PetscCall(AnyPreconditionerFailed(ksp, &failed));
  ksp->reason = failed ? KSP_DIVERGED_PC_FAILED : KSP_CONVERGED_ITERATING;
  krylov->iterating = PETSC_TRUE;
  if (!failed) error = Iterate(ksp);
  krylov->iterating = PETSC_FALSE;
  PetscCall(error);
  if (ksp->reason == KSP_DIVERGED_PC_FAILED) PetscCall(VecSet(ksp->vec_sol, INFINITY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The only way for a monitor to see the solution, which otherwise stays on the device until the end. */
static PetscErrorCode KSPBuildSolution_Krylov(KSP ksp, Vec v, Vec *result)
{
  const Krylov *krylov = ksp->data;

  PetscFunctionBegin;
  if (!v) v = ksp->vec_sol;
  if (krylov->iterating) PetscCall(StoreSolution(ksp, v));
  else PetscCall(VecCopy(ksp->vec_sol, v));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "building the solution"));
  if (result) *result = v;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPView_Krylov(KSP ksp, PetscViewer viewer)
{
  const Krylov *krylov = ksp->data;
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (ascii && krylov->view) PetscCall(krylov->view(ksp, viewer));
  if (ascii) PetscCall(SystemView(&krylov->system, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPReset_Krylov(KSP ksp)
{
  return SystemReset(SystemOf(ksp));
}

PetscErrorCode KSPDestroy_Krylov(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(KSPReset_Krylov(ksp));
  PetscCall(KSPDestroyDefault(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Work vectors that another type left behind may be too few. */
static PetscErrorCode KSPSetUp_Krylov(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(VecDestroyVecs(ksp->nwork, &ksp->work));
  ksp->nwork = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovSupportBothSides(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 3));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_PRECONDITIONED, PC_LEFT, 2));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_RIGHT, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KrylovCreate(KSP ksp, Krylov *data)
{
  PetscFunctionBegin;
  ksp->data = data;
  ksp->ops->setup = KSPSetUp_Krylov;
  ksp->ops->solve = KSPSolve_Krylov;
  ksp->ops->reset = KSPReset_Krylov;
  ksp->ops->destroy = KSPDestroy_Krylov;
  ksp->ops->view = KSPView_Krylov;
  ksp->ops->buildsolution = KSPBuildSolution_Krylov;
  ksp->ops->buildresidual = KSPBuildResidualDefault;
  PetscFunctionReturn(PETSC_SUCCESS);
}
