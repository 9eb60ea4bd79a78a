/* The solvers that suit a matrix, as PETSc options. */
#include "solvers.h"
#include "command_line.h"
#include <petscksp.h>

/* The fill of a direct solver grows faster than the matrix. Up to these numbers of rows it takes seconds, or for a last resort
   minutes, even on a 3D mesh. */
enum { DENSE_ROWS = 5000, SMALL = 20000, HOST_DIRECT_ROWS = 100000, DEVICE_DIRECT_ROWS = 2000000 };

#define GMRES "gpugmres -ksp_gmres_restart 100"
#define FASTEST " -pc_factor_mat_ordering_type levelcolor"

/* Appends options, which all have values, showing the command line's value where there is one. A type that the user chose replaces ours
   together with the options after it. A value that a shell would not take as one plain word is not repeated. */
static PetscErrorCode Append(char options[], const char type_option[], const char ours[])
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";
  char words[OPTIONS_BYTES], theirs[64], *rest;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(words, sizeof words, "%s %s", type_option, ours));
  for (const char *name = strtok_r(words, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    const char *value = strtok_r(NULL, " ", &rest);
    const size_t used = strlen(options);
    PetscBool given;

    PetscCall(PetscOptionsGetString(CommandLine(), NULL, name, theirs, sizeof theirs, &given));
    if (given) value = theirs;
    if (*value && !value[strspn(value, plain)])
      PetscCall(PetscSNPrintf(options + used, OPTIONS_BYTES - used, "%s%s %s", used ? " " : "", name, value));
    if (given && name == words) break;
  }
  PetscFunctionReturn(0);
}

