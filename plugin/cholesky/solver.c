/* PETSc's factored-matrix interface to the exact factorization.

   Options, under the preconditioner's prefix:
     -pc_type cholesky -pc_factor_mat_solver_type gpu
     -pc_gpucholesky_symmetry_tolerance
     -pc_factor_shift_type, _shift_amount, _zeropivot, _mat_ordering_type, as in PETSc */
#include "exact.h"

/* PETSc would order each rank's rows apart, so on several ranks the option is read here. */
static PetscErrorCode SetOrderingFromOptions(Mat F)
{
  PetscObject object = (PetscObject)F;
  Exact *exact = F->data;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(object->options, object->prefix, "-pc_factor_mat_ordering_type", exact->ordering, sizeof exact->ordering,
                                  NULL));
  if (strcmp(exact->ordering, MATORDERINGEXTERNAL) == 0) exact->ordering[0] = 0;
  if (exact->ordering[0]) PetscCall(FactorCheckOrdering(PetscObjectComm(object), exact->ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Multigrid asks its coarse solver for a shift, and PETSc forgets that when the solver's type is changed. A floating body
   that was coarsened to one point leaves a single block of rounding errors, of any sign and symmetry. */
static PetscErrorCode SetShifts(Mat F, Mat A, const MatFactorInfo *info)
{
  PetscObject object = (PetscObject)F;
  Exact *exact = F->data;
  PetscBool set;

  PetscFunctionBegin;
  PetscCall(FactorCheckShifts(PetscObjectComm(object), info));
  exact->info = *info;
  exact->maybe_noise = PETSC_FALSE;
  if (!object->prefix || !strstr(object->prefix, "mg_coarse_")) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsHasName(object->options, object->prefix, "-pc_factor_shift_type", &set));
  if (!set && info->shifttype == MAT_SHIFT_NONE) exact->info.shifttype = MAT_SHIFT_INBLOCKS;
  exact->maybe_noise = (PetscBool)(exact->info.shifttype == MAT_SHIFT_INBLOCKS && A->rmap->N <= PetscAbsInt(A->rmap->bs));
  if (exact->maybe_noise) exact->info.shifttype = MAT_SHIFT_POSITIVE_DEFINITE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCholeskyFactorSymbolic_GPU(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)F);
  Exact *exact = F->data;

  PetscFunctionBegin;
  PetscCall(FactorCheckSquare(A, PCGPUCHOLESKY));
  PetscOptionsBegin(comm, ((PetscObject)F)->prefix, "gpucholesky options", "Mat");
  PetscCall(PetscOptionsReal("-pc_gpucholesky_symmetry_tolerance", "Most that opposite entries may differ, relative to the diagonal", NULL,
                             exact->symmetry_tolerance, &exact->symmetry_tolerance, NULL));
  PetscOptionsEnd();
  PetscCheck(exact->symmetry_tolerance >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "-pc_gpucholesky_symmetry_tolerance cannot be negative");
  PetscCall(ISDestroy(&exact->order));
  if (F->canuseordering) {
    PetscCall(PetscObjectReference((PetscObject)order));
    exact->order = order;
  } else {
    PetscCall(SetOrderingFromOptions(F));
  }
  PetscCall(SetShifts(F, A, info));
  exact->pattern_version = 0;
  PetscCall(MatFactorClearError(F));
  PetscCall(ExactFactor(F, A, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCholeskyFactorNumeric_GPU(Mat F, Mat A, const MatFactorInfo *info)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)F);
  Exact *exact = F->data;

  PetscFunctionBegin;
  PetscCall(SetShifts(F, A, info));
  PetscCall(MatFactorClearError(F));
  PetscCall(ExactFactor(F, A, PETSC_TRUE));
  F->assembled = PETSC_TRUE;
  if (exact->verdict.warning[0] && !exact->warned) PetscCall(PetscFPrintf(comm, PETSC_STDERR, "%s\n", exact->verdict.warning));
  if (exact->verdict.warning[0]) exact->warned = PETSC_TRUE;
  if (!exact->verdict.failed) PetscFunctionReturn(PETSC_SUCCESS);
  F->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
  F->factorerror_zeropivot_row = exact->verdict.outcome.row;
  F->factorerror_zeropivot_value = exact->verdict.outcome.pivot;
  PetscCall(FactorAnnounceFailure(comm, A->erroriffailure, exact->verdict.message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Sweep(void *factor, PetscBool transposed, const Array *b, const Array *x)
{
  Cholesky *cholesky = factor;

  PetscFunctionBegin;
  PetscCall(DeviceBegin(EVENT_SWEEP));
  cholesky_solve(cholesky, transposed, (int)b->columns, b->device, x->device);
  PetscCall(DeviceEnd(EVENT_SWEEP, 4.0 * (PetscLogDouble)cholesky->size.entries * (PetscLogDouble)b->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveVec(Mat F, PetscBool transposed, Vec b, Vec x)
{
  Exact *exact = F->data;
  Gather *gather = &exact->gather;

  PetscFunctionBegin;
  if (F->factorerrortype) PetscFunctionReturn(VecSet(x, INFINITY));
  PetscCall(ExactCheckAccepted(F));
  PetscCall(FactorCheckComputed(exact->computed));
  if (!gather->whole) PetscFunctionReturn(FactorSolve(Sweep, &exact->gpu, transposed, b, x));
  PetscCall(GatherVec(gather, b));
  if (exact->rank == 0) PetscCall(FactorSolve(Sweep, &exact->gpu, transposed, gather->b, gather->x));
  PetscCall(ScatterVec(gather, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveDense(Mat F, PetscBool transposed, Mat B, Mat X)
{
  Exact *exact = F->data;
  Mat whole;

  PetscFunctionBegin;
  if (F->factorerrortype) PetscFunctionReturn(FillWithInfinity(X));
  PetscCall(ExactCheckAccepted(F));
  PetscCall(FactorCheckComputed(exact->computed));
  if (!exact->gather.whole) PetscFunctionReturn(FactorMatSolve(Sweep, &exact->gpu, transposed, B, X));
  PetscCall(GatherDense(&exact->gather, B, &whole));
  if (exact->rank == 0) PetscCall(FactorMatSolve(Sweep, &exact->gpu, transposed, whole, whole));
  PetscCall(ScatterDense(&exact->gather, &whole, X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSolve_GPUCholesky(Mat F, Vec b, Vec x)
{
  return SolveVec(F, PETSC_FALSE, b, x);
}

static PetscErrorCode MatSolveTranspose_GPUCholesky(Mat F, Vec b, Vec x)
{
  return SolveVec(F, PETSC_TRUE, b, x);
}

static PetscErrorCode MatMatSolve_GPUCholesky(Mat F, Mat B, Mat X)
{
  return SolveDense(F, PETSC_FALSE, B, X);
}

static PetscErrorCode MatMatSolveTranspose_GPUCholesky(Mat F, Mat B, Mat X)
{
  return SolveDense(F, PETSC_TRUE, B, X);
}

static PetscErrorCode MatGetInfo_GPUCholesky(Mat F, MatInfoType type, MatInfo *info)
{
  const Exact *exact = F->data;
  const Verdict *verdict = &exact->verdict;

  PetscFunctionBegin;
  *info = (MatInfo){.block_size = 1, .fill_ratio_given = exact->info.fill};
  info->fill_ratio_needed = (PetscLogDouble)verdict->size.entries / (PetscLogDouble)PetscMax(verdict->matrix_scalars, 1);
  if (type == MAT_LOCAL && exact->rank > 0) PetscFunctionReturn(PETSC_SUCCESS);
  info->nz_used = info->nz_allocated = (PetscLogDouble)verdict->size.entries;
  info->memory = (PetscLogDouble)verdict->size.bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_GPUCholesky(Mat F, PetscViewer viewer)
{
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (ascii) PetscCall(ExactView(F->data, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDestroy_GPUCholesky(Mat F)
{
  Exact *exact = F->data;

  PetscFunctionBegin;
  cholesky_free(&exact->gpu);
  PetscCall(GatherReset(&exact->gather));
  PetscCall(ISDestroy(&exact->order));
  PetscCall(PetscFree(F->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGetFactor_GPUCholesky(Mat A, MatFactorType type, Mat *factor)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscBool sequential, exchanges;
  Exact *exact;
  Mat F;

  PetscFunctionBegin;
  PetscCall(FactorRefuseOptions((PetscObject)A, A->factorprefix));
  PetscCall(PetscOptionsHasName(((PetscObject)A)->options, A->factorprefix, "-pc_factor_nonzeros_along_diagonal", &exchanges));
  PetscCall(FactorRefuse(comm, REFUSED_EXCHANGES, exchanges));
  PetscCall(FactorCreate(comm, A, type, MATORDERINGEXTERNAL, factor));
  F = *factor;
  PetscCall(PetscNew(&exact));
  F->data = exact;
  exact->symmetry_tolerance = 1e-10;
  PetscCallMPI(MPI_Comm_rank(comm, &exact->rank));
  PetscCallMPI(MPI_Comm_size(comm, &exact->ranks));
  PetscCall(MatIsMirrorable(A, &sequential));
  F->canuseordering = sequential;

  F->ops->choleskyfactorsymbolic = MatCholeskyFactorSymbolic_GPU;
  F->ops->choleskyfactornumeric = MatCholeskyFactorNumeric_GPU;
  F->ops->solve = MatSolve_GPUCholesky;
  F->ops->solvetranspose = MatSolveTranspose_GPUCholesky;
  F->ops->matsolve = MatMatSolve_GPUCholesky;
  F->ops->matsolvetranspose = MatMatSolveTranspose_GPUCholesky;
  F->ops->getinfo = MatGetInfo_GPUCholesky;
  F->ops->view = MatView_GPUCholesky;
  F->ops->destroy = MatDestroy_GPUCholesky;
  PetscFunctionReturn(PETSC_SUCCESS);
}
