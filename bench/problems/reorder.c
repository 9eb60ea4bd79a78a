/* Renumbers a matrix. Unlike MatPermute(), this uses threads. */
#include "generators.h"

typedef struct {
  PetscInt bs, *place;
  const PetscInt *order, *start, *col;
  const PetscScalar *values;
} Renumbering;

typedef struct {
  PetscInt col, from;
} Entry;

static int ByColumn(const void *a, const void *b)
{
  return (int)(((const Entry *)a)->col - ((const Entry *)b)->col);
}

/* The rows of a block have the same columns. */
static PetscInt RenumberedRow(const void *context, PetscInt node, PetscInt col[], PetscScalar values[])
{
  const Renumbering *r = context;
  const PetscInt *start = r->start + r->order[node * r->bs], width = start[1] - start[0];

  if (!col) return width;
  Entry *entries = malloc(sizeof(Entry) * width);
  for (PetscInt k = 0; k < width; k++) entries[k] = (Entry){r->place[r->col[start[0] + k]], k};
  qsort(entries, width, sizeof(Entry), ByColumn);
  for (PetscInt i = 0; i < r->bs; i++)
    for (PetscInt k = 0; k < width; k++) {
      col[i * width + k] = entries[k].col;
      values[i * width + k] = r->values[start[i] + entries[k].from];
    }
  free(entries);
  return width;
}

PetscErrorCode Reorder(MPI_Comm comm, Mat A, const PetscInt order[], Mat *reordered)
{
  Renumbering r = {.order = order};
  PetscInt rows;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(MatGetBlockSize(A, &r.bs));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &r.start, &r.col, &done));
  PetscCall(MatSeqAIJGetArrayRead(A, &r.values));
  PetscCall(PetscMalloc1(rows, &r.place));
  for (PetscInt row = 0; row < rows; row++) r.place[order[row]] = row;
  PetscCall(MatrixFromRows(comm, rows / r.bs, r.bs, RenumberedRow, &r, reordered));
  PetscCall(PetscFree(r.place));
  PetscCall(MatSeqAIJRestoreArrayRead(A, &r.values));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &r.start, &r.col, &done));
  PetscFunctionReturn(0);
}

PetscErrorCode ReorderByColor(Mat A, Vec b, Mat *reordered, Vec *reordered_b)
{
  const PetscInt *start, *col;
  PetscInt rows, bs, *color, *taken_for, *order, colors = 0, placed = 0;
  PetscBool done;
  IS permutation;

  PetscFunctionBeginUser;
  PetscCall(MatGetBlockSize(A, &bs));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  PetscCheck(done, PETSC_COMM_WORLD, PETSC_ERR_SUP, "Reordering by colour needs one rank");
  PetscCall(PetscCalloc3(rows / bs, &color, rows / bs + 1, &taken_for, rows, &order));
  for (PetscInt row = 0; row < rows; row += bs) {
    for (PetscInt k = start[row]; k < start[row + 1] && col[k] < row; k++) taken_for[color[col[k] / bs]] = row + 1;
    while (taken_for[color[row / bs]] == row + 1) color[row / bs]++;
    colors = PetscMax(colors, color[row / bs] + 1);
  }
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, NULL, &start, &col, &done));
  for (PetscInt c = 0; c < colors; c++)
    for (PetscInt row = 0; row < rows; row += bs)
      for (PetscInt i = 0; i < bs && color[row / bs] == c; i++) order[placed++] = row + i;
  PetscCall(Reorder(PETSC_COMM_WORLD, A, order, reordered));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, rows, order, PETSC_USE_POINTER, &permutation));
  PetscCall(VecDuplicate(b, reordered_b));
  PetscCall(VecCopy(b, *reordered_b));
  PetscCall(VecPermute(*reordered_b, permutation, PETSC_FALSE));
  PetscCall(ISDestroy(&permutation));
  PetscCall(PetscFree3(color, taken_for, order));
  PetscFunctionReturn(0);
}
