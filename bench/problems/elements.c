/* Diffusion in a cube of hexahedra of any degree, each with a random coefficient, and zero on the boundary.

   Nodes lie at the Gauss-Lobatto points, and those inside the cube are numbered lexicographically. An element's matrix
   is K x M x M + M x K x M + M x M x K, from the exact stiffness K and mass M of an interval. */
#include "box.h"
#include "generators.h"
#include <petscdt.h>

enum { MOST_NODES = 5, PATCH = 5 };

typedef struct {
  int degree, edge, seed;
  double jump;
  PetscInt side; /* nodes along an edge, without the boundary's */
  double stiffness[MOST_NODES][MOST_NODES], mass[MOST_NODES][MOST_NODES];
} Elements;

/* The value and slope at x of the polynomial that is one at node i, and zero at the others. */
static void Lagrange(int count, const PetscReal nodes[], int i, double x, double *value, double *slope)
{
  *value = 1;
  *slope = 0;
  for (int j = 0; j < count; j++) {
    if (j == i) continue;
    *slope = (*slope * (x - nodes[j]) + *value) / (nodes[i] - nodes[j]);
    *value *= (x - nodes[j]) / (nodes[i] - nodes[j]);
  }
}

static PetscErrorCode IntegrateInterval(Elements *e)
{
  const int count = e->degree + 1;
  PetscReal nodes[MOST_NODES], points[MOST_NODES], weights[MOST_NODES];

  PetscFunctionBeginUser;
  PetscCall(PetscDTGaussLobattoLegendreQuadrature(count, PETSCGAUSSLOBATTOLEGENDRE_VIA_NEWTON, nodes, weights));
  PetscCall(PetscDTGaussQuadrature(count, -1, 1, points, weights));
  for (int q = 0; q < count; q++) {
    double values[MOST_NODES], slopes[MOST_NODES];

    for (int i = 0; i < count; i++) Lagrange(count, nodes, i, points[q], &values[i], &slopes[i]);
    for (int i = 0; i < count; i++)
      for (int j = 0; j < count; j++) {
        e->stiffness[i][j] += weights[q] * (slopes[i] * slopes[j]);
        e->mass[i][j] += weights[q] * (values[i] * values[j]);
      }
  }
  PetscFunctionReturn(0);
}

/* Nodes count from the boundary. */
static Box InnerNodes(const Elements *e, const PetscInt first_element[], const PetscInt last_element[])
{
  Box box;

  for (int d = 0; d < 3; d++) {
    box.low[d] = PetscMax(first_element[d] * e->degree, 1);
    box.high[d] = PetscMin((last_element[d] + 1) * e->degree, e->side);
  }
  return box;
}

static double ElementEntry(const Elements *e, const PetscInt element[], const PetscInt row[], const PetscInt col[])
{
  double k[3], m[3];

  for (int d = 0; d < 3; d++) {
    const PetscInt i = row[d] - element[d] * e->degree, j = col[d] - element[d] * e->degree;

    k[d] = e->stiffness[i][j];
    m[d] = e->mass[i][j];
  }
  return k[0] * m[1] * m[2] + m[0] * k[1] * m[2] + m[0] * m[1] * k[2];
}

/* With a jump, the coefficient is constant in each cube of PATCH elements along an edge, and a quarter of those have the large one. */
static double Coefficient(const Elements *e, const PetscInt element[])
{
  if (e->jump > 0) return DrawAt(e->seed, element[0] / PATCH, element[1] / PATCH, element[2] / PATCH + 1) < 0.25 ? e->jump : 1;
  return exp(2 * Draw(e->seed, element[0], element[1] + e->edge * element[2]) - 1);
}

static PetscInt ElementRow(const void *context, PetscInt node, PetscInt colidx[], PetscScalar values[])
{
  const Elements *e = context;
  const PetscInt n = e->side, row[] = {node % n + 1, node / n % n + 1, node / n / n + 1};
  const Box all = {{1, 1, 1}, {n, n, n}};
  PetscInt element[3], at[3];
  Box around;

  for (int d = 0; d < 3; d++) {
    around.low[d] = (row[d] - 1) / e->degree;
    around.high[d] = row[d] / e->degree;
  }
  const Box columns = InnerNodes(e, around.low, around.high);
  const PetscInt width = BoxPlace(&columns, columns.high) + 1;
  if (!colidx) return width;
  memset(values, 0, sizeof *values * width);
  memcpy(element, around.low, sizeof element);
  do {
    const double coefficient = Coefficient(e, element);
    const Box nodes = InnerNodes(e, element, element);

    memcpy(at, nodes.low, sizeof at);
    do {
      colidx[BoxPlace(&columns, at)] = BoxPlace(&all, at);
      values[BoxPlace(&columns, at)] += coefficient * ElementEntry(e, element, row, at);
    } while (BoxNext(&nodes, at));
  } while (BoxNext(&around, element));
  return width;
}

PetscErrorCode ElementProblem(const Problem *p, Mat *A)
{
  Elements e = {p->degree, p->rows > 0 ? (int)lround((cbrt(p->rows) + 1) / p->degree) : p->edge, p->seed, p->jump};

  PetscFunctionBeginUser;
  PetscCall(CheckSize(p, e.edge, pow((double)e.edge * e.degree * (e.degree + 2), 3)));
  e.side = e.edge * e.degree - 1;
  PetscCall(IntegrateInterval(&e));
  PetscCall(MatrixFromRows(PETSC_COMM_WORLD, e.side * e.side * e.side, 1, ElementRow, &e, A));
  PetscFunctionReturn(0);
}
