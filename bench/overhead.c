static const char help[] =
    "Times calls on a small tridiagonal matrix, in microseconds, on one rank. overhead.F90 and overhead.py make the same\n"
    "calls, so the differences are what those languages add.\n"
    "  -rows N   of the matrix (default: 100)\n\n";

#include "gpuaij.h"

enum { CALLS = 200, ROUNDS = 200 };
enum { MULT, APPLY, SOLVE, KINDS };

static PetscErrorCode Tridiagonal(PetscInt rows, Mat *A)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_WORLD, rows, rows, 3, NULL, A));
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt col = PetscMax(row - 1, 0); col < PetscMin(row + 2, rows); col++)
      PetscCall(MatSetValue(*A, row, col, row == col ? 3 : -1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatConvert(*A, MATGPUAIJ, MAT_INPLACE_MATRIX, A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  double best[KINDS] = {INFINITY, INFINITY, INFINITY};
  PetscInt rows = 100;
  PetscReal norm;
  Vec b, x;
  KSP ksp;
  Mat A;
  PC pc;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(GpuaijInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-rows", &rows, NULL));
  PetscCall(Tridiagonal(rows, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPGPUCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGPUILU));
  for (int round = 0; round < ROUNDS; round++)
    for (int kind = 0; kind < KINDS; kind++) {
      const double start = MPI_Wtime();

      for (int i = 0; i < CALLS; i++) PetscCall(kind == MULT ? MatMult(A, b, x) : kind == APPLY ? PCApply(pc, b, x) : KSPSolve(ksp, b, x));
      PetscCall(VecNorm(x, NORM_1, &norm)); /* waits for the device */
      best[kind] = fmin(best[kind], 1e6 * (MPI_Wtime() - start) / CALLS);
    }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "| C | MatMult %.3f | PCApply %.3f | KSPSolve %.3f | norm %.6f |\n", best[MULT], best[APPLY],
                        best[SOLVE], (double)norm));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
