/* What the command line asks of gpuaij-solve. */
#include "request.h"
#include "command_line.h"
#include "files.h"
#include <strings.h>

#define SYNOPSIS "gpuaij-solve MATRIX [RHS] [PETSc options]"
#define DASH_HINT "a name with a leading dash is written like ./-b.mtx"

const char usage[] = "Usage: " SYNOPSIS "\n"
                     "\n"
                     "Solves Ax = b, from Matrix Market or PETSc binary files. Without RHS, b is the vector that follows\n"
                     "the matrix in a binary file, or else is made from a known solution.\n"
                     "\n"
                     "  -compare        race the sensible solvers, and print a ranked table\n"
                     "  -solution FILE  write x: PETSc binary if FILE ends in .bin or .petsc, else Matrix Market\n"
                     "  -rhs_column J   the column of RHS to take, from 1, if it has several\n"
                     "  -ksp_rtol R     the largest true residual |b - Ax| / |b| to accept (1e-8)\n"
                     "  -ksp_type, -pc_type, -mat_type, ...  replace the choices made from the matrix's facts\n"
                     "\n"
                     "Exit status: 0 if the residual meets the tolerance, 1 if not, 2 for bad input or another error.\n"
                     "With MATRIX, -help also lists the solver's options.\n\n";

void RespellHelp(int argc, char **argv)
{
  static char help[] = "-help";

  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], "-h") == 0 || strcmp(argv[i], "--help") == 0) argv[i] = help;
}

/* PETSc skips a word that is neither an option nor its value, and a right-hand side must not be lost that way. */
static PetscErrorCode ReadPaths(int argc, char **argv, Request *request)
{
  PetscBool is_option, after_option = PETSC_FALSE;

  PetscFunctionBegin;
  for (int i = 1; i < argc; i++, after_option = is_option) {
    PetscCall(PetscOptionsValidKey(argv[i], &is_option));
    if (is_option || after_option) continue;
    PetscCheck(i == 1 || (i == 2 && request->matrix), PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "\"%s\" is out of place. Usage: " SYNOPSIS,
               argv[i]);
    *(i == 1 ? &request->matrix : &request->rhs) = argv[i];
  }
  PetscFunctionReturn(0);
}

static PetscBool TakesFile(const char option[])
{
  return (PetscBool)(*option == '-' && (strcasecmp(option, "-solution") == 0 || strstr(option, "_file")));
}

/* Nor must it be lost by passing for an option, as in "-b.mtx" and "--rhs=b.mtx", or for the value of one, as in "-rhs b.mtx". */
static PetscErrorCode RefuseStrayFiles(char **argv)
{
  PetscFunctionBegin;
  for (int i = 2; argv[i]; i++) {
    const char *equals = strchr(argv[i], '='), *word = equals && !HoldsMatrixOrVector(argv[i]) ? equals + 1 : argv[i];

    PetscCheck(TakesFile(argv[i - 1]) || !HoldsMatrixOrVector(word), PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
               "The file %s is among the options, and would not be read. The files come first, and " DASH_HINT ". Usage: " SYNOPSIS, word);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode RequestRead(int argc, char **argv, Request *r)
{
  PetscBool help, has_solution, has_column, has_block_size;
  PetscMPIInt rank;

  PetscFunctionBegin;
  *r = (Request){.rtol = 1e-8};
  PetscCall(CommandLineRead(argc, argv));
  PetscCall(ReadPaths(argc, argv, r));
  PetscCall(PetscOptionsHasHelp(NULL, &help));
  PetscCheck(r->matrix || help, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "The matrix's file comes first, and " DASH_HINT ". Usage: " SYNOPSIS "; -help says more");
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (r->matrix && !r->rhs) PetscCall(ShareError(PETSC_COMM_WORLD, rank == 0 ? RefuseStrayFiles(argv) : 0));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-compare", &r->compare, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-solution", r->solution, sizeof r->solution, &has_solution));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-rhs_column", &r->column, &has_column));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-mat_block_size", &r->block_size, &has_block_size));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ksp_rtol", &r->rtol, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ksp_atol", &r->atol, NULL));
  PetscCheck(!has_solution || *r->solution, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-solution needs the name of a file, and " DASH_HINT);
  PetscCheck(!has_column || r->column > 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-rhs_column counts from 1");
  PetscCheck(!has_column || r->rhs, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-rhs_column needs a file of right-hand sides");
  PetscCheck(!has_block_size || r->block_size > 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, "-mat_block_size must be positive");
  PetscCheck(r->rtol >= 0 && r->rtol < 1 && r->atol >= 0, PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT,
             "-ksp_rtol must be from 0 to less than 1, and -ksp_atol cannot be negative");
  PetscFunctionReturn(0);
}

static PetscBool IsReadAtExit(const char name[])
{
  static const char *const prefixes[] = {"log_", "options_", "malloc_", "memory_", "objects_", "citations", "get_total_flops", "mpidump"};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(prefixes); i++)
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscErrorCode WarnOfUnusedOptions(void)
{
  char **names, **values;
  PetscInt count;

  PetscFunctionBegin;
  PetscCall(PetscOptionsLeftGet(NULL, &count, &names, &values));
  for (PetscInt i = 0; i < count; i++) {
    char option[PETSC_MAX_PATH_LEN];
    PetscBool typed;

    PetscCall(PetscSNPrintf(option, sizeof option, "-%s", names[i]));
    PetscCall(PetscOptionsHasName(CommandLine(), NULL, option, &typed));
    if (typed && !IsReadAtExit(names[i]))
      PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "gpuaij-solve: the option %s was not used\n", option));
  }
  PetscCall(PetscOptionsLeftRestore(NULL, &count, &names, &values));
  PetscFunctionReturn(0);
}
