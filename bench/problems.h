/* The benchmark's matrices: model problems in which every edge has a random coefficient of its own. */
#pragma once
#include <petscmat.h>

typedef struct {
  const char *name;
  int edge, dimensions;
  int bs;       /* unknowns at a node */
  int points;   /* of the stencil in 3D: 7, 15 (tetrahedra) or 27 */
  double wind;  /* upwind convection; with none the matrix is symmetric positive definite */
  double drop;  /* share of the diagonal edges that are removed */
  int scramble; /* node numbers are bit-reversed inside runs of this many */
  int seed;
} Problem;

/* From NAME[:EDGE[:BLOCK SIZE]]. */
PetscErrorCode ProblemParse(const char text[], Problem *problem);

/* Plain AIJ on PETSC_COMM_WORLD. */
PetscErrorCode ProblemMatrix(const Problem *problem, Mat *A);

/* Uniform in (0, 1), and the same on any number of ranks. */
PetscErrorCode ProblemRightHandSide(Mat A, int seed, Vec *b);

/* Colours the blocks of a sequential matrix by first-fit. If asked, also gives the system reordered by colour. */
PetscErrorCode FirstFit(Mat A, Vec b, int *colors, Mat *reordered, Vec *reordered_b);
