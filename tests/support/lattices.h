/* Diffusion and elasticity on a box of nodes, with the traits that trouble multigrid. */
#pragma once
#include "support.h"

typedef enum {
  HELD,          /* the nodes on the side x = 0 are tied to the ground */
  FLOATING,      /* the matrix is singular */
  IDENTITY_ROWS, /* that side has the rows of the identity, and keeps its columns */
  PENALTY,       /* that side has 1e30 on the diagonal */
} Boundary;

typedef struct {
  int size[3]; /* zero stands for one */
  int bs;      /* coupled unknowns of a node, which all diffuse */
  Boundary boundary;
  PetscBool corners;   /* 27 points, not 7 */
  PetscBool truss;     /* bars join all 27 points, and a node has a displacement for each dimension */
  PetscBool idle_rank; /* the second rank owns no rows */
  double stretch[3];   /* multiplies the couplings along each axis; zero stands for one */
  double jump;         /* multiplies the couplings inside separate cubes of JUMP_EDGE nodes along each axis */
  double wind;         /* upwind convection along x and y */
  double twist;        /* in complex builds, the angle of the couplings along x, which makes the matrix Hermitian */
  int part_rows;       /* the box is cut along y into parts with so many rows of nodes */
  int hubs;            /* further nodes at the end, each coupled to every third node */
  int seed;            /* unless zero, each coupling is multiplied by a random number between 0.5 and 1.5 */
} Lattice;

enum { JUMP_EDGE = 5, MOST_LATTICE_BS = 10 };

static inline int LatticeDimension(const Lattice *l)
{
  return l->size[2] > 1 ? 3 : l->size[1] > 1 ? 2 : 1;
}

static inline int LatticeBlockSize(const Lattice *l)
{
  return l->truss ? LatticeDimension(l) : PetscMax(l->bs, 1);
}

/* Without the hubs. */
static inline int LatticeNodes(const Lattice *l)
{
  return l->size[0] * PetscMax(l->size[1], 1) * PetscMax(l->size[2], 1);
}

static inline int LatticePlace(const Lattice *l, PetscInt node, int axis)
{
  for (int d = 0; d < axis; d++) node /= PetscMax(l->size[d], 1);
  return (int)(node % PetscMax(l->size[axis], 1));
}

static inline PetscBool IsStiff(const Lattice *l, PetscInt node)
{
  PetscBool stiff = (PetscBool)(l->jump > 0);

  for (int d = 0; stiff && d < LatticeDimension(l); d++) stiff = (PetscBool)(LatticePlace(l, node, d) / JUMP_EDGE % 2);
  return stiff;
}

/* The neighbour that lies a step away, or -1. */
static inline PetscInt LatticeNeighbour(const Lattice *l, const int at[3], const int step[3])
{
  const int distance = abs(step[0]) + abs(step[1]) + abs(step[2]);
  PetscInt other = 0;

  if (distance == 0 || (distance > 1 && !l->corners && !l->truss)) return -1;
  for (int d = 2; d >= 0; d--) {
    if (at[d] + step[d] < 0 || at[d] + step[d] >= PetscMax(l->size[d], 1)) return -1;
    other = other * PetscMax(l->size[d], 1) + at[d] + step[d];
  }
  return l->part_rows && (at[1] + step[1]) / l->part_rows != at[1] / l->part_rows ? -1 : other;
}

/* Subtracts a spring's block from the coupling, turned by the phase, and adds it to the node's own block. */
static inline PetscErrorCode AddSpring(Mat A, const Lattice *l, PetscInt node, PetscInt other, const int step[3], double stiffness,
                                       PetscScalar phase, PetscScalar own[])
{
  const int bs = LatticeBlockSize(l);
  PetscScalar block[MOST_LATTICE_BS * MOST_LATTICE_BS];

  if (l->seed) stiffness *= 0.5 + Uniform(l->seed, PetscMin(node, other), PetscMax(node, other));
  for (int r = 0; r < bs; r++)
    for (int c = 0; c < bs; c++) {
      const double value = stiffness * (l->truss ? step[r] * step[c] : r == c ? 1 + r : 0.5 / (1 + r + c));

      own[r * bs + c] += value;
      block[r * bs + c] = -value * phase;
    }
  return MatSetValuesBlocked(A, 1, &node, 1, &other, block, INSERT_VALUES);
}

