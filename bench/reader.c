/* Reads one Matrix Market file for reader.py, and prints what that cost and a summary of the matrix. */
#include "matrix_market.h"
#include <time.h>

static double ProcessorSeconds(void)
{
  return (double)clock() / CLOCKS_PER_SEC;
}

int main(int argc, char **argv)
{
  PetscReal norm;
  Entries entries;
  MatInfo info;
  Mat A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCheck(argc > 1, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "Usage: gpuaij-bench-reader FILE");
  PetscCall(MatInitializePackage());
  const double start = ProcessorSeconds();
  PetscCall(EntriesRead(PETSC_COMM_WORLD, argv[1], 0, MatrixMarketParse, &entries));
  const double listed = ProcessorSeconds();
  PetscCall(EntriesToMat(PETSC_COMM_WORLD, &entries, 1, &A));
  const double assembled = ProcessorSeconds();
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(MatNorm(A, NORM_INFINITY, &norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.6f %.6f %.0f %.17e\n", listed - start, assembled - start, info.nz_used, (double)norm));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
