/* What the generators share. Each describes one row at a time, so that threads and ranks can split the work. */
#pragma once
#include "problems.h"

enum { MOST_BS = 16 };

/* Returns the number of columns in each of a node's scalar rows. Unless `colidx` is NULL, it also writes those rows, one
   after the other and with sorted columns. It is called from several threads. */
typedef PetscInt RowFunction(const void *context, PetscInt node, PetscInt colidx[], PetscScalar values[]);

/* Collective. */
PetscErrorCode MatrixFromRows(MPI_Comm comm, PetscInt nodes, PetscInt bs, RowFunction *row, const void *context, Mat *A);

/* Collective. Every rank has all of A, and `perm` lists its rows in their new order. Blocks must stay together. */
PetscErrorCode Reorder(MPI_Comm comm, Mat A, const PetscInt perm[], Mat *reordered);

/* Uniform in (0, 1), and a function of its arguments alone. */
double Draw(uint64_t seed, uint64_t a, uint64_t b);

/* The same in [0, 1), for a place in a grid. The times of hypre and AmgX were taken on `strata` and `beam` with these very numbers. */
double DrawAt(uint64_t seed, uint64_t x, uint64_t y, uint64_t z);

/* Refuses a problem that has no entries, or more than an int counts. */
PetscErrorCode CheckSize(const Problem *problem, int edge, double entries);

PetscErrorCode GridProblem(const Problem *problem, Mat *A);
PetscErrorCode ElementProblem(const Problem *problem, Mat *A);
PetscErrorCode StrataProblem(const Problem *problem, Mat *A);
PetscErrorCode BeamProblem(const Problem *problem, Mat *A);
PetscErrorCode MeshProblem(const Problem *problem, Mat *A);
