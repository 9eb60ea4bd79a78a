/* Audits a gpuaij operator for PETSc's own Krylov methods, and repeats a solve that ran on a stale mirror. */
#include "solve_audit.h"
#include "plugin/attach.h"
#include "plugin/mat/operator.h"
#include "plugin/mat/subtype.h"
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

static PetscErrorCode AuditDestroy(DestroyContext context)
{
  Audit *audit = DESTROYED_POINTER(context);

  PetscFunctionBegin;
  PetscCall(PetscFree(audit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPGetAudit(KSP ksp, Audit **audit)
{
  return Attached((PetscObject)ksp, "GpuaijSolveAudit", sizeof **audit, AuditDestroy, audit);
}

/* Under -mat_seqaij_type a plain parallel matrix has blocks of our type. If an error ended the solve, nothing would stop an
   audit's threads before that matrix was destroyed, so its blocks are compared at once. */
static PetscErrorCode CompareBlocks(Mat A)
{
  Halves h;

  PetscFunctionBegin;
  PetscCall(MatGetHalves(A, &h));
  for (int i = 0; i < 2 && h.half[i]; i++)
    if (MatHasOurProduct(h.half[i])) PetscCall(MatMirrorCompareBlock(A, h.half[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The gpu* methods audit for themselves. A method without a norm is preonly or a smoother: it tests no convergence, and
   may run thousands of times within one solve. */
PetscErrorCode PCPreSolve_Audit(PC pc, KSP ksp, Vec b, Vec x)
{
  PetscBool resident, ours;
  Device *device;
  Audit *audit;

  PetscFunctionBegin;
  (void)b, (void)x;
  PetscCall(KSPGetAudit(ksp, &audit));
  *audit = (Audit){0};
  PetscCall(PetscStrbeginswith(((PetscObject)ksp)->type_name, "gpu", &resident));
  if (resident || ksp->normtype == KSP_NORM_NONE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompareAny((PetscObject)pc->mat, &ours, MATSEQAIJGPU, MATMPIAIJGPU, ""));
  PetscCall(ours ? OperatorAuditBegin(pc->mat, audit) : CompareBlocks(pc->mat));
  /* PETSc's solve may end in an error that nothing here hears of, and no later wait may then return to this array. */
  PetscCall(DeviceGet(&device));
  device->idle_work = NULL;
  const PetscErrorCode error = DeviceCheck(PetscObjectComm((PetscObject)ksp), "mirroring a matrix");
  if (error) PetscCall(OperatorAuditCancel(audit));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As KSPSolve() does, this takes out of b what no x can reach. The caller's guess is gone; a converged x takes its place. */
static PetscErrorCode SolveAgain(KSP ksp, Mat A, Vec b, Vec x)
{
  MatNullSpace null_space;
  Vec reachable;

  PetscFunctionBegin;
  PetscCall(PetscInfo(ksp, "The matrix's values had changed without a new state; solving again with the new ones\n"));
  PetscCall((ksp->transpose_solve ? MatGetNullSpace : MatGetTransposeNullSpace)(A, &null_space));
  PetscCall(VecDuplicate(b, &reachable));
  PetscCall(VecCopy(b, reachable));
  if (null_space) PetscCall(MatNullSpaceRemove(null_space, reachable));
  if (ksp->guess_zero || ksp->reason < 0) PetscCall(VecSet(x, 0));
  if (ksp->res_hist_reset) ksp->res_hist_len = 0;
  ksp->reason = KSP_CONVERGED_ITERATING;
  ksp->vec_rhs = reachable;
  const PetscErrorCode error = ksp->ops->solve(ksp);
  ksp->vec_rhs = b;
  PetscCall(VecDestroy(&reachable));
  PetscCall(error);
  ksp->totalits += ksp->its;
  PetscCall(KSPConvergedReasonViewFromOptions(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCPostSolve_Audit(PC pc, KSP ksp, Vec b, Vec x)
{
  PetscBool stale;
  Audit *audit;

  PetscFunctionBegin;
  PetscCall(KSPGetAudit(ksp, &audit));
  PetscCall(OperatorAuditEnd(audit, &stale));
  if (stale) PetscCall(SolveAgain(ksp, pc->mat, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
