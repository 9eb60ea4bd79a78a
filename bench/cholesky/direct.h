/* A direct solver, as the benchmark drives it. */
#pragma once
#include <petscmat.h>

typedef struct {
  const char *name;
  MatType mat_type;
  /* Takes a matrix whose entries are on the device already. */
  PetscErrorCode (*open)(Mat A, void **state);
  PetscErrorCode (*analyse)(void *state);
  PetscErrorCode (*factor)(void *state);
  PetscErrorCode (*solve)(void *state, Mat B, Mat X);
  PetscErrorCode (*close)(void *state, double *entries); /* of the factor; 0 if not known */
  PetscBool slow;                                        /* is analysed once, and takes one column */
} Direct;

/* Those that this build has, up to one without a name. */
extern const Direct peers[];

/* What is in use on the whole GPU; 0 without one. */
double DeviceBytes(void);
