/* PETSc's operations on a factored matrix of solver type `gpu`, and what else the factorizations share. */
#include "factored.h"

Pivoting FactorPivoting(const MatFactorInfo *info)
{
  static const ShiftType shifts[] = {[MAT_SHIFT_NONE] = SHIFT_NONE,
                                     [MAT_SHIFT_NONZERO] = SHIFT_NONZERO,
                                     [MAT_SHIFT_POSITIVE_DEFINITE] = SHIFT_DEFINITE,
                                     [MAT_SHIFT_INBLOCKS] = SHIFT_IN_BLOCKS};

  return (Pivoting){shifts[(int)info->shifttype], info->shiftamount, info->zeropivot,
                    .relative_shift = info->shiftamount == DEFAULT_PIVOT_TOLERANCE || (int)info->shifttype == MAT_SHIFT_POSITIVE_DEFINITE,
                    .relative_zero = info->zeropivot == DEFAULT_PIVOT_TOLERANCE};
}

PetscErrorCode OrderOfBlocks(IS order, PetscInt rows, PetscInt bs, int *blocks[])
{
  const PetscInt *indices;
  PetscInt count, unit, placed = 0;
  char *seen;

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(order, &count));
  PetscCheck(count > 0 && rows % count == 0, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "An ordering of %" PetscInt_FMT " rows does not fit a matrix of %" PetscInt_FMT, count, rows);
  unit = rows / count;
  PetscCall(PetscMalloc1(rows / bs, blocks));
  PetscCall(PetscCalloc1(rows / bs, &seen));
  PetscCall(ISGetIndices(order, &indices));
  for (PetscInt i = 0; i < rows && indices[i / unit] >= 0 && indices[i / unit] < count; i++) {
    const PetscInt block = (indices[i / unit] * unit + i % unit) / bs;
    if (!seen[block]) (*blocks)[placed++] = (int)block;
    seen[block] = 1;
  }
  PetscCall(ISRestoreIndices(order, &indices));
  PetscCall(PetscFree(seen));
  PetscCheck(placed == rows / bs, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The ordering is not a permutation of the matrix's rows");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorShareErrors(MPI_Comm comm, PetscErrorCode own, const char operation[])
{
  int worst = (int)own;

  PetscFunctionBegin;
  PetscCall(DeviceCheck(comm, operation));
  if (comm != PETSC_COMM_SELF) PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, comm));
  PetscCall(own);
  PetscCheck(!worst, PETSC_COMM_SELF, (PetscErrorCode)worst, "gpuaij failed on another rank while %s, and that rank has said why",
             operation);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DescribeRow(PetscInt first_row, PetscInt block_row, PetscInt bs, char text[], size_t bytes)
{
  const PetscInt row = PetscMax(first_row, 0) + block_row * bs;
  PetscMPIInt rank, ranks;
  char place[64] = "";

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (first_row < 0 && ranks > 1) PetscCall(PetscSNPrintf(place, sizeof place, " of the local matrix on rank %d", rank));
  if (bs == 1) PetscCall(PetscSNPrintf(text, bytes, "row %" PetscInt_FMT "%s", row, place));
  else
    PetscCall(PetscSNPrintf(text, bytes, "block row %" PetscInt_FMT " (rows %" PetscInt_FMT " to %" PetscInt_FMT ")%s", row / bs, row,
                            row + bs - 1, place));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorAnnounceFailure(MPI_Comm comm, PetscBool raise, const char message[])
{
  PetscFunctionBegin;
  PetscCheck(!raise, comm, PETSC_ERR_MAT_LU_ZRPVT, "%s", message);
  PetscCall(PetscFPrintf(comm, PETSC_STDERR, "%s\n", message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void FactorSetFailure(Mat F, PetscInt row, PetscReal pivot)
{
  F->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
  F->factorerror_zeropivot_row = row;
  F->factorerror_zeropivot_value = pivot;
}

PetscErrorCode FactorCheckAccepted(Mat F)
{
  const Factored *f = F->data;

  PetscFunctionBegin;
  PetscCheck(!f->refusal, PetscObjectComm((PetscObject)F), f->refusal, "%s", f->message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSet() is collective, and would leave a rank that calls it alone with cached norms. */
PetscErrorCode FillWithInfinity(PetscObject x)
{
  const PetscBool dense = (PetscBool)(x->classid == MAT_CLASSID);
  Vec column = (Vec)x;

  PetscFunctionBegin;
  for (PetscInt j = 0; j < (dense ? ((Mat)x)->cmap->N : 1); j++) {
    PetscScalar *values;
    PetscInt rows;

    if (dense) PetscCall(MatDenseGetColumnVecWrite((Mat)x, j, &column));
    PetscCall(VecGetLocalSize(column, &rows));
    PetscCall(VecGetArrayWrite(column, &values));
    for (PetscInt i = 0; i < rows; i++) values[i] = INFINITY;
    PetscCall(VecRestoreArrayWrite(column, &values));
    if (dense) PetscCall(MatDenseRestoreColumnVecWrite((Mat)x, j, &column));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The operands may be the same, since the forward sweep has read a column before the backward sweep writes it. */
PetscErrorCode FactorSweep(Sweep *sweep, Mat F, PetscBool transposed, PetscObject b, PetscObject x)
{
  Array in, out;

  PetscFunctionBegin;
  if (b != x) PetscCall(ArrayOpen(b, ACCESS_READ, 0, &in));
  PetscCall(ArrayOpen(x, b == x ? ACCESS_UPDATE : ACCESS_WRITE, 1, &out));
  PetscCall(sweep(F, transposed, b == x ? &out : &in, &out));
  PetscCall(ArrayClose(&out));
  if (b != x) PetscCall(ArrayClose(&in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorSolve(MPI_Comm comm, Mat F, PetscBool transposed, PetscObject b, PetscObject x)
{
  const Factored *f = F->data;

  PetscFunctionBegin;
  if (F->factorerrortype) PetscFunctionReturn(FillWithInfinity(x));
  PetscCall(FactorCheckAccepted(F));
  PetscCheck(f->computed, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The matrix has not been factored");
  PetscCall(f->ops->solve(comm, F, transposed, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat F, PetscBool transposed, PetscObject b, PetscObject x)
{
  return FactorSolve(PetscObjectComm((PetscObject)F), F, transposed, b, x);
}

DEFINE_SOLVE(MatSolve_GPU, Mat, Vec, Solve, PETSC_FALSE)
DEFINE_SOLVE(MatSolveTranspose_GPU, Mat, Vec, Solve, PETSC_TRUE)
DEFINE_SOLVE(MatMatSolve_GPU, Mat, Mat, Solve, PETSC_FALSE)
DEFINE_SOLVE(MatMatSolveTranspose_GPU, Mat, Mat, Solve, PETSC_TRUE)

static PetscErrorCode MatHalfSolve_GPU(Mat F, Vec b, Vec x)
{
  (void)F, (void)b, (void)x;
  return FactorRefuse(PETSC_COMM_SELF, REFUSED_SYMMETRIC_SIDE, PETSC_TRUE);
}

static PetscErrorCode MatLUFactorSymbolic_GPU(Mat F, Mat A, IS rows, IS cols, const MatFactorInfo *info)
{
  const Factored *f = F->data;

  PetscFunctionBegin;
  PetscCall(FactorCheckSquare(A, f->name));
  PetscCall(MatFactorClearError(F));
  PetscCall(f->ops->symbolic(F, A, rows ? rows : cols, cols ? cols : rows, info));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCholeskyFactorSymbolic_GPU(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  return MatLUFactorSymbolic_GPU(F, A, order, order, info);
}

static PetscErrorCode MatFactorNumeric_GPU(Mat F, Mat A, const MatFactorInfo *info)
{
  const Factored *f = F->data;

  PetscFunctionBegin;
  PetscCall(MatFactorClearError(F));
  PetscCall(f->ops->numeric(F, A, info));
  F->assembled = PETSC_TRUE;
  if (F->factorerrortype) PetscCall(FactorAnnounceFailure(PetscObjectComm((PetscObject)F), A->erroriffailure, f->message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatGetInfo_GPU(Mat F, MatInfoType type, MatInfo *info)
{
  const Factored *f = F->data;
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)F), &rank));
  *info = (MatInfo){.block_size = PetscMax(f->bs, 1), .fill_ratio_given = f->info.fill};
  info->fill_ratio_needed = f->entries / PetscMax(f->matrix_entries, 1);
  if (type == MAT_LOCAL && rank > 0) PetscFunctionReturn(PETSC_SUCCESS);
  info->nz_used = info->nz_allocated = f->entries;
  info->memory = f->bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_GPU(Mat F, PetscViewer viewer)
{
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (ascii) PetscCall(((Factored *)F->data)->ops->view(F, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatFactorGetSolverType_GPU(Mat F, MatSolverType *type)
{
  (void)F;
  *type = MATSOLVERGPU;
  return PETSC_SUCCESS;
}

static PetscErrorCode MatDestroy_GPU(Mat F)
{
  PetscFunctionBegin;
  PetscCall(((Factored *)F->data)->ops->release(F));
  PetscCall(PetscFree(F->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCreate(MPI_Comm comm, Mat A, MatFactorType type, const Factored *base, size_t bytes, Mat *factor)
{
  const PetscBool exact = (PetscBool)(type == MAT_FACTOR_CHOLESKY);
  Mat F;

  PetscFunctionBegin;
  PetscCall(MatCreate(comm, factor));
  F = *factor;
  PetscCall(MatSetSizes(F, A->rmap->n, A->cmap->n, A->rmap->N, A->cmap->N));
  PetscCall(PetscObjectChangeTypeName((PetscObject)F, MATSOLVERGPU));
  PetscCall(MatSetUp(F));
  PetscCall(MatSetVecType(F, A->defaultvectype));
  F->factortype = type;
  F->canuseordering = PETSC_TRUE;
  PetscCall(PetscStrallocpy(exact ? MATORDERINGEXTERNAL : MATORDERINGNATURAL, (char **)&F->preferredordering[type]));
  PetscCall(PetscFree(F->solvertype));
  PetscCall(PetscStrallocpy(MATSOLVERGPU, &F->solvertype));
  PetscCall(PetscCalloc(bytes, &F->data));
  *(Factored *)F->data = *base;

  if (exact) {
    F->ops->choleskyfactorsymbolic = MatCholeskyFactorSymbolic_GPU;
  } else {
    F->ops->iccfactorsymbolic = MatCholeskyFactorSymbolic_GPU;
    F->ops->ilufactorsymbolic = MatLUFactorSymbolic_GPU;
  }
  F->ops->lufactornumeric = F->ops->choleskyfactornumeric = MatFactorNumeric_GPU;
  F->ops->solve = MatSolve_GPU;
  F->ops->solvetranspose = MatSolveTranspose_GPU;
  F->ops->matsolve = MatMatSolve_GPU;
  F->ops->matsolvetranspose = MatMatSolveTranspose_GPU;
  F->ops->forwardsolve = F->ops->backwardsolve = MatHalfSolve_GPU;
  F->ops->getinfo = MatGetInfo_GPU;
  F->ops->view = MatView_GPU;
  F->ops->destroy = MatDestroy_GPU;
  PetscCall(PetscObjectComposeFunction((PetscObject)F, "MatFactorGetSolverType_C", MatFactorGetSolverType_GPU));
  PetscFunctionReturn(PETSC_SUCCESS);
}
