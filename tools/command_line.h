/* The options on the command line, apart from those that PETSc inherits from PETSC_OPTIONS and petscrc files.
   Inherited ones are meant for all of a user's programs, and so say nothing about this matrix. */
#pragma once
#include <petscsys.h>

/* Collective. */
PetscErrorCode CommandLineRead(int argc, char **argv);
PetscErrorCode CommandLineDestroy(void);

/* It includes any file that the command line names with -options_file. */
PetscOptions CommandLine(void);
