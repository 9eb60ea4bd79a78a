/* Times one configuration on one system, through PETSc's public calls, and checks each answer on the host. */
#pragma once
#include "system.h"
#include "timing.h"

/* docs/benchmarks.md says what each one times. */
typedef enum {
  MULT,
  MULT_TRANSPOSE,
  NEW_VALUES,
  FIRST_SET_UP,
  SET_UP,
  REFACTOR,
  APPLY,
  APPLY_EIGHT,
  ITERATION,
  SOLVE,
  TOTAL,
  REFACTOR_TOTAL,
  COLORING,
  PHASES
} Phase;
#define PHASE(phase) (1U << (phase))

typedef struct {
  double ms[PHASES]; /* 0 where not measured, and infinite for a solve that did not converge */
  PetscBool stopped; /* the solve was cut off, so its time is a lower bound */
  PetscInt iterations, colors;
  PetscReal residual;
  double memory_ratio;    /* device bytes of matrix and factor over the CSR's; 0 if not known */
  double hierarchy_ratio; /* device bytes of a multigrid hierarchy over the matrix's; 0 if there is none */
} Result;

typedef struct {
  const char *label;
  MatType mat_type;
  const char *options;   /* of the KSP, or of the MatColoring */
  const char *reference; /* options of the same preconditioner on the CPU; NULL to check only the solve */
  PetscBool host_vectors;
  PetscBool precolored;                         /* works on a system that was reordered by colour beforehand, untimed */
  PetscBool resident;                           /* uses the gpu* Krylov methods */
  PetscErrorCode (*direct)(System *, Result *); /* for a peer that PETSc does not call */
} Configuration;

/* A solve that has not converged in `limit_ms` is cut off. After an error, the result holds what was measured before it. */
PetscErrorCode Measure(System *system, const Configuration *configuration, unsigned phases, double limit_ms, Result *result);

/* cuSPARSE's own routines, called directly. They exist where PETSc has CUDA. */
PetscErrorCode MeasureBsrilu02(System *system, Result *result);
PetscErrorCode MeasureCsrcolor(System *system, Result *result);
