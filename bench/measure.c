/* Times one configuration on one system. */
#include "measure.h"

static PetscErrorCode SetUp(KSP ksp)
{
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCSetUpOnBlocks(pc));
  PetscFunctionReturn(0);
}

/* One configuration's objects. */
typedef struct {
  System *system;
  const Configuration *configuration;
  Mat A;
  Vec b, x, host;
  KSP ksp;
} Run;

/* Multiplies the values in place, as an application that writes to its matrix's arrays does. `writing` is how long that took. */
static PetscErrorCode ChangeValues(Mat A, double factor, double *writing)
{
  Mat blocks[2] = {A};
  PetscMPIInt ranks;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (ranks > 1) PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  *writing = 0;
  for (int i = 0; i < 2 && blocks[i]; i++) {
    PetscScalar *values;
    MatInfo info;

    PetscCall(MatGetInfo(blocks[i], MAT_LOCAL, &info));
    PetscCall(MatSeqAIJGetArray(blocks[i], &values));
    *writing -= Now();
    for (PetscInt k = 0, count = factor == 1 ? 0 : (PetscInt)info.nz_used; k < count; k++) values[k] *= factor;
    *writing += Now();
    PetscCall(MatSeqAIJRestoreArray(blocks[i], &values));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(0);
}

/* All but the writing counts, wherever a matrix type does its work. */
static PetscErrorCode ChangeAndMultiply(const Run *run, double factor, double *ms)
{
  const double start = Now();
  double writing;

  PetscFunctionBeginUser;
  PetscCall(ChangeValues(run->A, factor, &writing));
  PetscCall(MatMult(run->A, run->b, run->x));
  *ms = Now() - start - writing;
  PetscFunctionReturn(0);
}

/* The values are doubled and halved in turn, so that they end as they began. */
static PetscErrorCode MeasureNewValues(const Run *run, Result *result)
{
  double ms;

  PetscFunctionBeginUser;
  for (int change = 0; change < 4; change++) {
    PetscCall(ChangeAndMultiply(run, change % 2 ? 0.5 : 2, &ms));
    result->ms[NEW_VALUES] = change ? fmin(result->ms[NEW_VALUES], ms) : ms;
    PetscCall(VecScale(run->x, change % 2 ? 1 : 0.5));
    PetscCall(ExpectClose("The product with new values", run->x, run->system->product, 1e-13));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureProducts(const Run *run, unsigned phases, Result *result)
{
  PetscFunctionBeginUser;
  PetscCall(MatMult(run->A, run->b, run->x));
  if (phases & PHASE(MULT)) TIME_REPEATED(result->ms[MULT], MatMult(run->A, run->b, run->x));
  PetscCall(ExpectClose("The product", run->x, run->system->product, 1e-13));
  if (phases & PHASE(NEW_VALUES)) PetscCall(MeasureNewValues(run, result));
  PetscFunctionReturn(0);
}

/* This comes last, so that a stored transpose is not counted as memory. */
static PetscErrorCode MeasureTranspose(const Run *run, Result *result)
{
  PetscFunctionBeginUser;
  TIME_REPEATED(result->ms[MULT_TRANSPOSE], MatMultTranspose(run->A, run->b, run->x));
  PetscCall(MatMultTranspose(run->system->A, run->system->b, run->host));
  PetscCall(ExpectClose("The transposed product", run->x, run->host, 1e-13));
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureSetUp(Run *run, unsigned phases, Result *result)
{
  const Configuration *c = run->configuration;
  double *ms = result->ms, unused;

  PetscFunctionBeginUser;
  for (int tries = 0; tries < TRIES && tries * ms[SET_UP] < ENOUGH_MS; tries++) {
    PetscCall(NewSolver(run->system, run->A, c->resident, c->options, &run->ksp));
    const double start = Now();
    PetscCall(SetUp(run->ksp));
    const double time = Now() - start;
    PetscCall(ExpectSetUp(run->ksp));
    if (tries == 0) ms[FIRST_SET_UP] = ms[SET_UP] = time;
    ms[SET_UP] = fmin(ms[SET_UP], time);
  }
  if (phases & PHASE(REFACTOR)) TIME_BEST(ms[REFACTOR], ChangeAndMultiply(run, 1, &unused), SetUp(run->ksp));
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
  for (rest = view; (rest = strstr(rest, "device memory: "));) {
    result->memory_ratio +=
        strtod(rest + strlen("device memory: "), &rest) / (info.nz_used * (sizeof(PetscScalar) + 4) + 4.0 * (double)rows);
    if (strncmp(rest, " bytes, ", strlen(" bytes, ")) != 0) continue;
    const double ratio = strtod(rest + strlen(" bytes, "), &rest);
    if (strncmp(rest, " times", strlen(" times")) == 0) result->hierarchy_ratio = ratio;
  }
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

static PetscErrorCode SolveFor(const Run *run, PetscInt iterations, double *ms)
{
  PetscReal relative, absolute, divergence;

  PetscFunctionBeginUser;
  PetscCall(KSPGetTolerances(run->ksp, &relative, &absolute, &divergence, NULL));
  PetscCall(KSPSetTolerances(run->ksp, relative, absolute, divergence, iterations));
  *ms = -Now();
  PetscCall(KSPSolve(run->ksp, run->b, run->x));
  *ms += Now();
  PetscFunctionReturn(0);
}

/* The first solve is short, and makes the method's vectors. Each further one is given the iterations that should just
   pass the limit, so no check of the clock is in any solve's time. */
static PetscErrorCode SolveWithin(const Run *run, double limit_ms, Result *result)
{
  PetscInt most, iterations = 1;
  KSPConvergedReason reason;
  double *ms = &result->ms[SOLVE];

  PetscFunctionBeginUser;
  PetscCall(KSPGetTolerances(run->ksp, NULL, NULL, NULL, &most));
  PetscCall(SolveFor(run, iterations, ms));
  do {
    iterations = (PetscInt)fmin((double)most, iterations == 1 && isfinite(limit_ms) ? 8 : 1.3 * (double)iterations * limit_ms / *ms + 1);
    PetscCall(SolveFor(run, iterations, ms));
    PetscCall(KSPGetConvergedReason(run->ksp, &reason));
    result->stopped = (PetscBool)(reason == KSP_DIVERGED_ITS && iterations < most);
  } while (result->stopped && *ms <= limit_ms);
  for (int tries = 1; reason > 0 && tries < TRIES && tries * *ms < ENOUGH_MS; tries++) {
    double again;

    PetscCall(SolveFor(run, iterations, &again));
    *ms = fmin(*ms, again);
  }
  if (reason < 0 && !result->stopped) *ms = INFINITY;
  PetscFunctionReturn(0);
}

static PetscErrorCode MeasureResidual(const Run *run, Result *result)
{
  PetscReal b_norm;
  Vec r;

  PetscFunctionBeginUser;
  PetscCall(KSPGetIterationNumber(run->ksp, &result->iterations));
  PetscCall(VecCopy(run->x, run->host));
  PetscCall(VecDuplicate(run->host, &r));
  PetscCall(MatResidual(run->system->A, run->system->b, run->host, r));
  PetscCall(VecNorm(r, NORM_2, &result->residual));
  PetscCall(VecNorm(run->system->b, NORM_2, &b_norm));
  PetscCall(VecDestroy(&r));
  result->residual /= b_norm;
  PetscFunctionReturn(0);
}

/* A short solve over its iterations, so it includes what a solve costs once. It replaces the solver's limit on them. */
static PetscErrorCode MeasureIteration(const Run *run, Result *result)
{
  double ms;

  PetscFunctionBeginUser;
  for (int tries = 0; tries < 2; tries++) PetscCall(SolveFor(run, REPEATS, &ms));
  PetscCall(MeasureResidual(run, result));
  result->ms[ITERATION] = ms / (double)result->iterations;
  PetscFunctionReturn(0);
}

static PetscErrorCode Color(MatColoring coloring, ISColoring *colors)
{
  PetscFunctionBeginUser;
  PetscCall(ISColoringDestroy(colors));
  PetscCall(MatColoringApply(coloring, colors));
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

static PetscErrorCode MeasurePhases(Run *run, unsigned phases, double limit_ms, Result *result)
{
  const Configuration *c = run->configuration;
  System *system = run->system;

  PetscFunctionBeginUser;
  PetscCall(SystemConvert(system, c->mat_type, &run->A));
  PetscCall(MatCreateVecs(c->host_vectors ? system->A : run->A, &run->x, &run->b));
  PetscCall(VecDuplicate(system->b, &run->host));
  PetscCall(VecCopy(system->b, run->b));
  PetscCall(MeasureProducts(run, phases, result));
  PetscCall(phases & PHASE(COLORING) ? MeasureColoring(run, result) : MeasureSetUp(run, phases, result));
  if (phases & PHASE(APPLY)) PetscCall(MeasureApplication(run, phases, result));
  if (phases & PHASE(SOLVE)) {
    PetscCall(SolveWithin(run, limit_ms, result));
    PetscCall(MeasureResidual(run, result));
    result->ms[TOTAL] = result->ms[SET_UP] + result->ms[SOLVE];
    result->ms[REFACTOR_TOTAL] = result->ms[REFACTOR] + result->ms[SOLVE];
  } else if (phases & PHASE(ITERATION)) {
    PetscCall(MeasureIteration(run, result));
  }
  if (phases & PHASE(MULT_TRANSPOSE)) PetscCall(MeasureTranspose(run, result));
  PetscFunctionReturn(0);
}

PetscErrorCode Measure(System *system, const Configuration *c, unsigned phases, double limit_ms, Result *result)
{
  Run run = {.system = system, .configuration = c};

  PetscFunctionBeginUser;
  if (c->precolored) PetscCall(SystemColored(system, &run.system));
  const PetscErrorCode error = c->direct ? c->direct(run.system, result) : MeasurePhases(&run, phases, limit_ms, result);
  if (error) PetscCall(SystemRelease(system));
  PetscCall(KSPDestroy(&run.ksp));
  PetscCall(VecDestroy(&run.b));
  PetscCall(VecDestroy(&run.x));
  PetscCall(VecDestroy(&run.host));
  PetscFunctionReturn(error);
}
