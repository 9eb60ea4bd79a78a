/* Reads a Matrix Market file in coordinate format. */
#pragma once
#include <petscmat.h>

/* Collective. Makes an AIJ matrix; entries that are repeated add up, and a pattern file's entries are ones. */
PetscErrorCode MatrixMarketRead(MPI_Comm comm, const char path[], Mat *A);
