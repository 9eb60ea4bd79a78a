/* The Matrix Market reader takes files as editors save them, and names what is wrong with the others. */
#include "matrix_market.h"
#include "support.h"
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix coordinate real symmetric"

static PetscErrorCode Read(const char text[], Mat *A)
{
  char path[] = "matrixXXXXXX";
  const int file = mkstemp(path);

  EXPECT(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text) && close(file) == 0, "cannot write %s", path);
  const PetscErrorCode error = MatrixMarketRead(PETSC_COMM_WORLD, path, A);
  EXPECT(unlink(path) == 0, "cannot remove %s", path);
  return error;
}

static PetscErrorCode every_spelling_gives_the_same_matrix(void)
{
  const char *const texts[] = {BANNER "\n2 2 2\n1 1 4\n2 1 -0.5\n",
                               "\xEF\xBB\xBF" BANNER "\r\n% caf\xC3\xA9\r\n\r\n 2\t2 2\r\n2 1 -5D-1 \r\n1 1 +4."};
  const PetscReal values[] = {4, -0.5, -0.5, 0};
  PetscBool same;
  Mat A, wanted;

  PetscCall(DenseAsAIJ(2, 1, values, &wanted));
  for (int i = 0; i < COUNT(texts); i++) {
    PetscCall(Read(texts[i], &A));
    PetscCall(MatEqual(A, wanted, &same));
    EXPECT(same, "text %d gave another matrix", i);
    PetscCall(MatDestroy(&A));
  }
  PetscCall(MatDestroy(&wanted));
  return 0;
}

static PetscErrorCode a_bad_file_is_refused_with_its_cause(void)
{
  Mat A;

  EXPECT_ERROR(Read("", &A), "the file is empty");
  EXPECT_ERROR(Read(BANNER "\r1 1 1\r1 1 4\r", &A), "bare carriage return");
  EXPECT_ERROR(Read(BANNER "\n1 1 1\n1 1\xC2\xA0+4\n", &A), "line 3: byte 0xC2");
  EXPECT_ERROR(Read(BANNER "\n1 1 1\n1 1 4,5\n", &A), "expected a number, found \"4,5\"");
  EXPECT_ERROR(Read(BANNER "\n2 2 2\n1 1 4\n", &A), "ends after 1 of its 2 entries");
  EXPECT_ERROR(Read(BANNER "\n2 2 2\n1 2 4\n2 1 4\n", &A), "entries in both");
  return 0;
}

MAIN(CASE(every_spelling_gives_the_same_matrix), CASE(a_bad_file_is_refused_with_its_cause))
