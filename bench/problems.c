/* The benchmark's matrices. */
#include "problems.h"

enum { MOST_POINTS = 27, MOST_BS = 16 };

static PetscErrorCode ProblemFind(const char name[], Problem *problem)
{
  static const Problem problems[] = {
      {.name = "diffusion7", .edge = 160, .dimensions = 3, .bs = 1, .points = 7},
      {.name = "diffusion27", .edge = 100, .dimensions = 3, .bs = 1, .points = 27},
      {.name = "irregular", .edge = 128, .dimensions = 3, .bs = 1, .points = 15, .drop = 0.3, .scramble = 4096},
      {.name = "convection5", .edge = 1500, .dimensions = 2, .bs = 1, .points = 7, .wind = 0.02},
      {.name = "block27", .edge = 64, .dimensions = 3, .bs = 3, .points = 27},
      {.name = "block7", .edge = 100, .dimensions = 3, .bs = 3, .points = 7, .wind = 0.1}};
  size_t i = 0;

  PetscFunctionBeginUser;
  while (i < PETSC_STATIC_ARRAY_LENGTH(problems) && strcmp(name, problems[i].name) != 0) i++;
  PetscCheck(i < PETSC_STATIC_ARRAY_LENGTH(problems), PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE, "Unknown problem: %s", name);
  *problem = problems[i];
  PetscFunctionReturn(0);
}

PetscErrorCode ProblemParse(const char text[], Problem *problem)
{
  char name[128], *rest;

  PetscFunctionBeginUser;
  PetscCall(PetscStrncpy(name, text, sizeof name));
  rest = name + strcspn(name, ":");
  if (*rest) *rest++ = 0;
  PetscCall(ProblemFind(name, problem));
  if (*rest) problem->edge = (int)strtol(rest, &rest, 10);
  if (*rest) problem->bs = (int)strtol(rest + 1, NULL, 10);
  PetscFunctionReturn(0);
}

static double Uniform(uint64_t seed, uint64_t a, uint64_t b)
{
  for (int round = 0; round < 3; round++) {
    seed = (seed + (round ? b : a) + 1) * 0x94D049BB133111EBULL;
    seed ^= seed >> 30;
  }
  return ldexp((double)(seed >> 11) + 0.5, -53);
}

static PetscInt Nodes(const Problem *p)
{
  return (PetscInt)p->edge * p->edge * (p->dimensions == 3 ? p->edge : 1);
}

/* Its own inverse. A last run that is not whole keeps its order. */
static PetscInt Scrambled(const Problem *p, PetscInt node)
{
  PetscInt result = node;

  if (!p->scramble || node - node % p->scramble + p->scramble > Nodes(p)) return node;
  result -= node % p->scramble;
  for (int low = 1, high = p->scramble / 2; high; low *= 2, high /= 2) result += node & low ? high : 0;
  return result;
}

typedef struct {
  PetscInt col; /* negative for an edge that leaves the domain, which only adds to the diagonal */
  PetscInt node, neighbour;
  int distance;
  PetscBool upwind;
} Edge;

/* The row's edges, the diagonal among them, sorted by column. */
static int Edges(const Problem *p, PetscInt row, Edge edges[])
{
  const PetscInt n = p->edge, node = Scrambled(p, row), at[] = {node % n, node / n % n, node / n / n};
  int count = 0;

  for (int s = 0; s < MOST_POINTS; s++) {
    const int step[] = {s % 3 - 1, s / 3 % 3 - 1, s / 9 - 1}, sum = step[0] + step[1] + step[2];
    Edge edge = {.node = node, .neighbour = node + step[0] + n * (step[1] + n * step[2]), .upwind = (PetscBool)(sum < 0)};
    int inside = 1, place = count;

    for (int d = 0; d < 3; d++) {
      edge.distance += abs(step[d]);
      inside &= at[d] + step[d] >= 0 && at[d] + step[d] < n;
    }
    if ((step[2] && p->dimensions == 2) || (p->points == 7 && edge.distance > 1) || (p->points == 15 && abs(sum) != edge.distance))
      continue;
    if (edge.distance > 1 && p->drop > 0 &&
        Uniform(~(uint64_t)p->seed, PetscMin(node, edge.neighbour), PetscMax(node, edge.neighbour)) < p->drop)
      continue;
    edge.col = inside ? Scrambled(p, edge.neighbour) : -1;
    for (count++; place > 0 && edges[place - 1].col > edge.col; place--) edges[place] = edges[place - 1];
    edges[place] = edge;
  }
  return count;
}

