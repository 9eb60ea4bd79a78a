/* The files of gpuaij-solve: reading whichever format one has, and writing a solution. */
#pragma once
#include "input.h"

/* Reads Matrix Market or PETSc binary, by the first bytes. */
Parser AnyFormatParse;

/* Whether `path` is a file that begins as either format does. */
PetscBool HoldsMatrixOrVector(const char path[]);

/* Collective. The block size that MatView() left beside a binary file with a square matrix of `rows` rows, or else 1. */
PetscErrorCode ReadBlockSize(MPI_Comm comm, const char matrix[], PetscInt rows, PetscInt *block_size);

/* Collective. Fails if a solution could not be written to `path`, or would replace an input or its .info. The inputs end in NULL. */
PetscErrorCode CheckSolutionPath(MPI_Comm comm, const char path[], const char *const inputs[]);

/* Collective. Writes PETSc binary if the name ends in .bin or .petsc, and otherwise Matrix Market, with every digit. */
PetscErrorCode WriteSolution(Vec x, const char path[]);
