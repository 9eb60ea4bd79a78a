static const char help[] = "Times gpuaij beside its peers, checks every answer on the host, and prints Markdown tables.\n"
                           "  -suite A,B     what to compare (default: ilu); an unknown name lists them\n"
                           "  -problems A,B  instead of the suite's own: NAME[:EDGE[:BLOCK SIZE]]\n"
                           "  -file PATH     instead of any problem: a PETSc binary file, or a Matrix Market file named *.mtx\n"
                           "  -seed N        of the coefficients and the right-hand side\n"
                           "  -only TEXT     only the configurations whose label holds this\n"
                           "  -max_it N      of a solve\n"
                           "  -check 0       do not repeat each application on the CPU\n\n";

#include "matrix_market.h"
#include "problems.h"
#include "suites.h"

static const char *const phase_names[PHASES] = {"MatMult",    "new values", "set-up",         "refactor", "apply",
                                                "apply to 8", "solve",      "set-up + solve", "colour"};

enum { GROUPS = 3 };

typedef struct {
  char only[64];
  PetscInt seed;
  int problems;
  double log_sum[PHASES], worst[PHASES];
} Tally;

static PetscErrorCode Load(const char path[], Mat *A)
{
  const char *suffix = strrchr(path, '.');
  PetscViewer viewer;

  PetscFunctionBeginUser;
  if (suffix && strcasecmp(suffix, ".mtx") == 0) {
    PetscCall(MatrixMarketRead(PETSC_COMM_WORLD, path, A));
    PetscFunctionReturn(0);
  }
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatLoad(*A, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(0);
}

/* A file is solved by BiCGStab, which asks nothing of its matrix. */
static PetscErrorCode MakeSystem(const char name[], PetscBool is_file, int seed, System *system)
{
  Problem problem;

  PetscFunctionBeginUser;
  *system = (System){0};
  if (is_file) {
    PetscCall(Load(name, &system->A));
  } else {
    PetscCall(ProblemParse(name, &problem));
    problem.seed = seed;
    system->symmetric = (PetscBool)(problem.wind == 0);
    PetscCall(ProblemMatrix(&problem, &system->A));
    if (system->symmetric) PetscCall(MatSetOption(system->A, MAT_SPD, PETSC_TRUE));
  }
  PetscCall(ProblemRightHandSide(system->A, seed, &system->b));
  PetscFunctionReturn(0);
}

static PetscErrorCode PrintHeader(const Suite *suite)
{
  PetscFunctionBeginUser;
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n### %s (ms)\n\n| problem | |", suite->title));
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %s |", phase_names[phase]));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, " |\n|---|---|---|"));
  for (int phase = 0; phase < PHASES; phase++)
    if (suite->phases & PHASE(phase)) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "---|"));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscFunctionReturn(0);
}

