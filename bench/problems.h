/* The benchmark's matrices: model problems with random coefficients. docs/benchmarks.md describes each. */
#pragma once
#include <petscmat.h>

typedef struct Problem Problem;
struct Problem {
  const char *name;
  PetscErrorCode (*make)(const Problem *, Mat *);
  int edge;    /* nodes or elements along an edge; for a mesh, its refinements */
  double rows; /* if positive, the edge is the one that comes nearest to this many rows */
  int bs;      /* unknowns at a node */
  int seed;

  /* Grids. */
  int layers;        /* nodes along the third edge; 0 for a cube */
  int points;        /* of the stencil in 3D: 7, 15 (tetrahedra) or 27 */
  double wind;       /* upwind convection; with none the matrix is symmetric positive definite */
  double drop;       /* share of the diagonal edges that are removed */
  int scramble;      /* node numbers are bit-reversed inside runs of this many */
  double anisotropy; /* how much more strongly the layers are coupled than the nodes of one layer, less one */
  double contrast;   /* added to the range of a coefficient's logarithm, which is 2 */
  int hubs;          /* further rows at the end, each coupled to a fixed share of the nodes */

  int degree;           /* of the elements of a cube */
  double jump;          /* if positive, those elements' coefficient is either 1 or this */
  double poisson_ratio; /* of a beam, unless -poisson_ratio gives another */
  PetscBool rcm;        /* a mesh's nodes are renumbered by reverse Cuthill-McKee */
};

/* From NAME[:EDGE[:BLOCK SIZE]][@ROWS]. An empty EDGE is the default one. */
PetscErrorCode ProblemParse(const char text[], Problem *problem);

/* Plain AIJ on PETSC_COMM_WORLD, and the same on any number of ranks. A beam has its rigid-body modes attached. */
PetscErrorCode ProblemMatrix(const Problem *problem, Mat *A);

/* Uniform in (0, 1), and the same on any number of ranks. */
PetscErrorCode ProblemRightHandSide(Mat A, int seed, Vec *b);

/* Colours the blocks of a sequential matrix by first-fit, and gives the system reordered by colour. */
PetscErrorCode ReorderByColor(Mat A, Vec b, Mat *reordered, Vec *reordered_b);
