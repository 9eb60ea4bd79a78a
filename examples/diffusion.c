static const char help[] = "Solves a 3D diffusion problem with a varying coefficient, and prints what it took.\n"
                           "An ordinary PETSc program: it gets gpuaij from its options.\n"
                           "  -edge N   cells along each side of the cube\n\n";

#include <petscksp.h>

static PetscReal Coefficient(PetscInt cell)
{
  return 1.5 + PetscSinReal(0.37 * (PetscReal)cell);
}

/* Finite volumes, with zero on the boundary. */
static PetscErrorCode AssembleDiffusion(PetscInt edge, Mat *A)
{
  const PetscInt strides[] = {1, edge, edge * edge};
  PetscInt first, end;

  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, edge * edge * edge, edge * edge * edge));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, 7, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 7, NULL, 6, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt cell = first; cell < end; cell++) {
    PetscInt cols[7] = {cell};
    PetscScalar values[7] = {0};

    for (int face = 0; face < 6; face++) {
      const PetscInt stride = strides[face / 2], step = face % 2 ? 1 : -1, place = cell / stride % edge + step;
      const PetscInt neighbour = place < 0 || place >= edge ? -1 : cell + step * stride;
      const PetscReal flux = Coefficient(cell) + Coefficient(neighbour < 0 ? cell : neighbour);

      cols[face + 1] = neighbour;
      values[face + 1] = -flux;
      values[0] += flux;
    }
    PetscCall(MatSetValues(*A, 1, &cell, 7, cols, values, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscInt edge = 80, iterations;
  KSPConvergedReason reason;
  PetscReal b_norm, r_norm;
  double times[3];
  Vec b, x, r;
  KSP ksp;
  Mat A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-edge", &edge, NULL));
  PetscCheck(edge >= 1 && edge <= 1000, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-edge must be from 1 to 1000");
  PetscCall(AssembleDiffusion(edge, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(VecSet(b, 1));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_2, &b_norm));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetFromOptions(ksp));
  times[0] = MPI_Wtime();
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPSetUpOnBlocks(ksp));
  times[1] = MPI_Wtime();
  PetscCall(KSPSolve(ksp, b, x));
  times[2] = MPI_Wtime();

  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_2, &r_norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s in %4" PetscInt_FMT " iterations, residual %.1e, set-up %7.3f s, solve %7.3f s\n",
                        KSPConvergedReasons[reason], iterations, (double)(r_norm / b_norm), times[1] - times[0], times[2] - times[1]));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&r));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return reason < 0;
}
