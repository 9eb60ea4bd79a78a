/* A cantilever: linear elasticity on unit cubes with trilinear shapes, each cube with a random Young's modulus.

   With edge n there are 4n x n/2 x n/2 nodes at whole coordinates from 0. One more layer of elements joins the nodes at
   x = 0 to a clamp at x = -1. The six rigid-body modes are attached as the near-null space. */
#include "box.h"
#include "generators.h"

enum { CORNERS = 8 };

typedef struct {
  PetscInt size[3];
  int seed;
  double stiffness[CORNERS][CORNERS][3][3]; /* of an element whose modulus is 1; bit d of a corner is its coordinate d */
} Beam;

/* The integral over an element of the slope of corner a's shape along axis i, times that of corner b's along axis j. */
static double SlopeProduct(int a, int i, int b, int j)
{
  double integral = 1;

  for (int d = 0; d < 3; d++) {
    const double slope_a = a >> d & 1 ? 1 : -1, slope_b = b >> d & 1 ? 1 : -1;

    if (d != i && d != j) integral *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
    else integral *= (d == i ? slope_a : 0.5) * (d == j ? slope_b : 0.5);
  }
  return integral;
}

static void IntegrateElement(double poisson_ratio, Beam *beam)
{
  const double mu = 0.5 / (1 + poisson_ratio), lambda = 2 * mu * poisson_ratio / (1 - 2 * poisson_ratio);

  for (int a = 0; a < CORNERS; a++)
    for (int b = 0; b < CORNERS; b++)
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
          beam->stiffness[a][b][i][j] += lambda * SlopeProduct(a, i, b, j) + mu * SlopeProduct(a, j, b, i);
          beam->stiffness[a][b][i][i] += mu * SlopeProduct(a, j, b, j);
        }
}

static void Locate(const Beam *beam, PetscInt node, PetscInt at[])
{
  for (int d = 0; d < 3; node /= beam->size[d++]) at[d] = node % beam->size[d];
}

static PetscInt NodeRow(const void *context, PetscInt node, PetscInt colidx[], PetscScalar values[])
{
  const Beam *beam = context;
  const Box nodes = {{0, 0, 0}, {beam->size[0] - 1, beam->size[1] - 1, beam->size[2] - 1}};
  PetscInt row[3];
  Box columns;

  Locate(beam, node, row);
  for (int d = 0; d < 3; d++) {
    columns.low[d] = PetscMax(row[d] - 1, 0);
    columns.high[d] = PetscMin(row[d] + 1, nodes.high[d]);
  }
  const PetscInt width = 3 * (BoxPlace(&columns, columns.high) + 1);
  if (!colidx) return width;
  memset(values, 0, sizeof *values * 3 * width);

  /* An element is named by its lowest corner. */
  const Box elements = {{row[0] - 1, columns.low[1], columns.low[2]}, {columns.high[0] - 1, columns.high[1] - 1, columns.high[2] - 1}};
  PetscInt element[] = {elements.low[0], elements.low[1], elements.low[2]};
  do {
    const double modulus = exp(2 * DrawAt(beam->seed, element[0] + 1, element[1], element[2]) - 1);
    const PetscInt a = row[0] - element[0] + 2 * (row[1] - element[1]) + 4 * (row[2] - element[2]);

    for (int b = 0; b < CORNERS; b++) {
      const PetscInt col[] = {element[0] + (b & 1), element[1] + (b >> 1 & 1), element[2] + (b >> 2)};
      const PetscInt place = 3 * BoxPlace(&columns, col), first = 3 * BoxPlace(&nodes, col);

      if (col[0] < 0) continue;
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
          colidx[i * width + place + j] = first + j;
          values[i * width + place + j] += modulus * beam->stiffness[a][b][i][j];
        }
    }
  } while (BoxNext(&elements, element));
  return width;
}

static PetscErrorCode AttachRigidBodyModes(const Beam *beam, Mat A)
{
  PetscInt first, end, at[3];
  PetscScalar *values;
  MatNullSpace modes;
  Vec coordinates;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, &coordinates, NULL));
  PetscCall(VecGetOwnershipRange(coordinates, &first, &end));
  PetscCall(VecGetArrayWrite(coordinates, &values));
  for (PetscInt row = first; row < end; row += 3) {
    Locate(beam, row / 3, at);
    for (int d = 0; d < 3; d++) values[row - first + d] = (PetscReal)at[d];
  }
  PetscCall(VecRestoreArrayWrite(coordinates, &values));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(0);
}

PetscErrorCode BeamProblem(const Problem *p, Mat *A)
{
  const int edge = p->rows > 0 ? (int)lround(cbrt(p->rows / 3)) : p->edge, side = edge / 2;
  PetscReal poisson_ratio = p->poisson_ratio;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-poisson_ratio", &poisson_ratio, NULL));
  PetscCheck(poisson_ratio > -1 && poisson_ratio < 0.5, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE,
             "Poisson's ratio must lie between -1 and 0.5, and is %g", (double)poisson_ratio);
  PetscCall(CheckSize(p, edge, side < 2 ? 0 : 27 * 9 * 4.0 * edge * side * side));
  Beam beam = {{4 * (PetscInt)edge, side, side}, p->seed};
  IntegrateElement(poisson_ratio, &beam);
  PetscCall(MatrixFromRows(PETSC_COMM_WORLD, beam.size[0] * side * side, 3, NodeRow, &beam, A));
  PetscCall(AttachRigidBodyModes(&beam, *A));
  PetscFunctionReturn(0);
}
