static const char help[] = "Times sparse Cholesky beside cuDSS and cuSOLVER, on one rank, and prints a Markdown table.\n"
                           "  -problems NAME:EDGE,...   model problems, as for gpuaij-bench\n"
                           "  -file PATH                a Matrix Market file instead\n"
                           "  -only NAME,...            of gpucholesky, cuDSS and cuSOLVER\n"
                           "cuDSS gets its threading layer from CUDSS_THREADING_LIB.\n\n";

#include "direct.h"
#include "matrix_market.h"
#include "problems.h"
#include "timing.h"

typedef struct {
  Mat A, F;
  MatFactorInfo info;
} Ours;

static PetscErrorCode Open(Mat A, void **state)
{
  Ours *ours;

  PetscFunctionBeginUser;
  PetscCall(PetscNew(&ours));
  ours->A = A;
  PetscCall(MatFactorInfoInitialize(&ours->info));
  PetscCall(MatSetErrorIfFailure(A, PETSC_TRUE));
  PetscCall(MatGetFactor(A, "gpu", MAT_FACTOR_CHOLESKY, &ours->F));
  *state = ours;
  PetscFunctionReturn(0);
}

static PetscErrorCode Analyse(void *state)
{
  Ours *ours = state;
  return MatCholeskyFactorSymbolic(ours->F, ours->A, NULL, &ours->info);
}

static PetscErrorCode Factor(void *state)
{
  Ours *ours = state;
  return MatCholeskyFactorNumeric(ours->F, ours->A, &ours->info);
}

static PetscErrorCode Solve(void *state, Mat B, Mat X)
{
  return MatMatSolve(((Ours *)state)->F, B, X);
}

static PetscErrorCode Close(void *state, double *entries)
{
  Ours *ours = state;
  MatInfo info;

  PetscFunctionBeginUser;
  PetscCall(MatGetInfo(ours->F, MAT_LOCAL, &info));
  *entries = info.nz_used;
  PetscCall(MatDestroy(&ours->F));
  PetscCall(PetscFree(ours));
  PetscFunctionReturn(0);
}

static const Direct gpucholesky = {"gpucholesky", "gpuaij", Open, Analyse, Factor, Solve, Close};

typedef struct {
  double analyse, first, factor, solve, solve_eight; /* in ms; `first` is an analysis, a factorization and a solve */
  double entries, bytes, error;
} Figures;

/* The largest |b - Ax| / (|A||x| + |b|) of any column, in the infinity norm, on the host. */
static PetscErrorCode BackwardError(Mat A, Mat B, Mat X, double *worst)
{
  PetscReal a_norm, b_norm, x_norm, r_norm;
  PetscInt columns;
  Vec b, x, r;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(B, NULL, &columns));
  PetscCall(MatNorm(A, NORM_INFINITY, &a_norm));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &r));
  for (PetscInt j = 0; j < columns; j++) {
    PetscCall(MatGetColumnVector(B, b, j));
    PetscCall(MatGetColumnVector(X, x, j));
    PetscCall(MatResidual(A, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &r_norm));
    PetscCheck(isfinite(r_norm), PETSC_COMM_SELF, PETSC_ERR_PLIB, "The solution is not finite");
    PetscCall(VecNorm(b, NORM_INFINITY, &b_norm));
    PetscCall(VecNorm(x, NORM_INFINITY, &x_norm));
    PetscCall(VecNorm(r, NORM_INFINITY, &r_norm));
    *worst = fmax(*worst, r_norm / (a_norm * x_norm + b_norm));
  }
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&r));
  PetscFunctionReturn(0);
}

/* A matrix of a solver's type, and one and eight columns, all on the device. */
typedef struct {
  Mat G, B[2], X[2];
} Operands;

static PetscErrorCode OperandsCreate(Mat A, MatType type, Operands *o)
{
  PetscInt rows;
  Vec x, y;

  PetscFunctionBeginUser;
  PetscCall(MatConvert(A, type, MAT_INITIAL_MATRIX, &o->G));
  PetscCall(MatCreateVecs(o->G, &x, &y));
  PetscCall(MatMult(o->G, x, y));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatGetSize(A, &rows, NULL));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, rows, i ? 8 : 1, NULL, &o->B[i]));
    PetscCall(MatSetRandom(o->B[i], NULL));
    if (DeviceBytes() > 0) PetscCall(MatConvert(o->B[i], MATSEQDENSECUDA, MAT_INPLACE_MATRIX, &o->B[i]));
    PetscCall(MatScale(o->B[i], 2));
    PetscCall(MatDuplicate(o->B[i], MAT_COPY_VALUES, &o->X[i]));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode TimeFirstSolve(const Direct *solver, const Operands *o, void **state, Figures *f)
{
  PetscFunctionBeginUser;
  PetscCall(solver->open(o->G, state));
  const double bytes = DeviceBytes(), start = Now();
  PetscCall(solver->analyse(*state));
  const double analysed = Now();
  PetscCall(solver->factor(*state));
  PetscCall(solver->solve(*state, o->B[0], o->X[0]));
  const double end = Now();
  f->analyse = fmin(f->analyse, analysed - start);
  f->first = fmin(f->first, end - start);
  f->bytes = DeviceBytes() - bytes;
  PetscFunctionReturn(0);
}

