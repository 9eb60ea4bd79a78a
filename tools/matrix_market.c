/* Reads a Matrix Market file in coordinate format, on the first rank. */
#include "matrix_market.h"
#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

typedef enum { FIELD_REAL, FIELD_INTEGER, FIELD_PATTERN, FIELD_COMPLEX } Field;
typedef enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN } Symmetry;

typedef struct {
  const char *path;
  FILE *file;
  char *line, *rest;
  size_t capacity;
  long number;
  Field field;
  Symmetry symmetry;
  PetscInt size[2];
  PetscCount count;
  PetscInt *rows, *cols;
  PetscScalar *values;
} Reader;

#define REQUIRE(reader, condition, format, ...)                                                                                            \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, "%s, line %ld: " format, (reader)->path, (reader)->number,             \
             ##__VA_ARGS__)

static const char blanks[] = " \t\r\n";

/* The next line that holds anything, or with `skip_comments` anything but a comment. */
static PetscBool NextLine(Reader *r, PetscBool skip_comments)
{
  while (getline(&r->line, &r->capacity, r->file) >= 0) {
    r->rest = r->line + (++r->number == 1 && strncmp(r->line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    r->rest += strspn(r->rest, blanks);
    if (*r->rest && !(skip_comments && *r->rest == '%')) return PETSC_TRUE;
  }
  return PETSC_FALSE;
}

/* These look like blanks or like nothing, so a message about the number they spoil would not help. */
static PetscErrorCode RefuseHiddenBytes(const Reader *r)
{
  PetscFunctionBegin;
  for (const unsigned char *c = (const unsigned char *)r->rest; *c; c++) {
    REQUIRE(r, *c != '\r' || !c[strspn((const char *)c, blanks)], "lines end in a bare carriage return; save the file with LF or CRLF");
    REQUIRE(r, *c < 127 && (*c >= ' ' || strchr(blanks, *c)), "byte 0x%02X is not plain text (a no-break space or a control code?)", *c);
  }
  PetscFunctionReturn(0);
}

static char *NextWord(Reader *r)
{
  char *word = r->rest + strspn(r->rest, blanks);
  r->rest = word + strcspn(word, blanks);
  if (*r->rest) *r->rest++ = 0;
  return word;
}

static PetscErrorCode ReadChoice(Reader *r, const char *const choices[], int count, const char expected[], int *choice)
{
  const char *word = NextWord(r);

  PetscFunctionBegin;
  for (*choice = 0; *choice < count && strcasecmp(word, choices[*choice]) != 0;) ++*choice;
  REQUIRE(r, *choice < count, "expected %s, found \"%.40s\"", expected, word);
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadInteger(Reader *r, const char what[], long long least, long long most, long long *value)
{
  char *word = NextWord(r), *end;

  PetscFunctionBegin;
  *value = strtoll(word, &end, 10);
  REQUIRE(r, *word && !*end && *value >= least && *value <= most, "expected %s from %lld to %lld, found \"%.40s\"", what, least, most,
          word);
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadReal(Reader *r, double *value)
{
  char *word = NextWord(r), *end, *fortran = strpbrk(word, "dD");

  PetscFunctionBegin;
  if (fortran && fortran > word && (isdigit((unsigned char)fortran[-1]) || fortran[-1] == '.')) *fortran = 'e';
  *value = strtod(word, &end);
  REQUIRE(r, *word && !*end, "expected a number, found \"%.40s\"", word);
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadBanner(Reader *r)
{
  static const char *const banner[] = {"%%MatrixMarket", "matrix", "coordinate"};
  static const char *const fields[] = {"real", "integer", "pattern", "complex"};
  static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
  int choice;

  PetscFunctionBegin;
  REQUIRE(r, NextLine(r, PETSC_FALSE), "the file is empty");
  PetscCall(RefuseHiddenBytes(r));
  for (int i = 0; i < 3; i++) PetscCall(ReadChoice(r, banner + i, 1, banner[i], &choice));
  PetscCall(ReadChoice(r, fields, 4, "real, integer, pattern or complex", &choice));
  r->field = (Field)choice;
  PetscCall(ReadChoice(r, symmetries, 4, "general, symmetric, skew-symmetric or hermitian", &choice));
  r->symmetry = (Symmetry)choice;
  REQUIRE(r, r->field != FIELD_COMPLEX || PetscDefined(USE_COMPLEX), "the matrix is complex, and this PETSc has real scalars");
  PetscFunctionReturn(0);
}

static void Add(Reader *r, long long row, long long col, PetscScalar value)
{
  r->rows[r->count] = (PetscInt)row - 1;
  r->cols[r->count] = (PetscInt)col - 1;
  r->values[r->count++] = value;
}

/* `sides` notes the triangles seen: a symmetric file that held both would have every entry counted twice. */
static PetscErrorCode ReadEntry(Reader *r, int *sides)
{
  long long row, col;
  double parts[2] = {1, 0};
  PetscScalar value;

  PetscFunctionBegin;
  PetscCall(RefuseHiddenBytes(r));
  PetscCall(ReadInteger(r, "a row", 1, r->size[0], &row));
  PetscCall(ReadInteger(r, "a column", 1, r->size[1], &col));
  if (r->field != FIELD_PATTERN) PetscCall(ReadReal(r, &parts[0]));
  if (r->field == FIELD_COMPLEX) PetscCall(ReadReal(r, &parts[1]));
  REQUIRE(r, !*NextWord(r), "more numbers than an entry of this kind has");
  memcpy(&value, parts, sizeof value);
  Add(r, row, col, value);
  if (r->symmetry == GENERAL || row == col) PetscFunctionReturn(0);
  *sides |= row > col ? 1 : 2;
  REQUIRE(r, *sides != 3, "a file that is not \"general\" holds one triangle, and this has entries in both");
  Add(r, col, row, r->symmetry == SYMMETRIC ? value : r->symmetry == SKEW ? -value : PetscConj(value));
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadFile(Reader *r)
{
  long long rows, cols, entries, room;
  struct stat facts;
  int sides = 0;

  PetscFunctionBegin;
  r->file = fopen(r->path, "r");
  PetscCheck(r->file && fstat(fileno(r->file), &facts) == 0, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot read %s: %s", r->path,
             strerror(errno));
  PetscCall(ReadBanner(r));
  REQUIRE(r, NextLine(r, PETSC_TRUE), "the file ends before its sizes");
  PetscCall(RefuseHiddenBytes(r));
  PetscCall(ReadInteger(r, "a number of rows", 0, INT_MAX, &rows));
  PetscCall(ReadInteger(r, "a number of columns", r->symmetry == GENERAL ? 0 : rows, r->symmetry == GENERAL ? INT_MAX : rows, &cols));
  PetscCall(ReadInteger(r, "a number of entries that fits the file,", 0, facts.st_size / 4, &entries));
  r->size[0] = (PetscInt)rows;
  r->size[1] = (PetscInt)cols;
  room = r->symmetry == GENERAL ? entries : 2 * entries;
  PetscCall(PetscMalloc3(room, &r->rows, room, &r->cols, room, &r->values));
  for (long long found = 0; found < entries; found++) {
    REQUIRE(r, NextLine(r, PETSC_TRUE), "the file ends after %lld of its %lld entries", found, entries);
    PetscCall(ReadEntry(r, &sides));
  }
  REQUIRE(r, !NextLine(r, PETSC_TRUE), "more than the %lld entries that the header gives", entries);
  PetscFunctionReturn(0);
}

PetscErrorCode MatrixMarketRead(MPI_Comm comm, const char path[], Mat *A)
{
  Reader reader = {.path = path};
  PetscMPIInt rank;
  int error = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0) error = (int)ReadFile(&reader);
  if (reader.file) (void)fclose(reader.file);
  free(reader.line);
  PetscCallMPI(MPI_Bcast(&error, 1, MPI_INT, 0, comm));
  if (error) PetscCall(PetscFree3(reader.rows, reader.cols, reader.values));
  PetscCall((PetscErrorCode)error);
  PetscCallMPI(MPI_Bcast(reader.size, 2, MPIU_INT, 0, comm));
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, PETSC_DECIDE, PETSC_DECIDE, reader.size[0], reader.size[1]));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSetPreallocationCOO(*A, reader.count, reader.rows, reader.cols));
  PetscCall(MatSetValuesCOO(*A, reader.values, ADD_VALUES));
  PetscCall(PetscFree3(reader.rows, reader.cols, reader.values));
  PetscFunctionReturn(0);
}
