static const char help[] =
    "Times gpuaij beside its peers, checks every answer on the host, and prints Markdown tables.\n"
    "  -suite A,B     what to compare (default: ilu); an unknown name lists them\n"
    "  -problems A,B  instead of the suite's own: NAME[:EDGE[:BLOCK SIZE]][@ROWS], or a file's path with a slash in it\n"
    "  -rows M,N      run each problem with about this many rows\n"
    "  -file PATH     instead of any problem: a PETSc binary file, or a Matrix Market file named *.mtx\n"
    "  -mesh PATH     Gmsh's file for the problems mesh and mesh_rcm\n"
    "  -poisson_ratio X  of the problems beam and rubber\n"
    "  -seed N        of the coefficients and the right-hand side\n"
    "  -only TEXT     only the configurations whose label holds this\n"
    "  -options TEXT  PETSc options, in quotes, that are added to each configuration's\n"
    "  -max_it N      of a solve\n"
    "  -check 0       compare the applications with each other, and not with the CPU's\n\n";

#include "errors.h"
#include "table.h"

enum { OURS, PEERS, OTHERS, GROUPS };
enum { MOST_KEPT = 64 };

/* Systems that a later suite may ask for again. */
static struct {
  char *name;
  System system;
} kept[MOST_KEPT];

static PetscBool keeping, failed;

typedef struct {
  int count[PHASES], problems;
  double log_sum[PHASES], worst[PHASES];
} Tally;

/* Lets the run go on after an error, and gives its message. Only a file may be unfit for a solver, and no answer may be wrong. */
static const char *Survive(PetscErrorCode error, PetscBool is_file)
{
  if (!error) return "";
  MeetAfterError();
  if (!is_file || error == PETSC_ERR_PLIB) failed = PETSC_TRUE;
  return ErrorMessage();
}

static void Count(const double ours[], const double peers[], double ratios[], Tally *tally)
{
  for (int phase = 0; phase < PHASES; phase++) {
    ratios[phase] = isfinite(ours[phase]) && isfinite(peers[phase]) ? peers[phase] / ours[phase] : 0;
    if (ratios[phase] == 0) continue;
    tally->log_sum[phase] += log(ratios[phase]);
    tally->worst[phase] = tally->count[phase]++ ? fmin(tally->worst[phase], ratios[phase]) : ratios[phase];
  }
  tally->problems++;
}

