/* A linear system on the host, solvers for it, and the answers that those are checked against. */
#include "system.h"
#include "matrix_market.h"
#include "problems.h"
#include "timing.h"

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

static PetscErrorCode Complete(System *system)
{
  PetscFunctionBeginUser;
  if (system->symmetric) PetscCall(MatSetOption(system->A, MAT_SPD, PETSC_TRUE));
  PetscCall(MatCreateVecs(system->A, NULL, &system->product));
  PetscCall(MatMult(system->A, system->b, system->product));
  PetscFunctionReturn(0);
}

/* A file is solved by BiCGStab, which asks nothing of its matrix. */
PetscErrorCode SystemMake(const char name[], PetscBool is_file, System *system)
{
  PetscInt seed = 1;
  Problem problem;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seed", &seed, NULL));
  if (is_file) {
    PetscCall(Load(name, &system->A));
  } else {
    PetscCall(ProblemParse(name, &problem));
    problem.seed = (int)seed;
    system->symmetric = (PetscBool)(problem.wind == 0);
    PetscCall(ProblemMatrix(&problem, &system->A));
  }
  PetscCall(ProblemRightHandSide(system->A, (int)seed, &system->b));
  PetscCall(Complete(system));
  PetscFunctionReturn(0);
}

PetscErrorCode SystemColored(System *system, System **colored)
{
  PetscFunctionBeginUser;
  if (!system->colored) {
    System made = {.symmetric = system->symmetric};

    PetscCall(ReorderByColor(system->A, system->b, &made.A, &made.b));
    PetscCall(Complete(&made));
    PetscCall(PetscNew(&system->colored));
    *system->colored = made;
  }
  *colored = system->colored;
  PetscFunctionReturn(0);
}

PetscErrorCode SystemConvert(System *system, MatType type, Mat *A)
{
  MatNullSpace modes;

  PetscFunctionBeginUser;
  if (system->converted && strcmp(type, system->converted_type) != 0) PetscCall(MatDestroy(&system->converted));
  if (!system->converted) PetscCall(MatConvert(system->A, type, MAT_INITIAL_MATRIX, &system->converted));
  PetscCall(MatGetNearNullSpace(system->A, &modes));
  PetscCall(MatSetNearNullSpace(system->converted, modes));
  system->converted_type = type;
  *A = system->converted;
  PetscFunctionReturn(0);
}

PetscErrorCode SystemRelease(System *system)
{
  PetscFunctionBeginUser;
  for (System *s = system; s; s = s->colored) PetscCall(MatDestroy(&s->converted));
  PetscFunctionReturn(0);
}

PetscErrorCode SystemDestroy(System *system)
{
  PetscFunctionBeginUser;
  for (System *all[] = {system, system->colored, NULL}, **each = all, *s; (s = *each); each++) {
    PetscCall(MatDestroy(&s->converted));
    for (int i = 0; i < MOST_ANSWERS; i++) PetscCall(VecDestroy(&s->answers[i].x));
    PetscCall(VecDestroy(&s->product));
    PetscCall(VecDestroy(&s->b));
    PetscCall(MatDestroy(&s->A));
  }
  PetscCall(PetscFree(system->colored));
  PetscFunctionReturn(0);
}

/* The word after -options. PETSc's parser takes a value that begins with a dash for an option, so this reads the arguments. */
static PetscErrorCode InsertUsersOptions(void)
{
  char **words;
  int count;

  PetscFunctionBeginUser;
  PetscCall(PetscGetArgs(&count, &words));
  for (int i = 1; i + 1 < count; i++)
    if (strcmp(words[i], "-options") == 0) PetscCall(PetscOptionsInsertString(NULL, words[i + 1]));
  PetscFunctionReturn(0);
}

PetscErrorCode UseOptions(PetscObject object, const char options[])
{
  uint64_t hash = 0;
  char prefix[32];
  PetscClassId class;

  PetscFunctionBeginUser;
  for (const char *c = options; *c; c++) hash = hash * 131 + (uint64_t)*c;
  PetscCall(PetscSNPrintf(prefix, sizeof prefix, "bench%llx_", (unsigned long long)hash));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(InsertUsersOptions());
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(PetscObjectGetClassId(object, &class));
  if (class == KSP_CLASSID) PetscCall(KSPSetOptionsPrefix((KSP)object, prefix));
  else PetscCall(PetscObjectSetOptionsPrefix(object, prefix));
  PetscFunctionReturn(0);
}

PetscErrorCode NewSolver(const System *system, Mat A, PetscBool resident, const char options[], KSP *ksp)
{
  PetscInt most_iterations = 5000;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-max_it", &most_iterations, NULL));
  PetscCall(KSPDestroy(ksp));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, ksp));
  PetscCall(UseOptions((PetscObject)*ksp, options));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetType(*ksp, system->symmetric ? (resident ? "gpucg" : KSPCG) : (resident ? "gpubcgs" : KSPBCGS)));
  if (!resident) PetscCall(KSPSetNormType(*ksp, KSP_NORM_UNPRECONDITIONED)); /* ours keep their default, with all that it checks */
  PetscCall(KSPSetTolerances(*ksp, 1e-8, 0, 1e30, most_iterations));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscFunctionReturn(0);
}

PetscErrorCode ExpectSetUp(KSP ksp)
{
  PCFailedReason reason;
  int failed;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCGetFailedReason(pc, &reason));
  failed = reason;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD));
  PetscCheck(!failed, PETSC_COMM_WORLD, PETSC_ERR_MAT_LU_ZRPVT, "The set-up ended in %s", PCFailedReasons[failed]);
  PetscFunctionReturn(0);
}

static PetscErrorCode ApplyOnCPU(const System *system, const char options[], Vec x)
{
  KSP ksp = NULL;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(NewSolver(system, system->A, PETSC_FALSE, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCApply(pc, system->b, x));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(0);
}

PetscErrorCode ExpectApplication(System *system, const char options[], Vec x, double tolerance)
{
  PetscBool on_cpu = PETSC_TRUE;
  int i = 0;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-check", &on_cpu, NULL));
  while (i < MOST_ANSWERS - 1 && system->answers[i].options && strcmp(system->answers[i].options, options) != 0) i++;
  if (!system->answers[i].x) PetscCall(VecDuplicate(system->b, &system->answers[i].x));
  if (!system->answers[i].options || strcmp(system->answers[i].options, options) != 0)
    PetscCall(on_cpu ? ApplyOnCPU(system, options, system->answers[i].x) : VecCopy(x, system->answers[i].x));
  system->answers[i].options = options;
  PetscCall(ExpectClose("The application", x, system->answers[i].x, tolerance));
  PetscFunctionReturn(0);
}

PetscErrorCode ExpectValidColors(Mat A, const int colors[], const ISColoringValue short_colors[])
{
  const PetscInt *rowptr, *colidx;
  PetscInt rows, clashes = 0;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &rowptr, &colidx, &done));
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt k = rowptr[row]; k < rowptr[row + 1]; k++)
      clashes += colidx[k] != row && (colors ? colors[colidx[k]] == colors[row] : short_colors[colidx[k]] == short_colors[row]);
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &rowptr, &colidx, &done));
  PetscCheck(clashes == 0, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%" PetscInt_FMT " entries join rows of one colour", clashes);
  PetscFunctionReturn(0);
}
