/* The near-null space of gpuamg: the rigid-body modes of the nodes' coordinates, or the vectors of MatSetNearNullSpace(). */
#include "amg.h"
#include "gpu/amg/level_tasks.h"

PetscErrorCode PCSetCoordinates_GPUAMG(PC pc, PetscInt dimension, PetscInt count, PetscReal coordinates[])
{
  PC_GPUAMG *amg = pc->data;

  PetscFunctionBegin;
  PetscCheck(dimension >= 1 && dimension <= 3, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_OUTOFRANGE,
             "gpuamg takes coordinates in 1, 2 or 3 dimensions, not in %" PetscInt_FMT, dimension);
  PetscCall(PetscFree(amg->coordinates.values));
  amg->coordinates = (Coordinates){dimension, count};
  PetscCall(PetscMalloc1(dimension * count, &amg->coordinates.values));
  PetscCall(PetscArraycpy(amg->coordinates.values, coordinates, dimension * count));
  amg->outdated = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node's first unknowns are its displacements. The modes are a constant for each unknown, and a rotation for each pair of axes, about
   the nodes' centre so that no digits are lost. As in PETSc's gamg, coordinates may also be given for every row. */
static PetscErrorCode RigidBodyModes(const Coordinates *given, PetscInt rows, PetscInt bs, Arena *scratch, Modes *modes)
{
  const PetscInt dimension = given->dimension, nodes = rows / bs, stride = given->count == nodes ? dimension : bs * dimension;
  const PetscInt count = bs + dimension * (dimension - 1) / 2;
  PetscReal centre[3] = {0};

  PetscFunctionBegin;
  Scalar *host = ARENA_HOST(scratch, Scalar, rows * count), *values = ARENA_NEW(scratch, Scalar, rows * count);
  if (!host) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscArrayzero(host, rows * count));
  for (PetscInt node = 0; node < nodes; node++)
    for (PetscInt axis = 0; axis < dimension; axis++) centre[axis] += given->values[node * stride + axis] / (PetscReal)nodes;
  for (PetscInt node = 0; node < nodes; node++) {
    const PetscReal *place = given->values + node * stride;
    Scalar *block = host + (size_t)node * bs * count;

    for (PetscInt r = 0; r < bs; r++) block[r * count + r] = 1;
    for (PetscInt mode = bs; mode < count; mode++) {
      const PetscInt from = mode - bs, to = (from + 1) % dimension;

      block[from * count + mode] = centre[to] - place[to];
      block[to * count + mode] = place[from] - centre[from];
    }
  }
  device_upload(scratch->device, values, host, sizeof(Scalar) * rows * count);
  *modes = (Modes){(int)count, values};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GivenModes(MatNullSpace space, PetscInt rows, Arena *scratch, Modes *modes)
{
  const int count = (int)space->n + (int)space->has_cnst;

  PetscFunctionBegin;
  Scalar *values = ARENA_NEW(scratch, Scalar, (size_t)rows * count);
  if (space->has_cnst) DEVICE_LAUNCH(scratch->device, place_mode, (int)rows, 1, &(PlaceModeTask){NULL, values, count, count - 1});
  for (int mode = 0; mode < space->n; mode++) {
    PetscInt length;
    Array array;

    PetscCall(VecGetLocalSize(space->vecs[mode], &length));
    PetscCheck(length == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
               "A vector of the near-null space has %" PetscInt_FMT " entries on this rank, and the matrix has %" PetscInt_FMT " rows",
               length, rows);
    PetscCall(ArrayOpen((PetscObject)space->vecs[mode], ACCESS_READ, OWN_MEMORY, &array));
    DEVICE_LAUNCH(scratch->device, place_mode, (int)rows, 1, &(PlaceModeTask){array.device.values, values, count, mode});
    PetscCall(ArrayClose(&array));
  }
  *modes = (Modes){count, values};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The default modes, a constant for each unknown, hold the constant vector too. */
PetscErrorCode AmgGetModes(PC pc, PetscInt bs, Arena *scratch, Modes *modes)
{
  const Coordinates *coordinates = &((PC_GPUAMG *)pc->data)->coordinates;
  const PetscInt rows = pc->pmat->rmap->n;
  MatNullSpace space;

  PetscFunctionBegin;
  *modes = (Modes){0};
  PetscCall(MatGetNearNullSpace(pc->pmat, &space));
  PetscCheck(!coordinates->dimension || coordinates->count * bs == rows || coordinates->count == rows, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "PCSetCoordinates() gave %" PetscInt_FMT " nodes for %" PetscInt_FMT " rows in blocks of %" PetscInt_FMT
             ". MatSetBlockSize() sets the unknowns of a node",
             coordinates->count, rows, bs);
  if (coordinates->dimension > 1 && bs >= coordinates->dimension) PetscCall(RigidBodyModes(coordinates, rows, bs, scratch, modes));
  else if (space && space->n > 0) PetscCall(GivenModes(space, rows, scratch, modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
