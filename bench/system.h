/* A linear system on the host, solvers for it, and the answers that those are checked against. */
#pragma once
#include <petscksp.h>

enum { MOST_ANSWERS = 8 };

typedef struct System System;
struct System {
  Mat A; /* plain AIJ */
  Vec b, product;
  PetscBool symmetric;
  System *colored; /* the same, reordered by colour, once it is asked for */
  struct {
    const char *options;
    Vec x;
  } answers[MOST_ANSWERS];
  Mat converted; /* the last copy of A in another type */
  MatType converted_type;
};

/* From a problem's name, or from a file. */
PetscErrorCode SystemMake(const char name[], PetscBool is_file, System *system);
PetscErrorCode SystemColored(System *system, System **colored);

/* A copy, with the near-null space, that the system keeps until another type is asked for, or it is released. */
PetscErrorCode SystemConvert(System *system, MatType type, Mat *A);
PetscErrorCode SystemRelease(System *system);
PetscErrorCode SystemDestroy(System *system);

/* Gives the object a prefix that has only these options, and then those of -options. The same options share one prefix, since
   PETSc 3.18 holds only 512. */
PetscErrorCode UseOptions(PetscObject object, const char options[]);

/* Replaces *ksp. Unless the options say otherwise it is CG or BiCGStab, as the matrix needs; gpuaij's own if `resident`. */
PetscErrorCode NewSolver(const System *system, Mat A, PetscBool resident, const char options[], KSP *ksp);

/* Collective. Raises an error if a factorization has failed. */
PetscErrorCode ExpectSetUp(KSP ksp);

/* Compares x with the same preconditioner applied to b on the CPU, which is done once for each system. Under -check 0
   the first x stands in for the CPU's. */
PetscErrorCode ExpectApplication(System *system, const char options[], Vec x, double tolerance);

/* Takes the colours in either form; the other is NULL. */
PetscErrorCode ExpectValidColors(Mat A, const int colors[], const ISColoringValue short_colors[]);
