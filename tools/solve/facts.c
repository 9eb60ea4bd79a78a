/* What can be said of a square matrix without solving with it. */
#include "facts.h"

/* Files are often written with 15 digits or fewer, from triangles that were assembled apart. */
static const double rounding = 1e-12;

enum { ENTRIES, EMPTY, POSITIVE, NEGATIVE, ZERO, DOMINANT, ASYMMETRIC, COMPLEX, SUMS };
enum { MINUS_SHORTEST, LONGEST, BANDWIDTH, MAXIMA };

typedef struct {
  PetscInt length;
  const PetscInt *cols;
  const PetscScalar *values;
} Row;

/* The sum of the differences between two sorted rows. An entry that only one of them stores is zero in the other. */
static PetscReal Distance(Row a, Row b)
{
  PetscReal sum = 0;

  for (PetscInt i = 0, j = 0; i < a.length || j < b.length;) {
    const int in_a = j == b.length || (i < a.length && a.cols[i] <= b.cols[j]);
    const int in_b = i == a.length || (j < b.length && b.cols[j] <= a.cols[i]);
    sum += PetscAbsScalar((in_a ? a.values[i] : 0) - (in_b ? b.values[j] : 0));
    i += in_a;
    j += in_b;
  }
  return sum;
}

static void CountRow(PetscInt index, Row row, Row adjoint, PetscInt64 sums[], PetscInt64 maxima[])
{
  PetscScalar diagonal = 0;
  PetscReal norm = 0;

  for (PetscInt i = 0; i < row.length; i++) {
    if (row.cols[i] == index) diagonal = row.values[i];
    norm += PetscAbsScalar(row.values[i]);
    sums[COMPLEX] += PetscImaginaryPart(row.values[i]) != 0;
    maxima[BANDWIDTH] = PetscMax(maxima[BANDWIDTH], PetscAbsInt(row.cols[i] - index));
  }
  sums[ENTRIES] += row.length;
  sums[EMPTY] += norm == 0;
  sums[POSITIVE] += PetscRealPart(diagonal) > 0;
  sums[NEGATIVE] += PetscRealPart(diagonal) < 0;
  sums[ZERO] += diagonal == 0;
  sums[DOMINANT] += norm > 0 && PetscAbsScalar(diagonal) >= (0.5 - rounding) * norm;
  sums[ASYMMETRIC] += Distance(row, adjoint) > rounding * PetscMin(norm, PETSC_MAX_REAL);
  maxima[MINUS_SHORTEST] = PetscMax(maxima[MINUS_SHORTEST], -row.length);
  maxima[LONGEST] = PetscMax(maxima[LONGEST], row.length);
}

PetscErrorCode FactsGather(Mat A, Facts *facts)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscInt64 sums[SUMS] = {0}, maxima[MAXIMA] = {[MINUS_SHORTEST] = -PETSC_MAX_INT};
  PetscInt rows, first, end;
  Mat H;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  PetscCall(MatHermitianTranspose(A, MAT_INITIAL_MATRIX, &H));
  for (PetscInt i = first; i < end; i++) {
    Row row, adjoint;

    PetscCall(MatGetRow(A, i, &row.length, &row.cols, &row.values));
    PetscCall(MatGetRow(H, i, &adjoint.length, &adjoint.cols, &adjoint.values));
    CountRow(i, row, adjoint, sums, maxima);
    PetscCall(MatRestoreRow(H, i, &adjoint.length, &adjoint.cols, &adjoint.values));
    PetscCall(MatRestoreRow(A, i, &row.length, &row.cols, &row.values));
  }
  PetscCall(MatDestroy(&H));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, SUMS, MPIU_INT64, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, maxima, MAXIMA, MPIU_INT64, MPI_MAX, comm));
  *facts = (Facts){.rows = rows,
                   .entries = sums[ENTRIES],
                   .shortest_row = -maxima[MINUS_SHORTEST],
                   .longest_row = maxima[LONGEST],
                   .bandwidth = maxima[BANDWIDTH],
                   .empty_rows = sums[EMPTY],
                   .positive_diagonals = sums[POSITIVE],
                   .negative_diagonals = sums[NEGATIVE],
                   .zero_diagonals = sums[ZERO],
                   .dominant_rows = sums[DOMINANT],
                   .hermitian = (PetscBool)(sums[ASYMMETRIC] == 0),
                   .real = (PetscBool)(sums[COMPLEX] == 0)};
  PetscFunctionReturn(0);
}

PetscErrorCode FactsPrint(MPI_Comm comm, const Facts *f)
{
  PetscFunctionBegin;
  PetscCall(PetscPrintf(comm, "rows        %" PetscInt64_FMT "\n", f->rows));
  PetscCall(PetscPrintf(comm, "entries     %" PetscInt64_FMT ", from %" PetscInt64_FMT " to %" PetscInt64_FMT " in a row\n", f->entries,
                        f->shortest_row, f->longest_row));
  PetscCall(PetscPrintf(comm, "bandwidth   %" PetscInt64_FMT "\n", f->bandwidth));
  PetscCall(PetscPrintf(comm, "%s   %s\n", PetscDefined(USE_COMPLEX) ? "Hermitian" : "symmetric", f->hermitian ? "yes" : "no"));
  PetscCall(PetscPrintf(comm,
                        "diagonal    %" PetscInt64_FMT " positive, %" PetscInt64_FMT " negative, %" PetscInt64_FMT " zero, %" PetscInt64_FMT
                        " dominant\n",
                        f->positive_diagonals, f->negative_diagonals, f->zero_diagonals, f->dominant_rows));
  if (f->empty_rows) PetscCall(PetscPrintf(comm, "zero rows   %" PetscInt64_FMT ", so the matrix is singular\n", f->empty_rows));
  PetscFunctionReturn(0);
}