static PetscErrorCode PrintRow(const Suite *suite, const char problem[], const char label[], const double values[], const char unit[],
                               const Result *result)
{
  char row[1024];
  int length = snprintf(row, 400, "| %.200s | %.100s |", problem, label);

  PetscFunctionBeginUser;
  for (int phase = 0; phase < PHASES; phase++) {
    const int decimals = values[phase] >= 100 ? 0 : values[phase] >= 10 ? 1 : values[phase] >= 1 ? 2 : 3;

    if (!(suite->phases & PHASE(phase))) continue;
    if (isfinite(values[phase])) length += snprintf(row + length, 40, " %.*f%s |", decimals, values[phase], unit);
    else length += snprintf(row + length, 40, " failed |");
  }
  if (result && result->iterations)
    length += snprintf(row + length, 80, " %d iterations to %.1e;", (int)result->iterations, (double)result->residual);
  if (result && result->colors) length += snprintf(row + length, 80, " %d colours;", (int)result->colors);
  if (result && result->memory_ratio > 0) length += snprintf(row + length, 80, " memory %.2f CSR;", result->memory_ratio);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%.*s |\n", length - (row[length - 1] == ';'), row));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunProblem(const Suite *suite, const char name[], PetscBool is_file, PetscBool quiet, Tally *tally)
{
  const Configuration *const groups[GROUPS] = {suite->ours, suite->peers, suite->others};
  double best[GROUPS][PHASES], ratios[PHASES];
  PetscBool ran[GROUPS] = {PETSC_FALSE};
  System system, colored = {0};
  int colors;

  PetscFunctionBeginUser;
  PetscCall(MakeSystem(name, is_file, (int)tally->seed, &system));
  colored.symmetric = system.symmetric;
  for (int group = 0; group < GROUPS; group++)
    for (const Configuration *c = groups[group]; c->label; c++) {
      Result result;

      if (!strstr(c->label, tally->only)) continue;
      if (c->precolored && !colored.A) PetscCall(FirstFit(system.A, system.b, &colors, &colored.A, &colored.b));
      if (c->direct) PetscCall(c->direct(&system, &result));
      else PetscCall(Measure(c->precolored ? &colored : &system, c, suite->phases, &result));
      result.ms[TOTAL] = result.ms[SET_UP] + result.ms[SOLVE];
      if (!quiet) PetscCall(PrintRow(suite, name, c->label, result.ms, "", &result));
      for (int phase = 0; phase < PHASES; phase++)
        best[group][phase] = ran[group] ? fmin(best[group][phase], result.ms[phase]) : result.ms[phase];
      ran[group] = PETSC_TRUE;
    }
  if (ran[0] && ran[1] && !quiet) {
    for (int phase = 0; phase < PHASES; phase++) {
      ratios[phase] = best[1][phase] / best[0][phase];
      tally->log_sum[phase] += log(ratios[phase]);
      tally->worst[phase] = tally->problems ? fmin(tally->worst[phase], ratios[phase]) : ratios[phase];
    }
    tally->problems++;
    PetscCall(PrintRow(suite, name, "speed-up", ratios, "x", NULL));
  }
  for (System *all[] = {&system, &colored, NULL}, **s = all; *s; s++) {
    PetscCall(MatDestroy(&(*s)->A));
    PetscCall(VecDestroy(&(*s)->b));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode RunSuite(const Suite *suite)
{
  char list[PETSC_MAX_PATH_LEN], warm_up[128], *rest;
  Tally tally = {.seed = 1};
  double means[PHASES];
  PetscBool is_file;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seed", &tally.seed, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", tally.only, sizeof tally.only, NULL));
  PetscCall(PetscStrncpy(list, suite->problems, sizeof list));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problems", list, sizeof list, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", list, sizeof list, &is_file));

  /* A small problem first, so that loading the libraries is in nobody's time. */
  PetscCall(PetscSNPrintf(warm_up, sizeof warm_up, "%.*s:12", (int)strcspn(suite->problems, ":,"), suite->problems));
  PetscCall(RunProblem(suite, warm_up, PETSC_FALSE, PETSC_TRUE, &tally));
  PetscCall(PrintHeader(suite));
  for (char *name = strtok_r(list, is_file ? "" : ",", &rest); name; name = strtok_r(NULL, ",", &rest))
    PetscCall(RunProblem(suite, name, is_file, PETSC_FALSE, &tally));
  if (tally.problems < 2) PetscFunctionReturn(0);
  for (int phase = 0; phase < PHASES; phase++) means[phase] = exp(tally.log_sum[phase] / tally.problems);
  PetscCall(PrintRow(suite, "all", "geometric mean", means, "x", NULL));
  PetscCall(PrintRow(suite, "all", "worst", tally.worst, "x", NULL));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  char list[256] = "ilu", known[256] = "", *rest;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-suite", list, sizeof list, NULL));
  for (const Suite *suite = suites; suite->name; suite++)
    PetscCall(PetscSNPrintf(known + strlen(known), sizeof known - strlen(known), " %s", suite->name));
  for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
    const Suite *suite = suites;

    while (suite->name && strcmp(suite->name, name) != 0) suite++;
    PetscCheck(suite->name, PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "Unknown suite %s; the suites are:%s", name, known);
    PetscCall(RunSuite(suite));
  }
  PetscCall(PetscFinalize());
  return 0;
}
