static const char help[] = "Solves for the sag of a stiff space frame with a direct solver, and prints the backward error.\n"
                           "An ordinary PETSc program: it gets gpuaij from its options.\n"
                           "  -joints N    three unknowns each\n"
                           "  -braced B    whether the cubes of the frame have diagonal members\n"
                           "  -norm X      the infinity norm that the matrix is scaled to\n\n";

#include <petscksp.h>

/* The joints fill a cubic lattice, layer by layer, and those of the first layer are held to the ground. */
typedef struct {
  PetscInt joints, edge;
  PetscBool braced;
} Frame;

/* A member is stiff along its axis, and a hundred times softer across it. A negative joint is the ground. */
static PetscErrorCode AddMember(Mat A, PetscInt joint, PetscInt other, const int axis[3])
{
  const PetscInt ends[] = {joint, other};
  PetscScalar stiffness[6][6];

  PetscFunctionBeginUser;
  for (int i = 0; i < 6; i++)
    for (int j = 0; j < 6; j++) stiffness[i][j] = (i / 3 == j / 3 ? 1 : -1) * (axis[i % 3] * axis[j % 3] + (i % 3 == j % 3 ? 0.01 : 0));
  PetscCall(MatSetValuesBlocked(A, 2, ends, 2, ends, &stiffness[0][0], ADD_VALUES));
  PetscFunctionReturn(0);
}

static PetscErrorCode AddMembersOf(Mat A, const Frame *frame, PetscInt joint)
{
  const PetscInt edge = frame->edge;

  PetscFunctionBeginUser;
  for (int k = 1; k < 8; k++) {
    const int axis[] = {k & 1, k >> 1 & 1, k >> 2};
    const PetscInt other = joint - axis[0] - edge * (axis[1] + edge * axis[2]);

    if (joint % edge < axis[0] || joint / edge % edge < axis[1] || (!frame->braced && axis[0] + axis[1] + axis[2] > 1)) continue;
    PetscCall(AddMember(A, joint, PetscMax(other, -1), axis));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode AssembleFrame(const Frame *frame, Mat *A)
{
  PetscInt first, end;

  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, 3 * frame->joints, 3 * frame->joints));
  PetscCall(MatSetBlockSize(*A, 3));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, 45, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 45, NULL, 42, NULL));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt joint = first / 3; joint < end / 3; joint++) PetscCall(AddMembersOf(*A, frame, joint));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  Frame frame = {.joints = 46169, .braced = PETSC_TRUE};
  PetscReal norm = 2e15, unscaled, b_norm, x_norm, r_norm;
  double times[3];
  MatInfo info;
  Vec b, x, r;
  KSP ksp;
  Mat A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-joints", &frame.joints, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-braced", &frame.braced, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-norm", &norm, NULL));
  PetscCheck(frame.joints >= 100 && frame.joints <= 10000000, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "-joints must be from 100 to 10000000");
  frame.edge = (PetscInt)ceil(cbrt((double)frame.joints));
  PetscCall(AssembleFrame(&frame, &A));
  PetscCall(MatNorm(A, NORM_INFINITY, &unscaled));
  PetscCall(MatScale(A, norm / unscaled));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(VecSet(b, -1e4));

  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPSetFromOptions(ksp));
  times[0] = MPI_Wtime();
  PetscCall(KSPSetUp(ksp));
  times[1] = MPI_Wtime();
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &x_norm));
  times[2] = MPI_Wtime();

  PetscCall(MatResidual(A, b, x, r));
  PetscCall(VecNorm(r, NORM_INFINITY, &r_norm));
  PetscCall(VecNorm(b, NORM_INFINITY, &b_norm));
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " rows, %.0f entries, backward error %.1e, set-up %.3f s, solve %.3f s\n",
                        3 * frame.joints, info.nz_used, (double)(r_norm / (fabs(norm) * x_norm + b_norm)), times[1] - times[0],
                        times[2] - times[1]));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&r));
  PetscCall(MatDestroy(&A));
  PetscCall(PetscFinalize());
  return 0;
}
