static const char help[] = "Factors one 3x3 block that has a zero where its first pivot would be, and prints its inverse.\n"
                           "Run it with -dll_append /path/libgpuaij.so -pc_type gpuilu\n\n";

#include <petscksp.h>

int main(int argc, char **argv)
{
  const PetscScalar block[] = {0, 0, 1, 2, 3, 0, 4, 5, 6};
  const PetscInt first = 0;
  Mat A, identity, inverse;
  PC pc;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(MatCreate(PETSC_COMM_SELF, &A));
  PetscCall(MatSetSizes(A, 3, 3, 3, 3));
  PetscCall(MatSetType(A, MATBAIJ));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSeqBAIJSetPreallocation(A, 3, 1, NULL));
  PetscCall(MatSetValuesBlocked(A, 1, &first, 1, &first, block, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));

  PetscCall(PCCreate(PETSC_COMM_SELF, &pc));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, 3, 3, NULL, &identity));
  PetscCall(MatDuplicate(identity, MAT_DO_NOT_COPY_VALUES, &inverse));
  PetscCall(MatShift(identity, 1));
  PetscCall(PCMatApply(pc, identity, inverse));
  for (PetscInt k = 0; k < 9; k++) {
    PetscScalar value;

    PetscCall(MatGetValue(inverse, k / 3, k % 3, &value));
    PetscCall(PetscPrintf(PETSC_COMM_SELF, "%6.1f%s", round(10 * (double)PetscRealPart(value)) / 10 + 0.0, k % 3 == 2 ? "\n" : ""));
  }

  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&identity));
  PetscCall(MatDestroy(&inverse));
  PetscCall(PetscFinalize());
  return 0;
}
