/* The pressure in an oil reservoir: finite volumes on flat cells, in rock whose permeability spans six decades.

   Nothing flows through the boundary, and only five wells fix the pressure: one in each corner and one in the middle.
   With edge n there are 2n x 2n x n/4 cells. */
#include "generators.h"

enum { VERTICAL_COUPLING = 30 };

typedef struct {
  PetscInt size[3];
  int seed;
} Reservoir;

/* Two decades come from the stratum, which is three cells thick, three from a patch of 12 x 20 x 2 cells, and one from the cell. */
static double Permeability(const Reservoir *r, const PetscInt cell[])
{
  const double stratum = DrawAt(r->seed, cell[2] / 3, 0, 1), patch = DrawAt(r->seed + 1, cell[0] / 12, cell[1] / 20, cell[2] / 2);

  return pow(10, 2 * stratum + 3 * patch + DrawAt(r->seed + 2, cell[0], cell[1], cell[2]) - 3);
}

static PetscBool HasWell(const Reservoir *r, const PetscInt cell[])
{
  PetscBool corner = PETSC_TRUE, middle = PETSC_TRUE;

  for (int d = 0; d < 2; d++) {
    if (cell[d] > 0 && cell[d] < r->size[d] - 1) corner = PETSC_FALSE;
    if (cell[d] != r->size[d] / 2) middle = PETSC_FALSE;
  }
  return (PetscBool)(corner || middle);
}

/* Two cells are coupled by the harmonic mean of their permeabilities. */
static PetscInt CellRow(const void *context, PetscInt row, PetscInt colidx[], PetscScalar values[])
{
  static const struct {
    int axis, step;
  } stencil[] = {{2, -1}, {1, -1}, {0, -1}, {0, 0}, {0, 1}, {1, 1}, {2, 1}};
  const Reservoir *r = context;
  const PetscInt n = r->size[0], cell[] = {row % n, row / n % n, row / n / n};
  const double own = colidx ? Permeability(r, cell) : 0;
  double diagonal = HasWell(r, cell) ? own : 0;
  PetscInt width = 0, diagonal_place = 0;

  for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(stencil); s++) {
    const int axis = stencil[s].axis;
    PetscInt neighbour[] = {cell[0], cell[1], cell[2]};

    neighbour[axis] += stencil[s].step;
    if (neighbour[axis] < 0 || neighbour[axis] >= r->size[axis]) continue;
    const PetscInt place = width++;
    if (!colidx) continue;
    colidx[place] = neighbour[0] + n * (neighbour[1] + n * neighbour[2]);
    if (stencil[s].step) {
      const double other = Permeability(r, neighbour), flux = (axis == 2 ? VERTICAL_COUPLING : 1) * 2 * own * other / (own + other);

      values[place] = -flux;
      diagonal += flux;
    } else {
      diagonal_place = place;
    }
  }
  if (colidx) values[diagonal_place] = diagonal;
  return width;
}

PetscErrorCode StrataProblem(const Problem *p, Mat *A)
{
  const int edge = p->rows > 0 ? (int)lround(cbrt(p->rows)) : p->edge, layers = edge / 4;

  PetscFunctionBeginUser;
  PetscCall(CheckSize(p, edge, 7 * pow(2.0 * edge, 2) * layers));
  const Reservoir r = {{2 * (PetscInt)edge, 2 * (PetscInt)edge, layers}, p->seed};
  PetscCall(MatrixFromRows(PETSC_COMM_WORLD, r.size[0] * r.size[1] * r.size[2], 1, CellRow, &r, A));
  PetscFunctionReturn(0);
}
