/* gpuaij-solve: solves a system that is in files. */
#include "errors.h"
#include "gpuaij.h"
#include "matrix_market.h"
#include "search.h"

int main(int argc, char **argv)
{
  System system = {.rtol = 1e-8};
  PetscBool cusparse, compare;
  Solvers solvers;
  Facts facts;
  Trial best;
  Vec x;

  PetscCall(PetscInitialize(&argc, &argv, NULL, "Usage: gpuaij-solve MATRIX [RHS] [PETSc options]\n"));
  PetscCall(GpuaijInitializePackage());
  PetscCheck(argc > 1, PETSC_COMM_WORLD, PETSC_ERR_USER, "Usage: gpuaij-solve MATRIX [RHS] [PETSc options]");
  PetscCall(PetscOptionsHasName(NULL, NULL, "-compare", &compare));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ksp_rtol", &system.rtol, NULL));
  PetscCall(MatrixMarketRead(PETSC_COMM_WORLD, argv[1], &system.A));
  PetscCall(MatCreateVecs(system.A, &x, &system.b));
  if (argc > 2 && argv[2][0] != '-') {
    Mat B;

    PetscCall(MatrixMarketRead(PETSC_COMM_WORLD, argv[2], &B));
    PetscCall(MatGetColumnVector(B, system.b, 0));
    PetscCall(MatDestroy(&B));
  } else {
    PetscCall(VecSet(x, 1));
    PetscCall(MatMult(system.A, x, system.b));
  }
  PetscCall(FactsGather(system.A, &facts));
  PetscCall(FactsPrint(PETSC_COMM_WORLD, &facts));
  PetscCall(StartDevice(&cusparse));
  PetscCall(ErrorsCapture());
  PetscCall(compare ? SolversToCompare(&facts, cusparse, &solvers) : SolversToTry(&facts, &solvers));
  PetscCall((compare ? Race : TryInTurn)(&system, &solvers, x, &best));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n%s: the true relative residual is %.2e\n", best.solved ? "solved" : "NOT solved",
                        (double)best.residual));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&system.b));
  PetscCall(MatDestroy(&system.A));
  PetscCall(PetscFinalize());
  return !best.solved;
}
