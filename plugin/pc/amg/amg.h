/* What the files of gpuamg share. */
#pragma once
#include "gpu/amg/hierarchy.h"
#include "plugin/mat/mirror.h"
#include "plugin/pc/factor/factored.h"
#include <petsc/private/pcimpl.h>

/* From PCSetCoordinates(). */
typedef struct {
  PetscInt dimension, count;
  PetscReal *values;
} Coordinates;

typedef struct {
  AmgOptions options;
  Coordinates coordinates;
  Hierarchy gpu;

  /* What the hierarchy was made from. */
  PetscInt64 pattern_version; /* of the mirror; 0 if the next set-up must build a new hierarchy */
  PetscObjectId near_null_space;
  MatKey key; /* of the diagonal block */

  PetscInt builds, refreshes; /* on this rank */
  PetscBool refreshed;        /* on some rank, the aggregates were made for other values */
  PetscReal built_rate;       /* the iterations for each digit, in the last solve with aggregates of the matrix's own; 0 if unknown */
  PetscBool outdated;         /* the settings have changed, or convergence has decayed, since the last set-up */
  PetscBool in_solve;

  PetscBool failed;
  char message[FAILURE_MESSAGE_BYTES];
} PC_GPUAMG;

/* modes.c. The near-null space of this rank's rows, for nodes of size bs. Device errors are left for DeviceCheck(). */
PetscErrorCode PCSetCoordinates_GPUAMG(PC pc, PetscInt dimension, PetscInt count, PetscReal coordinates[]);
PetscErrorCode AmgGetModes(PC pc, PetscInt bs, Arena *scratch, Modes *modes);

/* options.c */
AmgOptions AmgDefaultOptions(void);
PetscErrorCode PCSetFromOptions_GPUAMG(PC pc, OptionItems PetscOptionsObject);
extern const char *const AmgSmoothers[];

/* report.c. Both are collective. The first gives all ranks the failure of the lowest rank that has one. */
PetscErrorCode AmgShareOutcome(PC pc, AmgOutcome outcome);
PetscErrorCode PCView_GPUAMG(PC pc, PetscViewer viewer);
