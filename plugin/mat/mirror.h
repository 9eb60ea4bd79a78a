/* The one mirror of a sequential AIJ, BAIJ or SBAIJ matrix: found from the Mat, and never stale. */
#pragma once
#include "gpu/mirror.h"
#include "plugin/device.h"

/* Everything that tells a new pattern from the mirrored one. */
typedef struct {
  PetscObjectId id;
  PetscObjectState nonzero_state;
  PetscInt64 rows, cols, entries, bs, reading;
  uint64_t hash; /* of a block format, which can be preallocated anew without a new nonzero state */
} PatternKey;

typedef struct {
  Mirror gpu;
  PetscInt64 pattern_version; /* 0 while nothing is mirrored */
  PetscInt64 values_version;
  PatternKey key;
  uint64_t fingerprint; /* of the pattern, for assembly; 0 until it is needed */
  PetscObjectState state;
  PetscBool values_current;
  struct {
    PetscObjectId parent;
    PetscObjectState parent_state, own_state;
  } seen;                      /* when the matrix was last reached through a parallel one */
  PetscBool is_diagonal_block; /* of a parallel matrix, and then: */
  PetscInt first_row;
} MatMirror;

/* A positive number that the process has not used before. */
PetscInt64 NewVersion(void);

PetscErrorCode MatIsMirrorable(Mat A, PetscBool *mirrorable);

/* The mirror as it is, perhaps empty. */
PetscErrorCode MatMirrorFind(Mat A, MatMirror **mirror);

/* The mirror, up to date. Device errors are left for DeviceCheck(). */
PetscErrorCode MatMirrorGet(Mat A, MatMirror **found);
/* The same for one of the two blocks of a parallel matrix, or with `parent` itself for a sequential one. */
PetscErrorCode MatMirrorGetPart(Mat parent, Mat part, MatMirror **found);
PetscErrorCode MatMirrorDrop(Mat A);

/* For work that changes the values on the host and on the device together.

   MatMirrorFindPart() copies nothing; afterwards values_current says whether the mirror is up to date. The next two copy
   the pattern, and then the values, if those are not; the matrix need not be assembled. */
PetscErrorCode MatMirrorFindPart(Mat parent, Mat part, MatMirror **found);
PetscErrorCode MatMirrorUpdatePattern(Mat part, MatMirror *mirror);
PetscErrorCode MatMirrorUpdateValues(Mat part, MatMirror *mirror);

/* Declares that the device has the host's values, from inside an operation. PETSc counts a change once that returns: one
   for the parent, and `part_changes` for its blocks. Counting too many would hide a later change. */
void MatMirrorAccept(Mat parent, Mat part, int part_changes, MatMirror *mirror);

/* Gives a new sequential AIJ matrix the mirror that it was copied from. */
PetscErrorCode MatMirrorAdopt(Mat A, Mirror *gpu);

/* MatRetrieveValues() is the one change that older releases make without a new state. After this it makes one. */
PetscErrorCode MatWatchRetrievedValues(Mat A);

uint64_t HashIndices(uint64_t hash, const PetscInt words[], PetscInt count);

/* A copy of PetscInts as ints, to be freed with PetscFree(). */
PetscErrorCode IndicesToInt(PetscInt count, const PetscInt from[], int *to[]);