/* Solvers that the user's choices have made the same are listed once. */
static PetscErrorCode Add(Solvers *solvers, const char mat[], const char ksp[], const char pc[])
{
  char *options = solvers->options[solvers->count];

  PetscFunctionBegin;
  PetscCheck(solvers->count < MAX_SOLVERS, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Too many solvers");
  *options = 0;
  PetscCall(Append(options, "-mat_type", mat));
  PetscCall(Append(options, "-ksp_type", ksp));
  PetscCall(Append(options, "-pc_type", pc));
  for (int i = 0; i < solvers->count; i++)
    if (strcmp(solvers->options[i], options) == 0) PetscFunctionReturn(0);
  solvers->count++;
  PetscFunctionReturn(0);
}

static PetscBool Parallel(void)
{
  PetscMPIInt ranks = 1;

  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  return (PetscBool)(ranks > 1);
}

/* LU on the host. PETSc's own does not pivot: the iteration around it makes up for its shifts, or else LAPACK's takes over. */
static PetscErrorCode AddHostDirect(Solvers *solvers, const Facts *facts)
{
  const char *ksp = "gmres -ksp_pc_side right";
  PetscBool chosen;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(CommandLine(), NULL, "-pc_type", &chosen));
  if (chosen || facts->rows > HOST_DIRECT_ROWS) PetscFunctionReturn(0);
  if (PetscDefined(HAVE_MUMPS)) {
    PetscCall(Add(solvers, "aij", ksp, "lu -pc_factor_mat_solver_type mumps -mat_mumps_icntl_14 200 -mat_mumps_icntl_24 1"));
  } else if (PetscDefined(HAVE_SUPERLU_DIST)) {
    PetscCall(Add(solvers, "aij", ksp, "lu -pc_factor_mat_solver_type superlu_dist"));
  } else {
    PetscCall(Add(solvers, "aij", ksp,
                  Parallel() ? "redundant -redundant_pc_factor_shift_type nonzero -redundant_pc_factor_shift_amount 1e-8"
                             : "lu -pc_factor_shift_type nonzero -pc_factor_shift_amount 1e-8"));
    if (facts->zero_diagonals && facts->rows <= DENSE_ROWS) PetscCall(Add(solvers, "dense", ksp, Parallel() ? "redundant" : "lu"));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode AddCholesky(Solvers *solvers, const Facts *facts)
{
  PetscFunctionBegin;
  if (facts->rows <= DEVICE_DIRECT_ROWS) PetscCall(Add(solvers, "gpuaij", "gpucg", "gpucholesky"));
  PetscFunctionReturn(0);
}

/* CG also solves a negative definite system, and gains with every iteration. Under strong convection multigrid may not converge at all,
   while it needs a few tens of iterations where it does, so BiCGStab gives way to the next solver sooner. */
static PetscErrorCode AddMultigrid(Solvers *solvers, const Facts *facts)
{
  PetscFunctionBegin;
  if (!HasDiagonalOfOneSign(facts)) PetscFunctionReturn(0);
  if (facts->hermitian) PetscCall(Add(solvers, "gpuaij", "gpucg", "gpuamg -ksp_max_it 1000"));
  else PetscCall(Add(solvers, "gpuaij", "gpubcgs", "gpuamg -ksp_max_it 100"));
  PetscFunctionReturn(0);
}

static PetscErrorCode AddIncompleteLU(Solvers *solvers, const Facts *facts)
{
  PetscFunctionBegin;
  if (facts->zero_diagonals) {
    PetscCall(Add(solvers, "gpuaij", GMRES, "gpuilu -pc_factor_shift_type nonzero"));
  } else {
    PetscCall(Add(solvers, "gpuaij", "gpubcgs", "gpuilu"));
    PetscCall(Add(solvers, "gpuaij", GMRES, "gpuilu -pc_factor_shift_type positive_definite"));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode SolversToTry(const Facts *facts, Solvers *solvers)
{
  PetscFunctionBegin;
  solvers->count = 0;
  if (facts->rows > SMALL) PetscCall(AddMultigrid(solvers, facts));
  if (MayBeDefinite(facts)) {
    if (facts->rows <= SMALL) PetscCall(AddCholesky(solvers, facts));
    PetscCall(Add(solvers, "gpuaij", "gpucg", "gpuicc"));
    PetscCall(AddCholesky(solvers, facts));
  }
  if (facts->zero_diagonals) PetscCall(AddHostDirect(solvers, facts));
  PetscCall(AddIncompleteLU(solvers, facts));
  PetscCall(AddHostDirect(solvers, facts));
  PetscFunctionReturn(0);
}

/* PETSc's own solvers, testing the same residual as ours do. Its factorizations and multigrid need a diagonal. */
static PetscErrorCode AddPeers(Solvers *solvers, const Facts *facts, const char mat[])
{
  const PetscBool definite = MayBeDefinite(facts);
  const char *ksp = definite ? "cg -ksp_norm_type unpreconditioned" : "bcgs -ksp_pc_side right";

  PetscFunctionBegin;
  PetscCall(Add(solvers, mat, ksp, "jacobi"));
  if (facts->zero_diagonals) PetscFunctionReturn(0);
  if (definite) PetscCall(Add(solvers, mat, ksp, Parallel() ? "bjacobi -sub_pc_type icc" : "icc"));
  else PetscCall(Add(solvers, mat, ksp, Parallel() ? "bjacobi" : "ilu"));
  PetscCall(Add(solvers, mat, ksp, "gamg"));
  PetscFunctionReturn(0);
}

PetscErrorCode SolversToCompare(const Facts *facts, PetscBool cusparse, Solvers *solvers)
{
  PetscFunctionBegin;
  solvers->count = 0;
  PetscCall(AddMultigrid(solvers, facts));
  if (MayBeDefinite(facts)) {
    PetscCall(Add(solvers, "gpuaij", "gpucg", "gpuicc" FASTEST " -pc_gpuicc_precision single"));
    PetscCall(Add(solvers, "gpuaij", "gpucg", "gpuicc"));
    PetscCall(Add(solvers, "gpuaij", "gpucg", "jacobi"));
    PetscCall(AddCholesky(solvers, facts));
  } else {
    if (!facts->zero_diagonals) PetscCall(Add(solvers, "gpuaij", "gpubcgs", "gpuilu" FASTEST " -pc_gpuilu_precision single"));
    PetscCall(AddIncompleteLU(solvers, facts));
    PetscCall(Add(solvers, "gpuaij", "gpubcgs", "jacobi"));
  }
  if (cusparse) PetscCall(AddPeers(solvers, facts, "aijcusparse"));
  PetscCall(AddPeers(solvers, facts, "aij"));
  PetscCall(AddHostDirect(solvers, facts));
  PetscFunctionReturn(0);
}

static struct {
  char words[OPTIONS_BYTES];
  struct {
    const char *name;
    PetscBool inherited;
    char *old_value;
  } options[OPTIONS_BYTES / 4];
  int count;
} pushed;

/* Every option in a solver's text has a value. */
PetscErrorCode OptionsPush(const char options[])
{
  char *rest;

  PetscFunctionBegin;
  PetscCall(PetscStrncpy(pushed.words, options, sizeof pushed.words));
  for (const char *name = strtok_r(pushed.words, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
    const char *value = strtok_r(NULL, " ", &rest);
    const char *old_value = NULL;
    PetscBool given;

    PetscCall(PetscOptionsHasName(CommandLine(), NULL, name, &given));
    if (given) continue;
    PetscCall(PetscOptionsFindPair(NULL, NULL, name, &old_value, &pushed.options[pushed.count].inherited));
    PetscCall(PetscStrallocpy(old_value, &pushed.options[pushed.count].old_value));
    pushed.options[pushed.count++].name = name;
    PetscCall(PetscOptionsSetValue(NULL, name, value));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode OptionsPop(void)
{
  PetscFunctionBegin;
  while (pushed.count) {
    const int i = --pushed.count;

    if (pushed.options[i].inherited) PetscCall(PetscOptionsSetValue(NULL, pushed.options[i].name, pushed.options[i].old_value));
    else PetscCall(PetscOptionsClearValue(NULL, pushed.options[i].name));
    PetscCall(PetscFree(pushed.options[i].old_value));
  }
  PetscFunctionReturn(0);
}
