static const char help[] = "Times what several ranks add to a product and to an iteration of gpucg, in microseconds.\n"
                           "Each rank has as many rows as it sends, so the kernels' share is small. Compare with a run on one rank.\n\n";

#include "timing.h"
#include <petscksp.h>

/* Each row is coupled to the same row of the next rank, in a ring. */
static PetscErrorCode Ring(PetscInt rows, Mat *A)
{
  PetscInt first, all;

  PetscFunctionBeginUser;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, 2, NULL, 1, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, NULL));
  PetscCall(MatGetSize(*A, &all, NULL));
  for (PetscInt row = first; row < first + rows; row++) {
    PetscCall(MatSetValue(*A, row, row, 1.0 + (PetscReal)(row - first), ADD_VALUES));
    PetscCall(MatSetValue(*A, row, (row + rows) % all, -1e-9, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatConvert(*A, "gpuaij", MAT_INPLACE_MATRIX, A));
  PetscFunctionReturn(0);
}

static PetscErrorCode Time(PetscInt rows)
{
  double product, solve;
  PetscInt iterations;
  PetscMPIInt ranks;
  Vec b, x;
  KSP ksp;
  Mat A;

  PetscFunctionBeginUser;
  PetscCall(Ring(rows, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  TIME_REPEATED(solve, KSPSolve(ksp, b, x));
  TIME_REPEATED(product, MatMult(A, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "| %d ranks | halo of %" PetscInt_FMT " | product %.0f | iteration %.0f |\n", ranks, rows,
                        1e3 * product, 1e3 * solve / (double)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  const PetscInt halos[] = {1000, 25000, 150000};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsInsertString(NULL, "-ksp_type gpucg -pc_type none -ksp_max_it 40 -ksp_rtol 0"));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(halos); i++) PetscCall(Time(halos[i]));
  PetscCall(PetscFinalize());
  return 0;
}
