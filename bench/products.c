static const char help[] = "Times GAMG's set-up, and products of sparse matrices with its finest prolongator, in milliseconds.\n"
                           "It runs on one rank, checks every answer, and prints a Markdown table.\n"
                           "  -problems A,B  NAME[:EDGE[:BLOCK SIZE]][@ROWS] (default: diffusion7,diffusion27,block27,beam)\n"
                           "  -types A,B     matrix types (default: gpuaij,aijcusparse; without CUDA, gpuaij,aij)\n"
                           "GAMG takes its usual options. In -log_view, its set-up at new values has a stage for each type.\n\n";

#include "problems.h"
#include "timing.h"
#include <petscksp.h>

enum { MOST_NAMES = 16 };

typedef struct {
  double first, host_values, device_values, solve;
  PetscInt iterations;
} Multigrid;

typedef struct {
  double symbolic, numeric;
} Product;

/* As an assembly on the host does, this leaves the copy on the device out of date, whatever the matrix's type. */
static PetscErrorCode ScaleOnHost(Mat A, PetscReal factor)
{
  PetscScalar *values;
  MatInfo info;

  PetscFunctionBeginUser;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCall(MatSeqAIJGetArray(A, &values));
  for (PetscInt k = 0; k < (PetscInt)info.nz_used; k++) values[k] *= factor;
  PetscCall(MatSeqAIJRestoreArray(A, &values));
  PetscFunctionReturn(0);
}

/* After the product, the new values are on the device. */
static PetscErrorCode ScaleOnDevice(Mat A, PetscReal factor, Vec x, Vec y)
{
  PetscFunctionBeginUser;
  PetscCall(MatScale(A, factor));
  PetscCall(MatMult(A, x, y));
  PetscFunctionReturn(0);
}

static PetscErrorCode SetUp(KSP ksp, Mat A, PetscLogStage stage)
{
  PetscFunctionBeginUser;
  PetscCall(PetscLogStagePush(stage));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetUp(ksp));
  PetscCall(KSPSetUpOnBlocks(ksp));
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(0);
}

static PetscErrorCode GetStage(MatType type, const char what[], PetscLogStage *stage)
{
  char name[64];

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(name, sizeof name, "%s %s", type, what));
  PetscCall(PetscLogStageGetId(name, stage));
  if (*stage < 0) PetscCall(PetscLogStageRegister(name, stage));
  PetscFunctionReturn(0);
}

/* Also gives the finest prolongator. */
static PetscErrorCode TimeMultigrid(Mat A, MatType type, PetscBool symmetric, Vec host_b, Multigrid *times, Mat *P)
{
  PetscLogStage first, again;
  PetscInt levels;
  Vec b, x, r;
  KSP ksp;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(GetStage(type, "first", &first));
  PetscCall(GetStage(type, "new values", &again));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  PetscCall(VecCopy(host_b, b));
  PetscCall(MatMult(A, b, r));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetType(ksp, symmetric ? KSPCG : KSPBCGS));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, 1e-8, 0, 1e30, 500));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCGAMGSetReuseInterpolation(pc, PETSC_TRUE));
  PetscCall(KSPSetFromOptions(ksp));

  const double start = Now();
  PetscCall(SetUp(ksp, A, first));
  times->first = Now() - start;
  TIME_BEST(times->host_values, ScaleOnHost(A, 1.5), SetUp(ksp, A, again));
  TIME_BEST(times->device_values, ScaleOnDevice(A, 0.75, b, r), SetUp(ksp, A, again));
  TIME_BEST(times->solve, VecZeroEntries(x), KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &times->iterations));
  PetscCall(MatMult(A, x, r));
  PetscCall(ExpectClose("The solution's product", r, b, 1e-7));

  PetscCall(PCMGGetLevels(pc, &levels));
  PetscCheck(levels > 1, PETSC_COMM_WORLD, PETSC_ERR_ARG_SIZ, "The problem is too small for a second level");
  PetscCall(PCMGGetInterpolation(pc, levels - 1, P));
  PetscCall(PetscObjectReference((PetscObject)*P));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&r));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(0);
}

/* Compares C x with the operands applied in turn. */
static PetscErrorCode ExpectProduct(MatProductType type, Mat A, Mat P, Mat C)
{
  Vec x, got, fine, image, coarse;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(C, &x, &got));
  PetscCall(MatCreateVecs(A, &fine, &image));
  PetscCall(VecDuplicate(x, &coarse));
  PetscCall(VecSetRandom(x, NULL));
  PetscCall(MatMult(C, x, got));
  PetscCall(MatMult(P, x, fine));
  PetscCall(MatMult(A, fine, image));
  PetscCall(MatMultTranspose(P, image, coarse));
  PetscCall(ExpectClose("The product", got, type == MATPRODUCT_PtAP ? coarse : image, 1e-11));
  for (Vec *all[] = {&x, &got, &fine, &image, &coarse, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  PetscFunctionReturn(0);
}

static PetscErrorCode NewProduct(MatProductType type, Mat A, Mat P, Mat *C)
{
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(C));
  PetscCall(MatProductCreate(A, P, NULL, C));
  PetscCall(MatProductSetType(*C, type));
  PetscCall(MatProductSetFromOptions(*C));
  PetscFunctionReturn(0);
}

