/* The parts of a set-up that work on one level. Each function computes values; those named "plan" make patterns and room first. */
#pragma once
#include "aggregate.h"
#include "hierarchy.h"
#include "level_tasks.h"

/* A level's values in doubles, which are needed only during a set-up. */
typedef struct {
  Arena arena;
  Panels matrix;
  double *mass;
  Scalar *diagonal, *inverse; /* D and D^-1 */
  LevelReport *report;
} Values;

/* smoother.c */
void level_invert_diagonal(Values *values, bool is_first);
void level_plan_smoother(Hierarchy *h, Level *level, const Values *values);
/* Fills the cycle's matrix and the factor, and queues the power method. Returns false if the factorization has failed. */
bool level_compute_smoother(const Hierarchy *h, Level *level, const Values *values);
/* The spectral radius that the power method has found. It is not finite if a value of the matrix is not. */
double growth_radius(Growth growth);
/* Stores left * from * right, as in ScaleBlocksTask. */
void panels_scale(Device *device, const Matrix *to, const Panels *from, const Scalar *left, const Scalar *right);

/* coarsest.c */
void level_plan_inverse(Hierarchy *h, Level *level);
void level_compute_inverse(Level *level, const Values *values);

/* transfer.c */
/* Makes the patterns of both transfers and of the next level, whose `pattern`, `bs` and `modes` it sets. */
void level_plan_transfers(Hierarchy *h, Level *level, const Pattern *graph, int aggregates);
/* Returns the prolongator, in values->arena. Fills the cycle's restriction, and the next level's matrix and masses. */
Panels level_compute_transfers(Level *level, Values *values, double radius, Values *next);
