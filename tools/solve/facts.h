/* What can be said of a square matrix without solving with it. */
#pragma once
#include <petscmat.h>

typedef struct {
  PetscInt64 rows, entries;
  PetscInt64 shortest_row, longest_row, bandwidth;
  PetscInt64 empty_rows; /* with no entry other than zeros */
  PetscInt64 positive_diagonals, negative_diagonals, zero_diagonals, dominant_rows;
  PetscBool hermitian; /* to rounding */
  PetscBool real;
} Facts;

/* Collective. A is plain AIJ. */
PetscErrorCode FactsGather(Mat A, Facts *facts);
PetscErrorCode FactsPrint(MPI_Comm comm, const Facts *facts);

/* Necessary for A to be positive definite, and in practice mostly enough. */
static inline PetscBool MayBeDefinite(const Facts *facts)
{
  return (PetscBool)(facts->hermitian && facts->positive_diagonals == facts->rows);
}

/* Multigrid's smoothers and its measure of strength rest on such a diagonal. */
static inline PetscBool HasDiagonalOfOneSign(const Facts *facts)
{
  return (PetscBool)(facts->positive_diagonals == facts->rows || facts->negative_diagonals == facts->rows);
}
