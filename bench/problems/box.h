/* Boxes of a grid in three dimensions, in lexicographic order. */
#pragma once
#include <petscsys.h>

/* The nodes or elements between two corners, both included. */
typedef struct {
  PetscInt low[3], high[3];
} Box;

/* Steps through a box from its lowest corner, and returns whether `at` is still inside. */
static inline PetscBool BoxNext(const Box *box, PetscInt at[])
{
  for (int d = 0; d < 3; d++) {
    if (++at[d] <= box->high[d]) return PETSC_TRUE;
    at[d] = box->low[d];
  }
  return PETSC_FALSE;
}

/* How many steps BoxNext() takes to reach `at`. */
static inline PetscInt BoxPlace(const Box *box, const PetscInt at[])
{
  PetscInt place = 0;

  for (int d = 2; d >= 0; d--) place = place * (box->high[d] - box->low[d] + 1) + at[d] - box->low[d];
  return place;
}
