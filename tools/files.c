/* The files of gpuaij-solve: reading whichever format one has, and writing a solution. */
#include "files.h"
#include "matrix_market.h"
#include "petsc_binary.h"
#include <errno.h>
#include <libgen.h>
#include <strings.h>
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

/* Opening a pipe could wait for ever. */
static FILE *OpenIfFile(const char path[])
{
  struct stat facts;

  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
}

PetscBool HoldsMatrixOrVector(const char path[])
{
  static const char banner[] = "MatrixMarket";
  FILE *file = OpenIfFile(path);
  char first[256] = {0};

  if (!file) return PETSC_FALSE;
  const size_t bytes = fread(first, 1, sizeof first - 1, file);
  (void)fclose(file);
  const char *word = first + strspn(first, "\xEF\xBB\xBF \t\r\n%");
  return (PetscBool)(bytes && (PetscBinaryWidth((unsigned char *)first) || strncasecmp(word, banner, strlen(banner)) == 0));
}

/* The file lists options, and no other is this program's to obey. The first block size in it is the first matrix's. */
static PetscErrorCode ScanBlockSize(const char path[], PetscInt rows, PetscInt *block_size)
{
  FILE *file = OpenIfFile(path);
  PetscBool found = PETSC_FALSE;
  char word[64], value[64] = "", *end;

  PetscFunctionBegin;
  if (!file) PetscFunctionReturn(0);
  while (!found && fscanf(file, "%63s", word) == 1) {
    found = (PetscBool)(strcasecmp(word, "-matload_block_size") == 0);
    if (*word == '#' && fscanf(file, "%*[^\r\n]") == EOF) break;
  }
  if (found && fscanf(file, "%63s", value) != 1) *value = 0;
  (void)fclose(file);
  if (!found) PetscFunctionReturn(0);
  const long long height = strtoll(value, &end, 10), width = *end == ',' ? strtoll(end + 1, &end, 10) : height;
  PetscCheck((!*end || *end == '#') && height > 0 && width > 0 && rows % height == 0 && rows % width == 0, PETSC_COMM_SELF,
             PETSC_ERR_FILE_UNEXPECTED,
             "%s: the block size \"%s\" does not divide %" PetscInt_FMT " rows; correct it, or give -mat_block_size", path, value, rows);
  if (height == width) *block_size = (PetscInt)height;
  PetscFunctionReturn(0);
}

PetscErrorCode ReadBlockSize(MPI_Comm comm, const char matrix[], PetscInt rows, PetscInt *block_size)
{
  char path[PETSC_MAX_PATH_LEN];
  PetscMPIInt rank;

  PetscFunctionBegin;
  *block_size = 1;
  PetscCall(PetscSNPrintf(path, sizeof path, "%s.info", matrix));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(ShareError(comm, rank == 0 ? ScanBlockSize(path, rows, block_size) : 0));
  PetscCallMPI(MPI_Bcast(block_size, 1, MPIU_INT, 0, comm));
  PetscFunctionReturn(0);
}

static PetscErrorCode CheckDistinct(const struct stat *output, const char stem[], const char suffix[])
{
  char path[PETSC_MAX_PATH_LEN];
  struct stat input;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(path, sizeof path, "%s%s", stem, suffix));
  PetscCheck(stat(path, &input) != 0 || input.st_dev != output->st_dev || input.st_ino != output->st_ino, PETSC_COMM_SELF,
             PETSC_ERR_FILE_WRITE, "The solution would replace the input %s; give -solution another name", path);
  PetscFunctionReturn(0);
}

static PetscErrorCode CheckPath(const char path[], const char *const inputs[])
{
  char folder[PETSC_MAX_PATH_LEN];
  struct stat output;

  PetscFunctionBegin;
  if (stat(path, &output) != 0) {
    PetscCall(PetscStrncpy(folder, path, sizeof folder));
    REQUIRE_WRITTEN(errno == ENOENT && access(dirname(folder), W_OK) == 0, path);
    PetscFunctionReturn(0);
  }
  for (; *inputs; inputs++) {
    PetscCall(CheckDistinct(&output, *inputs, ""));
    PetscCall(CheckDistinct(&output, *inputs, ".info"));
  }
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