/* Without a tally it prints nothing. A peer is cut off once its solve alone has taken longer than another peer's set-up and solve. */
static PetscErrorCode Race(const Suite *suite, const char name[], PetscBool is_file, System *system, Tally *tally)
{
  const Configuration *const groups[GROUPS] = {suite->ours, suite->peers, suite->others};
  double best[GROUPS][PHASES], ratios[PHASES];
  PetscBool ran[GROUPS] = {PETSC_FALSE};
  char only[64] = "";
  PetscInt rows;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
  PetscCall(MatGetSize(system->A, &rows, NULL));
  for (int group = 0; group < GROUPS; group++) {
    for (int phase = 0; phase < PHASES; phase++) best[group][phase] = INFINITY;
    for (const Configuration *c = groups[group]; c->label; c++) {
      Result result = {0};

      if (!strstr(c->label, only)) continue;
      const double limit_ms = group == PEERS && tally ? best[PEERS][TOTAL] : INFINITY;
      const char *note = Survive(Measure(system, c, suite->phases, limit_ms, &result), is_file);
      if (tally) PetscCall(PrintResult(suite, name, rows, c->label, &result, note));
      for (int phase = 0; phase < PHASES; phase++)
        if (result.ms[phase] > 0) best[group][phase] = fmin(best[group][phase], result.ms[phase]);
      ran[group] = PETSC_TRUE;
    }
  }
  PetscCall(SystemRelease(system));
  if (!tally || !ran[OURS] || !ran[PEERS]) PetscFunctionReturn(0);
  if (suite->phases & PHASE(TOTAL)) best[PEERS][SET_UP] = INFINITY; /* Jacobi has next to none, so only totals are compared */
  Count(best[OURS], best[PEERS], ratios, tally);
  PetscCall(PrintRatios(suite, name, rows, "speed-up", ratios));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunProblem(const Suite *suite, const char name[], PetscBool is_file, Tally *tally)
{
  System made = {0};
  int i = 0;

  PetscFunctionBeginUser;
  while (i < MOST_KEPT && kept[i].name && strcmp(kept[i].name, name) != 0) i++;
  if (i < MOST_KEPT && kept[i].name) {
    PetscCall(Race(suite, name, is_file, &kept[i].system, tally));
    PetscFunctionReturn(0);
  }
  const char *note = Survive(SystemMake(name, is_file, &made), is_file);
  if (*note) PetscCall(PrintResult(suite, name, 0, "", &(Result){0}, note));
  else PetscCall(Race(suite, name, is_file, &made, tally));
  if (!*note && keeping && i < MOST_KEPT) {
    PetscCall(PetscStrallocpy(name, &kept[i].name));
    kept[i].system = made;
  } else {
    PetscCall(SystemDestroy(&made));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode RunSizes(const Suite *suite, const char name[], Tally *tally)
{
  char sizes[256] = "", sized[256], *rest;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-rows", sizes, sizeof sizes, NULL));
  if (!*sizes || strpbrk(name, "/@")) {
    PetscCall(RunProblem(suite, name, (PetscBool)(strchr(name, '/') != NULL), tally));
    PetscFunctionReturn(0);
  }
  for (char *size = strtok_r(sizes, ",", &rest); size; size = strtok_r(NULL, ",", &rest)) {
    PetscCall(PetscSNPrintf(sized, sizeof sized, "%s@%s", name, size));
    PetscCall(RunProblem(suite, sized, PETSC_FALSE, tally));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode RunSuite(const Suite *suite)
{
  char list[4 * PETSC_MAX_PATH_LEN], *rest;
  Tally tally = {0};
  double means[PHASES];
  PetscBool is_file;

  PetscFunctionBeginUser;
  PetscCall(PetscStrncpy(list, suite->problems, sizeof list));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problems", list, sizeof list, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", list, sizeof list, &is_file));

  /* Small problems first, so that loading the libraries and their kernels is in nobody's time. */
  PetscCall(RunProblem(suite, "diffusion7:24", PETSC_FALSE, NULL));
  PetscCall(RunProblem(suite, "block27:8", PETSC_FALSE, NULL));
  PetscCall(PrintHeader(suite));
  if (is_file) PetscCall(RunProblem(suite, list, PETSC_TRUE, &tally));
  else
    for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) PetscCall(RunSizes(suite, name, &tally));
  if (tally.problems < 2) PetscFunctionReturn(0);
  for (int phase = 0; phase < PHASES; phase++) means[phase] = tally.count[phase] ? exp(tally.log_sum[phase] / tally.count[phase]) : 0;
  PetscCall(PrintRatios(suite, "all", 0, "geometric mean", means));
  PetscCall(PrintRatios(suite, "all", 0, "worst", tally.worst));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunSuites(void)
{
  char list[256] = "ilu", known[256] = "", *rest;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-suite", list, sizeof list, NULL));
  for (const Suite *suite = suites; suite->name; suite++)
    PetscCall(PetscSNPrintf(known + strlen(known), sizeof known - strlen(known), " %s", suite->name));
  for (char *name = strtok_r(list, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
    const Suite *suite = suites;

    while (suite->name && strcmp(suite->name, name) != 0) suite++;
    PetscCheck(suite->name, PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "Unknown suite %s; the suites are:%s", name, known);
    keeping = (PetscBool)(*rest != 0);
    PetscCall(RunSuite(suite));
  }
  for (int i = 0; i < MOST_KEPT; i++) {
    PetscCall(SystemDestroy(&kept[i].system));
    PetscCall(PetscFree(kept[i].name));
  }
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(ErrorsCapture());
  const char *message = Survive(RunSuites(), PETSC_FALSE);
  if (*message) PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "%s\n", message));
  PetscCall(PetscPopErrorHandler());
  PetscCall(PetscFinalize());
  return failed;
}
