/* Times one configuration on one system, through PETSc's public calls, and checks each answer on the host. */
#pragma once
#include <petscksp.h>

typedef enum { MULT, NEW_VALUES, SET_UP, REFACTOR, APPLY, APPLY_EIGHT, SOLVE, TOTAL, COLORING, PHASES } Phase;
#define PHASE(phase) (1U << (phase))

typedef struct {
  Mat A; /* plain AIJ */
  Vec b;
  PetscBool symmetric;
} System;

typedef struct {
  double ms[PHASES]; /* 0 where not measured, and infinite for a solve that did not converge */
  PetscInt iterations, colors;
  PetscReal residual;
  double memory_ratio; /* device bytes of matrix and factor over the CSR's; 0 if not known */
} Result;

typedef struct {
  const char *label;
  MatType mat_type;
  const char *options;   /* of the KSP, or of the MatColoring */
  const char *reference; /* options of the same preconditioner on the CPU; NULL to check only the solve */
  PetscBool host_vectors;
  PetscBool precolored;                               /* works on a system that was reordered by colour beforehand, untimed */
  PetscBool resident;                                 /* uses the gpu* Krylov methods */
  PetscErrorCode (*direct)(const System *, Result *); /* for a peer that PETSc does not call */
} Configuration;

PetscErrorCode Measure(const System *system, const Configuration *configuration, unsigned phases, Result *result);

/* Wall-clock milliseconds, once the device and all ranks have finished their work. */
double Now(void);

/* The mean of repeated calls, after one that is not timed. */
#define TIME_REPEATED(ms, call)                                                                                                            \
  do {                                                                                                                                     \
    PetscCall(call);                                                                                                                       \
    const double start_ = Now();                                                                                                           \
    for (int repeat_ = 0; repeat_ < REPEATS; repeat_++) PetscCall(call);                                                                   \
    (ms) = (Now() - start_) / REPEATS;                                                                                                     \
  } while (0)
enum { REPEATS = 20 };

/* The best of up to TRIES calls, each after its untimed preparation. Slow calls get fewer tries. */
#define TIME_BEST(ms, prepare, call)                                                                                                       \
  for (int tries_ = 0; tries_ < TRIES && (tries_ == 0 || tries_ * (ms) < ENOUGH_MS); tries_++) {                                           \
    PetscCall(prepare);                                                                                                                    \
    const double start_ = Now();                                                                                                           \
    PetscCall(call);                                                                                                                       \
    const double time_ = Now() - start_;                                                                                                   \
    (ms) = tries_ == 0 || time_ < (ms) ? time_ : (ms);                                                                                     \
  }

enum { TRIES = 3, ENOUGH_MS = 500 };

/* Raises an error, which begins with `what`, unless x is within a relative tolerance of the reference. */
PetscErrorCode ExpectClose(const char what[], Vec x, Vec reference, double tolerance);

/* Compares x with the same preconditioner applied to b on the CPU. */
PetscErrorCode ExpectApplication(const System *system, const char options[], Vec x, double tolerance);

/* Takes the colours in either form; the other is NULL. */
PetscErrorCode ExpectValidColors(Mat A, const int colors[], const ISColoringValue short_colors[]);

/* cuSPARSE's own routines, called directly. They exist where PETSc has CUDA. */
PetscErrorCode MeasureBsrilu02(const System *system, Result *result);
PetscErrorCode MeasureCsrcolor(const System *system, Result *result);
