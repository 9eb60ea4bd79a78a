/* The mirror of a sequential AIJ, BAIJ or SBAIJ matrix: its one copy on the device, which is attached to the Mat. A parallel matrix has a
   mirror for each of its two blocks. Where a call takes a `parent` and a `block`, a sequential matrix is given as both.

   The mirror must never be stale, but a program that holds a pointer to the host's values can write to them without PETSc's knowledge. So
   a change is looked for in three ways:

     what is compared                          when                       cost
     the matrix's key (key.h)                  at every use               none
     a checksum of a sample of the values      at every use               under a microsecond
     a checksum of all the values              at each set-up and solve   a pass over the host's values, which audit.h hides

   Every call leaves device errors for DeviceCheck(). */
#pragma once
#include "gpu/core/checksum.h"
#include "host_matrix.h"
#include "key.h"
#include "plugin/sys/tricks/matrices.h"
#include "plugin/sys/tricks/own_product.h"

typedef enum {
  VALUES_STALE,
  VALUES_CURRENT,   /* they were the host's when the matrix had the mirror's key */
  VALUES_ASSEMBLED, /* they were computed on the device and copied to the host, which may have changed them since */
} MirrorValues;

typedef struct {
  Mirror gpu;
  PetscInt64 pattern_version, values_version; /* from NewVersion(); 0 while nothing is mirrored */
  MirrorValues values;

  /* The host matrix when it was last copied. */
  MatKey key;
  HostShape shape;
  uint64_t index_checksum, sample_checksum;
  uint64_t fingerprint; /* of all the indices, for assembly (plan.h); 0 until it is needed */

  MatKey parent_key, key_under_parent; /* the parent's key and this block's, at the last MatMirrorFindBlock() */
  PetscBool is_diagonal_block;         /* of a parallel matrix, in which the block begins at first_row */
  PetscInt first_row;

  PetscBool untracked;     /* the values lie in the application's array, or have once changed without a new key */
  PetscBool made_by_petsc; /* the arrays are known to be PETSc's, whatever MatGetInfo() suggests */
  PetscBool in_audit;      /* an audit is under way, so products need not compare an untracked matrix */
  OwnProducts products;
} MatMirror;

/* The mirror as it is, perhaps empty. The second call also marks the values as stale if the key of either matrix shows a change. */
PetscErrorCode MatMirrorFind(Mat A, MatMirror **mirror);
PetscErrorCode MatMirrorFindBlock(Mat parent, Mat block, MatMirror **found);
PetscErrorCode MatMirrorDrop(Mat A);

/* The mirror, up to date as far as the key and the sample tell. */
PetscErrorCode MatMirrorGet(Mat A, MatMirror **found);

/* The mirror with its pattern up to date, for a caller that will replace the values. */
PetscErrorCode MatMirrorGetPattern(Mat A, MatMirror **found);

/* Compares all the values with the host's, so that the next MatMirrorGet() is exact. -gpuaij_trust_states limits that to untracked
   matrices. */
PetscErrorCode MatMirrorCompareBlock(Mat parent, Mat block);

/* MatMirrorGet() for a caller that puts off the comparison of all the values. If that comparison is still owed, `unconfirmed` gets the
   values' version, and otherwise 0. The caller makes it by one of the next two ways before it reports a result. */
PetscErrorCode MatMirrorGetToConfirm(Mat parent, Mat block, MatMirror **found, PetscInt64 *unconfirmed);

/* Collective on `comm`. Compares at once, and tells whether A's diagonal block differs from the `unconfirmed` version on any rank. It
   clears that version, so only the first call reads the values. */
PetscErrorCode MatConfirmDiagonalBlock(MPI_Comm comm, Mat A, PetscInt64 *unconfirmed, PetscBool *stale);

/* Has other threads read the host's values between the two calls. The second marks a mirror that differs as stale. */
PetscErrorCode MatMirrorCompareBegin(Mat A, const MatMirror *mirror, Checksum *host);
PetscErrorCode MatMirrorCompareEnd(MatMirror *mirror, Checksum *host);

/* For a kernel that makes new values of an AIJ block, which need not be assembled. The first call gives device memory for them, in the
   host's order. With `keep`, that memory holds the present values. The second call gives the new values to the mirror and to the host. */
PetscErrorCode MatMirrorOpenValues(Mat parent, Mat block, PetscBool keep, Arena *scratch, MatMirror **found, Scalar **values);
PetscErrorCode MatMirrorCloseValues(Mat block, MatMirror *mirror, Scalar *values);

/* Moves `gpu` into the mirror of a sequential AIJ matrix, which has just been copied from it. */
PetscErrorCode MatMirrorAdopt(Mat A, Mirror *gpu);