static inline PetscErrorCode AddLatticeNode(Mat A, const Lattice *l, PetscInt node)
{
  const int bs = LatticeBlockSize(l), nodes = LatticeNodes(l);
  const int at[] = {LatticePlace(l, node, 0), LatticePlace(l, node, 1), LatticePlace(l, node, 2)};
  const PetscBool on_side = (PetscBool)(node < nodes && at[0] == 0), coupled = (PetscBool)(!on_side || l->boundary != IDENTITY_ROWS);
  PetscScalar own[MOST_LATTICE_BS * MOST_LATTICE_BS];

  PetscCall(PetscArrayzero(own, bs * bs));
  for (int s = 0; coupled && node < nodes && s < 27; s++) {
    const int step[] = {s % 3 - 1, s / 3 % 3 - 1, s / 9 - 1};
    const PetscInt other = LatticeNeighbour(l, at, step);

    if (other < 0) continue;
    const double angle = PetscDefined(USE_COMPLEX) ? l->twist * step[0] : 0, parts[] = {cos(angle), sin(angle)};
    double stiffness = IsStiff(l, node) && IsStiff(l, other) ? l->jump : 1;
    PetscScalar phase;

    for (int d = 0; d < 3; d++) stiffness *= step[d] && l->stretch[d] != 0 ? l->stretch[d] : 1;
    stiffness += step[0] < 0 ? l->wind : step[1] < 0 ? l->wind / 2 : 0;
    memcpy(&phase, parts, sizeof phase);
    PetscCall(AddSpring(A, l, node, other, step, stiffness, phase, own));
  }
  for (PetscInt other = node < nodes ? nodes : 0; coupled && other < (node < nodes ? nodes + l->hubs : nodes); other++)
    if ((node + other) % 3 == 0) PetscCall(AddSpring(A, l, node, other, (int[]){1, 1, 1}, 0.01, 1, own));
  for (int r = 0; on_side && l->boundary != FLOATING && r < bs; r++) own[r * bs + r] += l->boundary == PENALTY ? 1e30 : 1 + l->wind;
  return MatSetValuesBlocked(A, 1, &node, 1, &node, own, INSERT_VALUES);
}

/* Plain AIJ, and the same on any number of ranks. */
static inline PetscErrorCode LatticeMatrix(Lattice l, Mat *A)
{
  const int bs = LatticeBlockSize(&l), nodes = LatticeNodes(&l), all = nodes + l.hubs, idle = l.idle_rank && ranks > 1;
  const int points = l.corners || l.truss ? (int)pow(3, LatticeDimension(&l)) : 7, workers = ranks - idle;
  const PetscInt local = idle && rank == 1 ? 0 : all / workers + (rank - (idle && rank > 1) < all % workers);
  PetscInt end, *inside, *outside;

  PetscCallMPI(MPI_Scan(&local, &end, 1, MPIU_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscMalloc2(local, &inside, local, &outside));
  for (PetscInt i = 0; i < local; i++) {
    const PetscInt length = end - local + i < nodes ? points + l.hubs : nodes / 3 + 2;

    inside[i] = PetscMin(length, local);
    outside[i] = PetscMin(length, all - local);
  }
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetSizes(*A, local * bs, local * bs, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatXAIJSetPreallocation(*A, bs, inside, outside, NULL, NULL));
  PetscCall(PetscFree2(inside, outside));
  for (PetscInt node = end - local; node < end; node++) PetscCall(AddLatticeNode(*A, &l, node));
  PetscCall(Assemble(*A));
  return 0;
}

/* The places of a truss's nodes, laid out as its displacements. */
static inline PetscErrorCode TrussCoordinates(Lattice l, Mat A, Vec *coordinates)
{
  const int dimension = LatticeDimension(&l);
  PetscScalar *values;
  PetscInt first, end;

  PetscCall(MatCreateVecs(A, coordinates, NULL));
  PetscCall(VecGetOwnershipRange(*coordinates, &first, &end));
  PetscCall(VecGetArrayWrite(*coordinates, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = LatticePlace(&l, row / dimension, (int)(row % dimension));
  return VecRestoreArrayWrite(*coordinates, &values);
}

/* Gives a truss its rigid-body modes as the near-null space. */
static inline PetscErrorCode AttachRigidBodyModes(Lattice l, Mat A)
{
  MatNullSpace space;
  Vec coordinates;

  PetscCall(TrussCoordinates(l, A, &coordinates));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &space));
  PetscCall(MatSetNearNullSpace(A, space));
  PetscCall(MatNullSpaceDestroy(&space));
  return VecDestroy(&coordinates);
}
