/* What the user reads about an exact factorization: why it was refused, why it failed, and its view. */
#include "exact.h"

typedef struct {
  PetscInt row, col;
} Entry;

static Entry EntryNamed(unsigned long long name)
{
  return (Entry){(PetscInt)(name >> 32), (PetscInt)(name & UINT32_MAX)};
}

static PetscErrorCode DescribeEntry(const Exact *exact, Mat A, Entry entry, char text[], size_t bytes)
{
  const PetscInt first = PetscMax(exact->first_row, 0);
  PetscScalar value;
  char imaginary[40] = "";

  PetscFunctionBegin;
  PetscCall(MatGetValues(A, 1, &entry.row, 1, &entry.col, &value));
  if (PetscImaginaryPart(value) != 0) PetscCall(PetscSNPrintf(imaginary, sizeof imaginary, " %+.15g i", (double)PetscImaginaryPart(value)));
  PetscCall(PetscSNPrintf(text, bytes, "A(%" PetscInt_FMT ", %" PetscInt_FMT ") = %.15g%s", first + entry.row, first + entry.col,
                          (double)PetscRealPart(value), imaginary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define SAY(exact, ...) PetscSNPrintf((exact)->verdict.message, FAILURE_MESSAGE_BYTES, PCGPUCHOLESKY ": " __VA_ARGS__)

static PetscErrorCode DescribeAsymmetry(Exact *exact, Mat A, Reading declared, const SymmetryReport *report)
{
  const char *flag = PetscDefined(USE_COMPLEX) ? "MAT_HERMITIAN" : "MAT_SYMMETRIC";
  const Entry entry = EntryNamed(report->asymmetric);
  char here[160], opposite[160];

  PetscFunctionBegin;
  PetscCall(DescribeEntry(exact, A, entry, here, sizeof here));
  if (declared != READ_WHOLE || entry.row == entry.col) {
    PetscCall(SAY(exact, "the matrix is not Hermitian: %s, %s. Use gpuicc or gpuilu", here,
                  entry.row == entry.col ? "on the diagonal" : "and the matrix is stored or declared as symmetric, without MAT_HERMITIAN"));
  } else if (report->has_upper != report->has_lower) {
    PetscCall(SAY(exact, "the matrix holds its %s triangle only. If the other one mirrors it, say so with MatSetOption(A, %s, PETSC_TRUE)",
                  report->has_upper ? "upper" : "lower", flag));
  } else {
    PetscCall(DescribeEntry(exact, A, (Entry){entry.col, entry.row}, opposite, sizeof opposite));
    PetscCall(SAY(exact,
                  "the matrix is not %s: %s but %s (relative tolerance %g). Use gpuilu; or, if that is only rounding, "
                  "MatSetOption(A, %s, PETSC_TRUE) or a larger -pc_gpucholesky_symmetry_tolerance",
                  PetscDefined(USE_COMPLEX) ? "Hermitian" : "symmetric", here, opposite, (double)exact->symmetry_tolerance, flag));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExactJudgeEntries(Exact *exact, Mat A, Reading declared, const SymmetryReport *report)
{
  char row[160];

  PetscFunctionBegin;
  if (report->not_finite != UINT64_MAX) {
    exact->verdict.failed = PETSC_TRUE;
    exact->verdict.outcome = (CholeskyOutcome){PIVOT_NOT_FINITE, (int)EntryNamed(report->not_finite).row, NAN};
    PetscCall(DescribeRow(exact->first_row, exact->verdict.outcome.row, 1, row, sizeof row));
    PetscCall(SAY(exact, "the matrix has a NaN or Inf in %s", row));
  } else if (report->asymmetric != UINT64_MAX) {
    exact->verdict.refusal = PETSC_ERR_ARG_WRONG;
    PetscCall(DescribeAsymmetry(exact, A, declared, report));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExactJudgeSize(Exact *exact, const char prefix[])
{
  const CholeskySize *size = &exact->gpu.size;

  PetscFunctionBegin;
  exact->verdict.refusal = PETSC_ERR_MEM;
  PetscCall(SAY(exact,
                "out of device memory: the factor would have %lld entries, for which %zu bytes are needed and %zu are free. Try %s"
                "-%spc_type gpuicc with -%sksp_type cg",
                (long long)size->entries, size->bytes, size->free_bytes, exact->order ? "the default ordering, or " : "", prefix, prefix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExactJudgePivots(Exact *exact, const char prefix[])
{
  const CholeskyOutcome *outcome = &exact->verdict.outcome;
  char row[160];

  PetscFunctionBegin;
  exact->verdict.failed = (PetscBool)(outcome->verdict != PIVOTS_PASSED);
  PetscCall(DescribeRow(exact->first_row, outcome->row, 1, row, sizeof row));
  if (outcome->verdict == PIVOT_NOT_FINITE) PetscCall(SAY(exact, "the factor overflowed in %s. Scale the matrix", row));
  if (outcome->verdict == PIVOT_WRONG_SIGN)
    PetscCall(SAY(exact,
                  "the matrix is indefinite: %s has the pivot %.3g, and most of the diagonal is %s. Use a solver that takes both signs, "
                  "such as PETSc's own lu; or, for a preconditioner, -%spc_factor_shift_type positive_definite",
                  row, outcome->pivot, exact->gpu.sign > 0 ? "positive" : "negative", prefix));
  if (outcome->verdict == PIVOT_ZERO)
    PetscCall(SAY(exact,
                  "zero pivot in %s (pivot %.3g, tolerance %.3g of the diagonal entry): the matrix is singular or indefinite. If it is "
                  "meant to be singular, try -%spc_factor_shift_type inblocks",
                  row, outcome->pivot, (double)exact->info.zeropivot, prefix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewShift(const Exact *exact, PetscViewer viewer)
{
  const CholeskyOutcome *outcome = &exact->verdict.outcome;

  PetscFunctionBegin;
  if (outcome->shifts == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (exact->info.shifttype == MAT_SHIFT_INBLOCKS)
    PetscCall(PetscViewerASCIIPrintf(viewer, "shift used: %g on each of %d zero pivots\n", outcome->shift, outcome->shifts));
  else
    PetscCall(PetscViewerASCIIPrintf(viewer, "shift used: A %c %g %s, after %d restarts\n", exact->gpu.sign < 0 ? '-' : '+', outcome->shift,
                                     exact->info.shifttype == MAT_SHIFT_NONZERO ? "I" : "|diag(A)|", outcome->shifts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExactView(const Exact *exact, PetscViewer viewer)
{
  const CholeskySize *size = &exact->verdict.size;
  const char *ordering = exact->ordering[0] ? exact->ordering : "PETSc's";
  Device *device = exact->gpu.arena.device;

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "multifrontal Cholesky of %sA\n", exact->gpu.sign < 0 ? "-" : ""));
  if (exact->ranks > 1)
    PetscCall(PetscViewerASCIIPrintf(viewer, "gathered from %d ranks: the first factors and solves the whole system\n", exact->ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "ordering: %s\n", exact->order ? ordering : "nested dissection, by Scotch"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "device: %s\n", device ? device->name : "none yet"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "factor: %lld entries, %.3g flops\n", (long long)size->entries, size->flops));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "fronts: %d in %d levels, the largest of %d rows\n", size->fronts, size->levels, size->largest_front));
  PetscCall(PetscViewerASCIIPrintf(viewer, "device memory: %zu bytes for the factor and its workspace\n", exact->gpu.arena.bytes));
  PetscCall(ViewShift(exact, viewer));
  if (exact->verdict.failed) PetscCall(PetscViewerASCIIPrintf(viewer, "failed: %s\n", exact->verdict.message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