/* An edge couples its nodes by a weight; for blocks, times 0.3 I + u u^T with a random u. */
static void Coupling(const Problem *p, const Edge *edge, double block[])
{
  const uint64_t low = PetscMin(edge->node, edge->neighbour), high = PetscMax(edge->node, edge->neighbour), seed = 100 * (uint64_t)p->seed;
  const double weight = exp(2 * Uniform(seed, low, high) - 1) / edge->distance + (edge->upwind ? p->wind : 0);
  double u[MOST_BS] = {0};

  for (int i = 0; i < p->bs; i++) u[i] = p->bs == 1 ? sqrt(0.7) : 2 * Uniform(seed + 1 + i, low, high) - 1;
  for (int e = 0; e < p->bs * p->bs; e++) block[e] = weight * (u[e / p->bs] * u[e % p->bs] + (e / p->bs == e % p->bs ? 0.3 : 0));
}

static void FillRow(const Problem *p, PetscInt row, PetscInt width, PetscInt col[], PetscScalar values[])
{
  const int bs = p->bs;
  double diagonal[MOST_BS * MOST_BS], block[MOST_BS * MOST_BS];
  PetscInt place = 0, diagonal_place = 0;
  Edge edges[MOST_POINTS];
  const int count = Edges(p, row, edges);

  memset(diagonal, 0, sizeof(double) * bs * bs);
  for (int k = 0; k < count; k++) {
    if (edges[k].distance) Coupling(p, &edges[k], block);
    else diagonal_place = place;
    for (int e = 0; e < bs * bs; e++) {
      const PetscInt at = e / bs * width + place + e % bs;

      if (edges[k].distance) diagonal[e] += block[e];
      if (edges[k].col >= 0) col[at] = edges[k].col * bs + e % bs;
      if (edges[k].col >= 0 && edges[k].distance) values[at] = -block[e];
    }
    if (edges[k].col >= 0) place += bs;
  }
  for (int e = 0; e < bs * bs; e++) values[e / bs * width + diagonal_place + e % bs] = diagonal[e];
}

static PetscErrorCode MatrixFromArrays(PetscInt rows, PetscInt bs, const PetscInt start[], const PetscInt col[], const PetscScalar values[],
                                       Mat *A)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, bs));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, start, col, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*A, start, col, values));
  PetscFunctionReturn(0);
}

