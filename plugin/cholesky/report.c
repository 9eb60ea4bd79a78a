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
#define WARN(exact, ...) PetscSNPrintf((exact)->verdict.warning, FAILURE_MESSAGE_BYTES, PCGPUCHOLESKY ": warning: " __VA_ARGS__)

/* PETSc sets the flags too, when it is asked whether a matrix is symmetric, and some later changes leave them set. */
static PetscErrorCode JudgeAsymmetry(Exact *exact, Mat A, PetscBool declared, const SymmetryReport *report)
{
  const char *flag = PetscDefined(USE_COMPLEX) ? "MAT_HERMITIAN" : "MAT_SYMMETRIC",
             *kind = PetscDefined(USE_COMPLEX) ? "Hermitian" : "symmetric";
  const PetscBool one_triangle = (PetscBool)(report->has_upper != report->has_lower);
  const Entry entry = EntryNamed(report->asymmetric);
  char here[160], opposite[160];

  PetscFunctionBegin;
  if (declared && (one_triangle || exact->maybe_noise)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DescribeEntry(exact, A, entry, here, sizeof here));
  PetscCall(DescribeEntry(exact, A, (Entry){entry.col, entry.row}, opposite, sizeof opposite));
  if (declared)
    PetscFunctionReturn(WARN(exact,
                             "the matrix is marked as %s, and is solved as such, though %s and %s. After MatZeroRows(), say, it no "
                             "longer is; MatZeroRowsColumns() keeps it so",
                             kind, here, opposite));
  exact->verdict.refusal = PETSC_ERR_ARG_WRONG;
  if (one_triangle)
    PetscFunctionReturn(
        SAY(exact, "the matrix holds its %s triangle only. If the other one mirrors it, say so with MatSetOption(A, %s, PETSC_TRUE)",
            report->has_upper ? "upper" : "lower", flag));
  PetscCall(SAY(exact,
                "the matrix is not %s: %s but %s (relative tolerance %g). Use gpuilu; or, if that is only rounding, a larger "
                "-pc_gpucholesky_symmetry_tolerance",
                kind, here, opposite, (double)exact->symmetry_tolerance));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExactJudgeEntries(Exact *exact, Mat A, PetscBool declared, const SymmetryReport *report)
{
  const Entry imaginary = EntryNamed(report->imaginary);
  char text[160];

  PetscFunctionBegin;
  if (report->not_finite != UINT64_MAX) {
    exact->verdict.failed = PETSC_TRUE;
    exact->verdict.outcome = (CholeskyOutcome){PIVOT_NOT_FINITE, (int)EntryNamed(report->not_finite).row, NAN};
    PetscCall(DescribeRow(exact->first_row, exact->verdict.outcome.row, 1, text, sizeof text));
    PetscCall(SAY(exact, "the matrix has a NaN or Inf in %s", text));
  } else if (report->imaginary != UINT64_MAX && !exact->maybe_noise) {
    exact->verdict.refusal = PETSC_ERR_ARG_WRONG;
    PetscCall(DescribeEntry(exact, A, imaginary, text, sizeof text));
    PetscCall(SAY(exact, "the matrix is not Hermitian: %s, %s. Use gpuilu", text,
                  imaginary.row == imaginary.col ? "on the diagonal"
                                                 : "and the matrix is stored or declared as symmetric, without MAT_HERMITIAN"));
  } else if (report->asymmetric != UINT64_MAX) {
    PetscCall(JudgeAsymmetry(exact, A, declared, report));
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
  if (outcome->weakness > 0 && exact->info.shifttype == MAT_SHIFT_NONE && !exact->verdict.warning[0])
    PetscCall(WARN(exact,
                   "the pivot of %s is %.1e of its diagonal entry. The matrix may be singular, so check the residual; if it is "
                   "meant to be, give -%spc_factor_shift_type inblocks",
                   row, outcome->weakness, prefix));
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
  if (exact->verdict.warning[0]) PetscCall(PetscViewerASCIIPrintf(viewer, "%s\n", exact->verdict.warning));
  if (exact->verdict.failed) PetscCall(PetscViewerASCIIPrintf(viewer, "failed: %s\n", exact->verdict.message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
