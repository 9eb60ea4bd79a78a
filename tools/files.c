/* The files of gpuaij-solve: reading whichever format one has, and writing a solution. */
#include "files.h"
#include "matrix_market.h"
#include "petsc_binary.h"
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE_WRITTEN(condition, path)                                                                                                   \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s: %s", path, strerror(errno))

PetscErrorCode AnyFormatParse(const Input *input, Entries *entries)
{
  static const char packed[] = "compressed or an archive; unpack it first", wide[] = "in UTF-16; save it as ASCII or UTF-8";
  static const struct {
    const char *magic, *what;
  } others[] = {{"\x1F\x8B", packed}, {"PK\x03\x04", packed}, {"BZh", packed},
                {"\3757zXZ", packed}, {"\xFF\xFE", wide},     {"\xFE\xFF", wide}};
  unsigned char first[8] = {0};

  PetscFunctionBegin;
  PetscCheck(pread(fileno(input->file), first, sizeof first, ftello(input->file)) >= 0, PETSC_COMM_SELF, PETSC_ERR_FILE_READ,
             "Cannot read %s: %s", input->path, strerror(errno));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(others); i++)
    PetscCheck(memcmp(first, others[i].magic, strlen(others[i].magic)) != 0, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED,
               "%s: the file is %s", input->path, others[i].what);
  PetscCall(PetscBinaryWidth(first) ? PetscBinaryParse(input, entries) : MatrixMarketParse(input, entries));
  PetscFunctionReturn(0);
}

static PetscErrorCode CheckPath(const char path[], const char *const inputs[])
{
  char folder[PETSC_MAX_PATH_LEN];
  struct stat output, input;

  PetscFunctionBegin;
  if (stat(path, &output) != 0) {
    PetscCall(PetscStrncpy(folder, path, sizeof folder));
    REQUIRE_WRITTEN(errno == ENOENT && access(dirname(folder), W_OK) == 0, path);
    PetscFunctionReturn(0);
  }
  for (; *inputs; inputs++)
    PetscCheck(stat(*inputs, &input) != 0 || input.st_dev != output.st_dev || input.st_ino != output.st_ino, PETSC_COMM_SELF,
               PETSC_ERR_FILE_WRITE, "The solution would replace the input %s; give -solution another name", *inputs);
  errno = EISDIR;
  REQUIRE_WRITTEN(!S_ISDIR(output.st_mode) && access(path, W_OK) == 0, path);
  PetscFunctionReturn(0);
}

PetscErrorCode CheckSolutionPath(MPI_Comm comm, const char path[], const char *const inputs[])
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(ShareError(comm, rank == 0 ? CheckPath(path, inputs) : 0));
  PetscFunctionReturn(0);
}

static PetscErrorCode WriteBinary(FILE *file, PetscInt rows, const PetscScalar values[])
{
  const PetscInt header[] = {VEC_FILE_CLASSID, rows};

  PetscFunctionBegin;
  PetscCall(PetscBinaryWrite(fileno(file), header, 2, PETSC_INT));
  PetscCall(PetscBinaryWrite(fileno(file), values, rows, PETSC_SCALAR));
  PetscFunctionReturn(0);
}

/* The stream remembers any error. */
static void WriteText(FILE *file, PetscInt rows, const PetscScalar values[])
{
  (void)fprintf(file, "%%%%MatrixMarket matrix array %s general\n%" PetscInt_FMT " 1\n", PetscDefined(USE_COMPLEX) ? "complex" : "real",
                rows);
  for (PetscInt i = 0; i < rows; i++) {
    if (PetscDefined(USE_COMPLEX)) (void)fprintf(file, "%.17g %.17g\n", PetscRealPart(values[i]), (double)PetscImaginaryPart(values[i]));
    else (void)fprintf(file, "%.17g\n", PetscRealPart(values[i]));
  }
}

static PetscErrorCode WriteWhole(Vec whole, const char path[])
{
  const char *suffix = strrchr(path, '.');
  const PetscScalar *values;
  PetscErrorCode error = 0;
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(VecGetSize(whole, &rows));
  PetscCall(VecGetArrayRead(whole, &values));
  FILE *file = fopen(path, "wb");
  REQUIRE_WRITTEN(file, path);
  if (suffix && (strcmp(suffix, ".bin") == 0 || strcmp(suffix, ".petsc") == 0)) error = WriteBinary(file, rows, values);
  else WriteText(file, rows, values);
  const int failed = error || ferror(file);
  REQUIRE_WRITTEN(fclose(file) == 0 && !failed, path);
  PetscCall(VecRestoreArrayRead(whole, &values));
  PetscFunctionReturn(0);
}

PetscErrorCode WriteSolution(Vec x, const char path[])
{
  MPI_Comm comm = PetscObjectComm((PetscObject)x);
  VecScatter scatter;
  PetscMPIInt rank;
  Vec whole;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(VecScatterCreateToZero(x, &scatter, &whole));
  PetscCall(VecScatterBegin(scatter, x, whole, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(scatter, x, whole, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(ShareError(comm, rank == 0 ? WriteWhole(whole, path) : 0));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(VecDestroy(&whole));
  PetscFunctionReturn(0);
}
