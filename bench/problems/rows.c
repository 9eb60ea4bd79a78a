/* Makes a matrix from a function that describes its rows. */
#include "generators.h"

PetscErrorCode MatrixFromRows(MPI_Comm comm, PetscInt nodes, PetscInt bs, RowFunction *row, const void *context, Mat *A)
{
  PetscInt local = PETSC_DECIDE, first, *start, *col;
  PetscScalar *values;

  PetscFunctionBeginUser;
  PetscCall(PetscSplitOwnership(comm, &local, &nodes));
  PetscCallMPI(MPI_Scan(&local, &first, 1, MPIU_INT, MPI_SUM, comm));
  first -= local;
  PetscCall(PetscCalloc1(local * bs + 1, &start));
#pragma omp parallel for schedule(dynamic, 4096)
  for (PetscInt i = 0; i < local; i++) {
    const PetscInt width = row(context, first + i, NULL, NULL);
    for (PetscInt r = 0; r < bs; r++) start[i * bs + r + 1] = width;
  }
  for (PetscInt i = 0; i < local * bs; i++) start[i + 1] += start[i];
  PetscCall(PetscMalloc2(start[local * bs], &col, start[local * bs], &values));
#pragma omp parallel for schedule(dynamic, 4096)
  for (PetscInt i = 0; i < local; i++) row(context, first + i, col + start[i * bs], values + start[i * bs]);

  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, local * bs, local * bs, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, start, col, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*A, start, col, values));
  PetscCall(PetscFree2(col, values));
  PetscCall(PetscFree(start));
  PetscFunctionReturn(0);
}