/* Both operands are already on the device. */
static PetscErrorCode TimeProduct(MatProductType type, Mat A, Mat P, Product *times)
{
  Mat C = NULL;

  PetscFunctionBeginUser;
  TIME_BEST(times->symbolic, NewProduct(type, A, P, &C), MatProductSymbolic(C));
  TIME_BEST(times->numeric, 0, MatProductNumeric(C));
  PetscCall(ExpectProduct(type, A, P, C));
  PetscCall(MatDestroy(&C));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunProblem(const char name[], char *const types[], PetscInt count, PetscBool print)
{
  MatNullSpace modes;
  Problem problem;
  Mat host;
  Vec b;

  PetscFunctionBeginUser;
  PetscCall(ProblemParse(name, &problem));
  problem.seed = 1;
  const PetscBool symmetric = (PetscBool)(problem.wind == 0);
  PetscCall(ProblemMatrix(&problem, &host));
  PetscCall(ProblemRightHandSide(host, 1, &b));
  PetscCall(MatGetNearNullSpace(host, &modes));
  for (PetscInt i = 0; i < count; i++) {
    Product ap = {0}, ptap = {0};
    Multigrid gamg = {0};
    Mat A, P = NULL;

    PetscCall(MatConvert(host, types[i], MAT_INITIAL_MATRIX, &A));
    PetscCall(MatSetNearNullSpace(A, modes));
    if (symmetric) PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
    if (symmetric) PetscCall(MatSetOption(A, MAT_SPD_ETERNAL, PETSC_TRUE));
    PetscCall(TimeMultigrid(A, types[i], symmetric, b, &gamg, &P));
    PetscCall(TimeProduct(MATPRODUCT_AB, A, P, &ap));
    PetscCall(TimeProduct(MATPRODUCT_PtAP, A, P, &ptap));
    if (print)
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "| %s | %s | %.1f | %.1f | %.1f | %.1f | %.0f | %.1f | %.1f | %.1f | %" PetscInt_FMT " |\n",
                            name, types[i], ap.symbolic, ap.numeric, ptap.symbolic, ptap.numeric, gamg.first, gamg.host_values,
                            gamg.device_values, gamg.solve, gamg.iterations));
    PetscCall(MatDestroy(&P));
    PetscCall(MatDestroy(&A));
  }
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&host));
  PetscFunctionReturn(0);
}

/* The words of an option's list, or of the default one. They lie in `list`. */
static PetscErrorCode GetNames(const char option[], char list[], size_t bytes, char *names[], PetscInt *count)
{
  char *rest;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, list, bytes, NULL));
  *count = 0;
  for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
    PetscCheck(*count < MOST_NAMES, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "%s takes at most %d names", option, MOST_NAMES);
    names[(*count)++] = name;
  }
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  char problem_list[512] = "diffusion7,diffusion27,block27,beam", type_list[256], *problems[MOST_NAMES], *types[MOST_NAMES];
  PetscInt problem_count = 0, type_count = 0;
  PetscMPIInt ranks;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCheck(ranks == 1, PETSC_COMM_WORLD, PETSC_ERR_WRONG_MPI_SIZE, "This benchmark runs on one rank");
  PetscCall(PetscStrncpy(type_list, PetscDefined(HAVE_CUDA) ? "gpuaij,aijcusparse" : "gpuaij,aij", sizeof type_list));
  PetscCall(GetNames("-problems", problem_list, sizeof problem_list, problems, &problem_count));
  PetscCall(GetNames("-types", type_list, sizeof type_list, types, &type_count));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "| problem | type | AP symbolic | AP numeric | PtAP symbolic | PtAP numeric | GAMG set-up | "
                                          "new values on the host | new values on the device | solve | iterations |\n"
                                          "|---|---|---|---|---|---|---|---|---|---|---|\n"));
  /* A small problem first, so that loading the libraries and their kernels is in nobody's time. */
  PetscCall(RunProblem("diffusion7:12", types, type_count, PETSC_FALSE));
  for (PetscInt i = 0; i < problem_count; i++) PetscCall(RunProblem(problems[i], types, type_count, PETSC_TRUE));
  PetscCall(PetscFinalize());
  return 0;
}
