/* The files of gpuaij-solve: reading whichever format one has, and writing a solution. */
#pragma once
#include "input.h"

/* Reads Matrix Market or PETSc binary, by the first bytes. */
Parser AnyFormatParse;

/* Collective. Fails if a solution could not be written to `path`, or would replace one of the inputs, which end in NULL. */
PetscErrorCode CheckSolutionPath(MPI_Comm comm, const char path[], const char *const inputs[]);

/* Collective. Writes PETSc binary if the name ends in .bin or .petsc, and otherwise Matrix Market, with every digit. */
PetscErrorCode WriteSolution(Vec x, const char path[]);