PetscErrorCode ProblemMatrix(const Problem *p, Mat *A)
{
  const int bs = p->bs;
  PetscInt nodes = Nodes(p), local = PETSC_DECIDE, first, *start, *col;
  PetscScalar *values;

  PetscFunctionBeginUser;
  PetscCheck(bs >= 1 && bs <= MOST_BS && p->edge >= 1 && pow(p->edge, p->dimensions) * p->points * bs * bs < INT_MAX, PETSC_COMM_WORLD,
             PETSC_ERR_ARG_OUTOFRANGE, "%s cannot be made with edge %d and block size %d", p->name, p->edge, bs);
  PetscCall(PetscSplitOwnership(PETSC_COMM_WORLD, &local, &nodes));
  PetscCallMPI(MPI_Scan(&local, &first, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  first -= local;
  PetscCall(PetscCalloc1(local * bs + 1, &start));
#pragma omp parallel for
  for (PetscInt i = 0; i < local; i++) {
    Edge edges[MOST_POINTS];
    for (int k = Edges(p, first + i, edges) - 1; k >= 0 && edges[k].col >= 0; k--)
      for (int r = 0; r < bs; r++) start[i * bs + r + 1] += bs;
  }
  for (PetscInt row = 0; row < local * bs; row++) start[row + 1] += start[row];
  PetscCall(PetscMalloc2(start[local * bs], &col, start[local * bs], &values));
#pragma omp parallel for
  for (PetscInt row = 0; row < local * bs; row += bs)
    FillRow(p, first + row / bs, start[row + 1] - start[row], col + start[row], values + start[row]);
  PetscCall(MatrixFromArrays(local * bs, bs, start, col, values, A));
  PetscCall(PetscFree2(col, values));
  PetscCall(PetscFree(start));
  PetscFunctionReturn(0);
}

PetscErrorCode ProblemRightHandSide(Mat A, int seed, Vec *b)
{
  PetscScalar *values;
  PetscInt first, end;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, NULL, b));
  PetscCall(VecGetOwnershipRange(*b, &first, &end));
  PetscCall(VecGetArrayWrite(*b, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = Uniform(seed, row, UINT32_MAX);
  PetscCall(VecRestoreArrayWrite(*b, &values));
  PetscFunctionReturn(0);
}

/* `order` lists the old rows in their new order. */
static PetscErrorCode Reorder(Mat A, Vec b, const PetscInt order[], Mat *reordered, Vec *reordered_b)
{
  const PetscScalar *values, *rhs;
  const PetscInt *start, *col;
  PetscInt rows, bs, *place, *new_start, *new_col;
  PetscScalar *new_values, *new_rhs;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(MatGetBlockSize(A, &bs));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  PetscCall(MatSeqAIJGetArrayRead(A, &values));
  PetscCall(VecDuplicate(b, reordered_b));
  PetscCall(VecGetArrayRead(b, &rhs));
  PetscCall(VecGetArrayWrite(*reordered_b, &new_rhs));
  PetscCall(PetscMalloc4(rows, &place, rows + 1, &new_start, start[rows], &new_col, start[rows], &new_values));
  new_start[0] = 0;
  for (PetscInt row = 0; row < rows; row++) {
    place[order[row]] = row;
    new_start[row + 1] = new_start[row] + start[order[row] + 1] - start[order[row]];
    new_rhs[row] = rhs[order[row]];
  }
#pragma omp parallel for
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt k = start[order[row]], end = new_start[row]; k < start[order[row] + 1]; k++, end++) {
      PetscInt at = end;
      for (; at > new_start[row] && new_col[at - 1] > place[col[k]]; at--) {
        new_col[at] = new_col[at - 1];
        new_values[at] = new_values[at - 1];
      }
      new_col[at] = place[col[k]];
      new_values[at] = values[k];
    }
  PetscCall(MatrixFromArrays(rows, bs, new_start, new_col, new_values, reordered));
  PetscCall(PetscFree4(place, new_start, new_col, new_values));
  PetscCall(VecRestoreArrayWrite(*reordered_b, &new_rhs));
  PetscCall(VecRestoreArrayRead(b, &rhs));
  PetscCall(MatSeqAIJRestoreArrayRead(A, &values));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  PetscFunctionReturn(0);
}

PetscErrorCode FirstFit(Mat A, Vec b, int *colors, Mat *reordered, Vec *reordered_b)
{
  const PetscInt *start, *col;
  PetscInt rows, bs, *color, *taken_for, *order, placed = 0;
  PetscBool done;

  PetscFunctionBeginUser;
  PetscCall(MatGetBlockSize(A, &bs));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  PetscCall(PetscCalloc3(rows / bs, &color, rows / bs + 1, &taken_for, rows, &order));
  *colors = 0;
  for (PetscInt row = 0; row < rows; row += bs) {
    for (PetscInt k = start[row]; k < start[row + 1] && col[k] < row; k++) taken_for[color[col[k] / bs]] = row + 1;
    while (taken_for[color[row / bs]] == row + 1) color[row / bs]++;
    *colors = PetscMax(*colors, (int)color[row / bs] + 1);
  }
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, NULL, &start, &col, &done));
  for (int c = 0; reordered && c < *colors; c++)
    for (PetscInt row = 0; row < rows; row++)
      if (color[row / bs] == c) order[placed++] = row;
  if (reordered) PetscCall(Reorder(A, b, order, reordered, reordered_b));
  PetscCall(PetscFree3(color, taken_for, order));
  PetscFunctionReturn(0);
}
