/* Finds a matrix's mirror, and keeps its pattern and values those of the host. */
#include "mirror.h"
#include "plugin/sys/attach.h"
#include "plugin/sys/ranks.h"

static const char attached_name[] = "GpuaijMirror";

static PetscErrorCode MatMirrorDestroy(void *data)
{
  MatMirror *mirror = data;

  PetscFunctionBegin;
  mirror_free(&mirror->gpu);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorFind(Mat A, MatMirror **mirror)
{
  PetscFunctionBegin;
  PetscCall(Attached((PetscObject)A, attached_name, sizeof **mirror, MatMirrorDestroy, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MarkStale(MatMirror *mirror)
{
  if (mirror->values == VALUES_CURRENT) mirror->values = VALUES_STALE;
}

/* Some operations on a parallel matrix write to its blocks' arrays, and change only the parallel matrix's key. So a block is also stale
   if its parent shows a change and the block itself shows none. */
PetscErrorCode MatMirrorFindBlock(Mat parent, Mat block, MatMirror **found)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFind(block, found));
  MatMirror *mirror = *found;
  if (MatChangeSince(block, mirror->key) != UNCHANGED || !parent->assembled) MarkStale(mirror);
  if (parent == block) PetscFunctionReturn(PETSC_SUCCESS);
  if (MatChangeSince(parent, mirror->parent_key) != UNCHANGED && MatChangeSince(block, mirror->key_under_parent) == UNCHANGED)
    MarkStale(mirror);
  mirror->parent_key = MatKeyOf(parent);
  mirror->key_under_parent = MatKeyOf(block);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorDrop(Mat A)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)A, attached_name, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A pattern can change without a new nonzero state. BAIJ and SBAIJ can be preallocated anew, so all their indices are read. AIJ changes in
   that way only when a submatrix is reused for other rows, which changes indices throughout, so a sample is enough. */
static PetscErrorCode GetIndexChecksum(Mat A, const HostShape *shape, uint64_t *checksum)
{
  return MatGetIndexChecksum(A, (Format)shape->format, (PetscBool)(shape->format == FORMAT_AIJ), checksum);
}

/* Here and in CompareIf() and Update(), VALUES_CURRENT implies that the key is unchanged: the callers have compared the keys. */
static PetscErrorCode UpdatePattern(Mat A, MatMirror *mirror)
{
  uint64_t checksum;
  HostShape shape;
  Device *device;
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetHostShape(A, &shape));
  const PetscBool alike = (PetscBool)(mirror->pattern_version && MatChangeSince(A, mirror->key) != CHANGED_PATTERN &&
                                      memcmp(&shape, &mirror->shape, sizeof shape) == 0);
  if (alike && mirror->values == VALUES_CURRENT) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetIndexChecksum(A, &shape, &checksum));
  if (alike && checksum == mirror->index_checksum) PetscFunctionReturn(PETSC_SUCCESS);

  mirror->values = VALUES_STALE;
  PetscCall(DeviceGet(&device));
  PetscCall(MatUploadPattern(A, &shape, device, &mirror->gpu));
  mirror->pattern_version = device->status ? 0 : NewVersion();
  mirror->key = MatKeyOf(A);
  mirror->shape = shape;
  mirror->index_checksum = checksum;
  mirror->fingerprint = 0;
  PetscCall(MatCountRetrievedValues(A));
  /* PETSc counts no entries as allocated in arrays that the application has lent it. */
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  mirror->untracked = (PetscBool)(!mirror->made_by_petsc && info.nz_allocated == 0 && info.nz_used > 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that has once changed the values without a new key will do so again. A mismatch on a failed device proves nothing. */
static void NoteUncountedChange(MatMirror *mirror)
{
  mirror->values = VALUES_STALE;
  if (!mirror->gpu.arena.device->status) mirror->untracked = PETSC_TRUE;
}

static void NoteAgreement(Mat A, MatMirror *mirror, const PetscScalar values[])
{
  mirror->key = MatKeyOf(A);
  mirror->sample_checksum = checksum_of_sample(values, mirror_host_bytes(&mirror->gpu));
  mirror->values = mirror->gpu.arena.device->status ? VALUES_STALE : VALUES_CURRENT;
}

PetscErrorCode MatMirrorCompareBegin(Mat A, const MatMirror *mirror, Checksum *host)
{
  const PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(MatGetHostValues(A, (Format)mirror->shape.format, &values));
  checksum_start(host, values, mirror_host_bytes(&mirror->gpu), mirror->gpu.arena.device->threads);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorCompareEnd(MatMirror *mirror, Checksum *host)
{
  PetscFunctionBegin;
  const PetscErrorCode error = DeviceBegin(EVENT_COMPARE);
  const uint64_t on_host = checksum_finish(host); /* also after an error, so that no thread goes on reading */
  PetscCall(error);
  if (on_host != mirror_checksum(&mirror->gpu)) {
    if (mirror->values == VALUES_CURRENT) NoteUncountedChange(mirror);
    else mirror->values = VALUES_STALE; /* after an assembly on the device, the change may well have been counted */
  }
  PetscCall(DeviceEnd(EVENT_COMPARE, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Compares all the values with the host's, if mirror->values equals `condition` and the pattern is still the same. */
static PetscErrorCode CompareIf(MirrorValues condition, Mat A, MatMirror *mirror)
{
  Checksum host;

  PetscFunctionBegin;
  if (mirror->values == condition) PetscCall(UpdatePattern(A, mirror));
  if (mirror->values != condition) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMirrorCompareBegin(A, mirror, &host));
  PetscCall(MatMirrorCompareEnd(mirror, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Update(Mat A, MatMirror *mirror)
{
  const PetscScalar *values;

  PetscFunctionBegin;
  if (mirror->values == VALUES_ASSEMBLED) PetscCall(CompareIf(VALUES_ASSEMBLED, A, mirror));
  else PetscCall(UpdatePattern(A, mirror));
  if (!mirror->pattern_version) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetHostValues(A, (Format)mirror->shape.format, &values));
  if (mirror->values == VALUES_CURRENT) {
    if (checksum_of_sample(values, mirror_host_bytes(&mirror->gpu)) == mirror->sample_checksum) PetscFunctionReturn(PETSC_SUCCESS);
    NoteUncountedChange(mirror);
  }
  if (mirror->values == VALUES_STALE) {
    PetscCall(DeviceBegin(EVENT_VALUES));
    mirror_set_values(&mirror->gpu, (const Scalar *)values);
    mirror->values_version = NewVersion();
    PetscCall(DeviceEnd(EVENT_VALUES, 0));
  }
  NoteAgreement(A, mirror, values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorGet(Mat A, MatMirror **found)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindBlock(A, A, found));
  PetscCheck(A->assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Not for unassembled matrix");
  PetscCheck(!A->structure_only, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Not for a matrix without values (MAT_STRUCTURE_ONLY)");
  PetscCall(Update(A, *found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorGetPattern(Mat A, MatMirror **found)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindBlock(A, A, found));
  PetscCall(UpdatePattern(A, *found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorCompareBlock(Mat parent, Mat block)
{
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorFindBlock(parent, block, &mirror));
  if (mirror->untracked || !DeviceTrustsStates()) PetscCall(CompareIf(VALUES_CURRENT, block, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An untracked matrix is compared at once, since it is likely to have changed. Values that an earlier call has copied are never taken as
   confirmed, however recently: the program may have written to them between KSPSetUp() and KSPSolve(). */
PetscErrorCode MatMirrorGetToConfirm(Mat parent, Mat block, MatMirror **found, PetscInt64 *unconfirmed)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindBlock(parent, block, found));
  MatMirror *mirror = *found;
  const PetscInt64 assumed = mirror->values == VALUES_CURRENT && !mirror->untracked && !DeviceTrustsStates() ? mirror->values_version : 0;
  if (mirror->untracked) PetscCall(CompareIf(VALUES_CURRENT, block, mirror));
  PetscCall(MatMirrorGet(block, found));
  *unconfirmed = mirror->values == VALUES_CURRENT && mirror->values_version == assumed ? assumed : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatConfirmDiagonalBlock(MPI_Comm comm, Mat A, PetscInt64 *unconfirmed, PetscBool *stale)
{
  MatMirror *mirror;
  Mat block;

  PetscFunctionBegin;
  *stale = PETSC_FALSE;
  if (*unconfirmed && A->assembled) {
    PetscCall(MatGetDiagonalBlock(A, &block));
    PetscCall(MatMirrorFind(block, &mirror));
    if (MatChangeSince(block, mirror->key) == UNCHANGED) PetscCall(CompareIf(VALUES_CURRENT, block, mirror));
    *stale = (PetscBool)(mirror->values != VALUES_CURRENT || mirror->values_version != *unconfirmed);
    *unconfirmed = 0;
  }
  PetscCall(OnAnyRank(comm, *stale, stale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Kept values are compared in full, whatever -gpuaij_trust_states says, since the new values will overwrite the host's. */
PetscErrorCode MatMirrorOpenValues(Mat parent, Mat block, PetscBool keep, Arena *scratch, MatMirror **found, Scalar **values)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindBlock(parent, block, found));
  if (keep) PetscCall(CompareIf(VALUES_CURRENT, block, *found));
  PetscCall((keep ? Update : UpdatePattern)(block, *found));
  *values = mirror_open_values(&(*found)->gpu, scratch, keep);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller goes on to assemble the matrix, which changes its key, so the key cannot be noted here. The next use compares checksums
   instead, which is quicker than a copy. If the kernel could not run, the host keeps its old values. */
PetscErrorCode MatMirrorCloseValues(Mat block, MatMirror *mirror, Scalar *values)
{
  Device *device = mirror->gpu.arena.device;
  PetscScalar *host;

  PetscFunctionBegin;
  mirror_close_values(&mirror->gpu, values);
  PetscCall(MatSeqAIJGetArray(block, &host));
  if (!device->status) device_download(device, host, values, mirror_host_bytes(&mirror->gpu));
  mirror->values_version = NewVersion();
  mirror->values = device->status ? VALUES_STALE : VALUES_ASSEMBLED;
  PetscCall(MatSeqAIJRestoreArray(block, &host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorAdopt(Mat A, Mirror *gpu)
{
  const PetscScalar *values;
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorFind(A, &mirror));
  mirror_free(&mirror->gpu);
  mirror->gpu = *gpu;
  *gpu = (Mirror){0};
  mirror->pattern_version = mirror->values_version = NewVersion();
  mirror->fingerprint = 0;
  mirror->untracked = PETSC_FALSE;
  PetscCall(MatGetHostShape(A, &mirror->shape));
  PetscCall(GetIndexChecksum(A, &mirror->shape, &mirror->index_checksum));
  PetscCall(MatCountRetrievedValues(A));
  PetscCall(MatGetHostValues(A, FORMAT_AIJ, &values));
  NoteAgreement(A, mirror, values);
  PetscFunctionReturn(PETSC_SUCCESS);
}
