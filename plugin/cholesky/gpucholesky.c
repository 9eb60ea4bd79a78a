/* The preconditioner gpucholesky: PETSc's cholesky, held to the solver type `gpu`. Its options are in solver.c. */
#include "exact.h"
#include "plugin/pc/solve_audit.h"
#include <petsc/private/pcimpl.h>

static PetscErrorCode (*PCSetUp_Cholesky)(PC);

static PetscErrorCode PCSetUp_GPUCholesky(PC pc)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PetscBool in_place, stored;
  MatSolverType solver;

  PetscFunctionBegin;
  PetscCall(PCFactorGetUseInPlace(pc, &in_place));
  PetscCall(FactorRefuse(comm, REFUSED_IN_PLACE, in_place));
  PetscCall(PCFactorGetMatSolverType(pc, &solver));
  PetscCall(FactorRefuse(comm, REFUSED_OTHER_SOLVER, (PetscBool)(!solver || strcmp(solver, MATSOLVERGPU) != 0)));
  PetscCall(FactorCheckSquare(pc->pmat, PCGPUCHOLESKY));
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)pc->pmat, &stored, MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ, MATMPIAIJ, MATMPIBAIJ,
                                          MATMPISBAIJ, ""));
  PetscCheck(stored, comm, PETSC_ERR_SUP, "%s needs a gpuaij, AIJ, BAIJ or SBAIJ matrix with values, not %s", PCGPUCHOLESKY,
             ((PetscObject)pc->pmat)->type_name);
  PetscCall(PCSetUp_Cholesky(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* KSPSolve() calls this even where it skips PCSetUp(), which watches only the parallel matrix and not its parts. */
static PetscErrorCode PCSetUpOnBlocks_GPUCholesky(PC pc)
{
  PetscBool behind = PETSC_FALSE;
  Mat F;

  PetscFunctionBegin;
  PetscCall(PCSetUp(pc));
  PetscCall(PCFactorGetMatrix(pc, &F));
  const Gather *gather = &((Exact *)F->data)->gather;
  if (gather->whole && !pc->reusepreconditioner)
    PetscCall(MatPartsChanged(PetscObjectComm((PetscObject)pc), pc->pmat, PARTS_BOTH, &gather->key.parts, &behind));
  if (behind) PC_MATRIX_STATE(pc) = -1;
  PetscCall(PCSetUp(pc));
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(ExactCheckAccepted(F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCCreate_GPUCholesky(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCSetType(pc, PCCHOLESKY));
  PetscCall(PCFactorSetMatSolverType(pc, MATSOLVERGPU));
  PetscCall(PetscObjectChangeTypeName((PetscObject)pc, PCGPUCHOLESKY));
  PCSetUp_Cholesky = pc->ops->setup;
  pc->ops->setup = PCSetUp_GPUCholesky;
  pc->ops->setuponblocks = PCSetUpOnBlocks_GPUCholesky;
  pc->ops->presolve = PCPreSolve_Audit;
  pc->ops->postsolve = PCPostSolve_Audit;
  PetscFunctionReturn(PETSC_SUCCESS);
}
