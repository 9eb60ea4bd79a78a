/* Times one configuration on one system. */
#include "measure.h"
#include <petscdevice.h>

double Now(void)
{
  double now;

#if defined(PETSC_HAVE_CUDA)
  if (PetscDeviceInitialized(PETSC_DEVICE_CUDA)) {
    PetscDeviceContext context;
    PetscCallAbort(PETSC_COMM_SELF, PetscDeviceContextGetCurrentContext(&context));
    PetscCallAbort(PETSC_COMM_SELF, PetscDeviceContextSynchronize(context));
  }
#endif
  MPI_Barrier(PETSC_COMM_WORLD);
  now = 1e3 * MPI_Wtime();
  MPI_Bcast(&now, 1, MPI_DOUBLE, 0, PETSC_COMM_WORLD);
  return now;
}

PetscErrorCode ExpectClose(const char what[], Vec x, Vec reference, double tolerance)
{
  PetscReal error, size;
  Vec difference;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(reference, &difference));
  PetscCall(VecCopy(x, difference));
  PetscCall(VecAXPY(difference, -1, reference));
  PetscCall(VecNorm(difference, NORM_2, &error));
  PetscCall(VecNorm(reference, NORM_2, &size));
  PetscCall(VecDestroy(&difference));
  PetscCheck(error <= tolerance * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s is off by %g of the reference", what, (double)(error / size));
  PetscFunctionReturn(0);
}

/* Gives the object a prefix of its own, and these options under it. */
static PetscErrorCode UseOptions(PetscObject object, const char options[])
{
  static int objects;
  char prefix[32];
  PetscClassId class;

  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(prefix, sizeof prefix, "bench%d_", objects++));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(PetscObjectGetClassId(object, &class));
  if (class == KSP_CLASSID) PetscCall(KSPSetOptionsPrefix((KSP)object, prefix));
  else PetscCall(PetscObjectSetOptionsPrefix(object, prefix));
  PetscFunctionReturn(0);
}

static PetscErrorCode NewSolver(const System *system, Mat A, PetscBool resident, const char options[], KSP *ksp)
{
  PetscInt most_iterations = 5000;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-max_it", &most_iterations, NULL));
  PetscCall(KSPDestroy(ksp));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(UseOptions((PetscObject)*ksp, options));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, system->symmetric ? (resident ? "gpucg" : KSPCG) : (resident ? "gpubcgs" : KSPBCGS)));
  PetscCall(KSPSetNormType(*ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(*ksp, 1e-8, 0, 1e30, most_iterations));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(0);
}

static PetscErrorCode SetUp(KSP ksp)
{
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCSetUpOnBlocks(pc));
  PetscFunctionReturn(0);
}