static PetscErrorCode Time(const Direct *solver, Mat A, Figures *f)
{
  void *state;
  Operands o;

  PetscFunctionBeginUser;
  *f = (Figures){.analyse = INFINITY, .first = INFINITY};
  PetscCall(OperandsCreate(A, solver->mat_type, &o));
  PetscCall(TimeFirstSolve(solver, &o, &state, f));
  for (int tries = 1; tries < (solver->slow ? 1 : TRIES); tries++) {
    PetscCall(solver->close(state, &f->entries));
    PetscCall(TimeFirstSolve(solver, &o, &state, f));
  }
  TIME_BEST(f->factor, (PetscErrorCode)0, solver->factor(state));
  TIME_REPEATED(f->solve, solver->solve(state, o.B[0], o.X[0]));
  if (!solver->slow) TIME_REPEATED(f->solve_eight, solver->solve(state, o.B[1], o.X[1]));
  PetscCall(solver->close(state, &f->entries));
  for (int i = 0; i < 2; i++) {
    if (i == 0 || !solver->slow) PetscCall(BackwardError(A, o.B[i], o.X[i], &f->error));
    PetscCall(MatDestroy(&o.B[i]));
    PetscCall(MatDestroy(&o.X[i]));
  }
  PetscCall(MatDestroy(&o.G));
  PetscFunctionReturn(0);
}

/* Without a name nothing is printed. Destroys the matrix. */
static PetscErrorCode Race(const char name[], Mat A)
{
  char only[256] = "";
  PetscInt rows;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
  PetscCall(MatGetSize(A, &rows, NULL));
  for (const Direct *solver = &gpucholesky; solver->name; solver = solver == &gpucholesky ? peers : solver + 1) {
    Figures f;

    if (only[0] && !strstr(only, solver->name)) continue;
    PetscCall(Time(solver, A, &f));
    if (name)
      PetscCall(PetscPrintf(PETSC_COMM_SELF, "| %s | %" PetscInt_FMT " | %s | %.1f | %.2f | %.3f | %.3f | %.1f | %.1f | %.0f | %.0e |\n",
                            name, rows, solver->name, f.analyse, f.factor, f.solve, f.solve_eight, f.first, f.entries / 1e6, f.bytes / 1e6,
                            f.error));
  }
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(0);
}

static PetscErrorCode RaceModel(const char text[], PetscBool printed)
{
  Problem problem;
  Mat A;

  PetscFunctionBeginUser;
  PetscCall(ProblemParse(text, &problem));
  PetscCall(ProblemMatrix(&problem, &A));
  PetscCall(Race(printed ? text : NULL, A));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  char problems[1024] = "irregular:52,diffusion27:52,block27:36,diffusion7:100", path[PETSC_MAX_PATH_LEN] = "", *rest;
  PetscMPIInt ranks;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCheck(ranks == 1, PETSC_COMM_WORLD, PETSC_ERR_WRONG_MPI_SIZE, "This benchmark runs on one rank");
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problems", problems, sizeof problems, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", path, sizeof path, NULL));
  PetscCall(RaceModel("diffusion27:16", PETSC_FALSE)); /* loads every solver's kernels */
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "| problem | rows | solver | analysis | factorization | solve | 8 solves | first solve | "
                                         "entries, M | memory, MB | backward error |\n|---|---|---|---|---|---|---|---|---|---|---|\n"));
  if (path[0]) {
    Mat A;

    PetscCall(MatrixMarketRead(PETSC_COMM_WORLD, path, &A));
    PetscCall(Race(path, A));
  } else {
    for (char *text = strtok_r(problems, ",", &rest); text; text = strtok_r(NULL, ",", &rest)) PetscCall(RaceModel(text, PETSC_TRUE));
  }
  PetscCall(PetscFinalize());
  return 0;
}