PetscErrorCode ExpectApplication(const System *system, const char options[], Vec x, double tolerance)
{
  PetscBool check = PETSC_TRUE;
  KSP ksp = NULL;
  Vec wanted;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-check", &check, NULL));
  if (!check) PetscFunctionReturn(0);
  PetscCall(VecDuplicate(system->b, &wanted));
  PetscCall(NewSolver(system, system->A, PETSC_FALSE, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCApply(pc, system->b, wanted));
  PetscCall(ExpectClose("The application", x, wanted, tolerance));
  PetscCall(VecDestroy(&wanted));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(0);
}

/* One configuration's objects. */
typedef struct {
  const System *system;
  const Configuration *configuration;
  Mat A;
  Vec b, x, host;
  KSP ksp;
} Run;

/* Marks the values as changed on the host. */
static PetscErrorCode Touch(const Run *run)
{
  PetscScalar *values;
  Mat block;

  PetscFunctionBeginUser;
  PetscCall(MatGetDiagonalBlock(run->A, &block));
  PetscCall(MatSeqAIJGetArray(block, &values));
  PetscCall(MatSeqAIJRestoreArray(block, &values));
  PetscCall(MatAssemblyBegin(run->A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(run->A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

static PetscErrorCode TouchAndUpload(const Run *run)
{
  PetscFunctionBeginUser;
  PetscCall(Touch(run));
  PetscCall(MatMult(run->A, run->b, run->x));
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureProduct(const Run *run, unsigned phases, Result *result)
{
  PetscFunctionBeginUser;
  if (phases & PHASE(MULT)) TIME_REPEATED(result->ms[MULT], MatMult(run->A, run->b, run->x));
  if (phases & PHASE(NEW_VALUES)) TIME_BEST(result->ms[NEW_VALUES], Touch(run), MatMult(run->A, run->b, run->x));
  PetscCall(MatMult(run->system->A, run->system->b, run->host));
  PetscCall(ExpectClose("The product", run->x, run->host, 1e-13));
  PetscFunctionReturn(0);
}

/* Each column is a multiple of b, and so of the result that run->x holds. */
static PetscErrorCode MeasureEight(const Run *run, PC pc, Result *result)
{
  PetscInt rows;
  VecType type;
  Vec column;
  Mat B, X;

  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(run->b, &rows));
  PetscCall(VecGetType(run->b, &type));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 8, NULL, &B));
  for (PetscInt j = 0; j < 8; j++) {
    PetscCall(MatDenseGetColumnVecWrite(B, j, &column));
    PetscCall(VecAXPBY(column, j + 1, 0, run->system->b));
    PetscCall(MatDenseRestoreColumnVecWrite(B, j, &column));
  }
  if (strstr(type, "cuda")) PetscCall(MatConvert(B, MATDENSECUDA, MAT_INPLACE_MATRIX, &B));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  TIME_REPEATED(result->ms[APPLY_EIGHT], PCMatApply(pc, B, X));
  PetscCall(VecCopy(run->x, run->host));
  PetscCall(VecScale(run->host, 8));
  PetscCall(MatDenseGetColumnVecRead(X, 7, &column));
  PetscCall(ExpectClose("The eighth column", column, run->host, 1e-10));
  PetscCall(MatDenseRestoreColumnVecRead(X, 7, &column));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&X));
  PetscFunctionReturn(0);
}

/* From the view, as a user would read it. */
static PetscErrorCode MeasureMemory(const Run *run, PC pc, Result *result)
{
  char view[1 << 14] = "", *rest;
  FILE *file = fmemopen(view, sizeof view - 1, "w");
  PetscViewer viewer;
  PetscInt rows;
  MatInfo info;

  PetscFunctionBeginUser;
  PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  PetscCall(PCView(pc, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  (void)fclose(file);
  PetscCall(MatGetInfo(run->system->A, MAT_GLOBAL_SUM, &info));
  PetscCall(MatGetSize(run->system->A, &rows, NULL));
  for (rest = view; (rest = strstr(rest, "device memory: "));)
    result->memory_ratio +=
        strtod(rest + strlen("device memory: "), &rest) / (info.nz_used * (sizeof(PetscScalar) + 4) + 4.0 * (double)rows);
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureApplication(const Run *run, unsigned phases, Result *result)
{
  const Configuration *c = run->configuration;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(run->ksp, &pc));
  TIME_REPEATED(result->ms[APPLY], PCApply(pc, run->b, run->x));
  PetscCall(MeasureMemory(run, pc, result));
  if (c->reference) PetscCall(ExpectApplication(run->system, c->reference, run->x, strstr(c->options, "single") ? 1e-4 : 1e-10));
  if (phases & PHASE(APPLY_EIGHT)) PetscCall(MeasureEight(run, pc, result));
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureSolve(const Run *run, Result *result)
{
  KSPConvergedReason reason;
  PetscReal b_norm;
  Vec r;

  PetscFunctionBeginUser;
  PetscCall(KSPSetUp(run->ksp));
  TIME_BEST(result->ms[SOLVE], VecZeroEntries(run->x), KSPSolve(run->ksp, run->b, run->x));
  PetscCall(KSPGetConvergedReason(run->ksp, &reason));
  PetscCall(KSPGetIterationNumber(run->ksp, &result->iterations));
  PetscCall(VecCopy(run->x, run->host));
  PetscCall(VecDuplicate(run->host, &r));
  PetscCall(MatResidual(run->system->A, run->system->b, run->host, r));
  PetscCall(VecNorm(r, NORM_2, &result->residual));
  PetscCall(VecNorm(run->system->b, NORM_2, &b_norm));
  PetscCall(VecDestroy(&r));
  result->residual /= b_norm;
  if (reason < 0) result->ms[SOLVE] = INFINITY;
  PetscFunctionReturn(0);
}

static PetscErrorCode Color(MatColoring coloring, ISColoring *colors)
{
  PetscFunctionBeginUser;
  PetscCall(ISColoringDestroy(colors));
  PetscCall(MatColoringApply(coloring, colors));
  PetscFunctionReturn(0);
}

PetscErrorCode ExpectValidColors(Mat A, const int colors[], const ISColoringValue short_colors[])
{
  const PetscInt *start, *col;
  PetscInt rows, clashes = 0;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt k = start[row]; k < start[row + 1]; k++)
      clashes += col[k] != row && (colors ? colors[col[k]] == colors[row] : short_colors[col[k]] == short_colors[row]);
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  PetscCheck(clashes == 0, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%" PetscInt_FMT " entries join rows of one colour", clashes);
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureColoring(const Run *run, Result *result)
{
  const ISColoringValue *values;
  ISColoring colors = NULL;
  MatColoring coloring;

  PetscFunctionBeginUser;
  PetscCall(MatColoringCreate(run->A, &coloring));
  PetscCall(UseOptions((PetscObject)coloring, run->configuration->options));
  PetscCall(MatColoringSetDistance(coloring, 1));
  PetscCall(MatColoringSetFromOptions(coloring));
  TIME_BEST(result->ms[COLORING], 0, Color(coloring, &colors));
  PetscCall(ISColoringGetColors(colors, NULL, &result->colors, &values));
  PetscCall(ExpectValidColors(run->system->A, NULL, values));
  PetscCall(ISColoringDestroy(&colors));
  PetscCall(MatColoringDestroy(&coloring));
  PetscFunctionReturn(0);
}

PetscErrorCode Measure(const System *system, const Configuration *c, unsigned phases, Result *result)
{
  Run run = {.system = system, .configuration = c};

  PetscFunctionBeginUser;
  *result = (Result){0};
  PetscCall(MatConvert(system->A, c->mat_type, MAT_INITIAL_MATRIX, &run.A));
  PetscCall(MatCreateVecs(c->host_vectors ? system->A : run.A, &run.x, &run.b));
  PetscCall(VecDuplicate(system->b, &run.host));
  PetscCall(VecCopy(system->b, run.b));
  PetscCall(MatMult(run.A, run.b, run.x));
  PetscCall(MeasureProduct(&run, phases, result));
  if (phases & PHASE(COLORING)) PetscCall(MeasureColoring(&run, result));
  else TIME_BEST(result->ms[SET_UP], NewSolver(system, run.A, c->resident, c->options, &run.ksp), SetUp(run.ksp));
  if (phases & PHASE(REFACTOR)) TIME_BEST(result->ms[REFACTOR], TouchAndUpload(&run), SetUp(run.ksp));
  if (phases & PHASE(APPLY)) PetscCall(MeasureApplication(&run, phases, result));
  if (phases & PHASE(SOLVE)) PetscCall(MeasureSolve(&run, result));
  PetscCall(KSPDestroy(&run.ksp));
  PetscCall(VecDestroy(&run.b));
  PetscCall(VecDestroy(&run.x));
  PetscCall(VecDestroy(&run.host));
  PetscCall(MatDestroy(&run.A));
  PetscFunctionReturn(0);
}
