/* The one mirror of a sequential AIJ, BAIJ or SBAIJ matrix. */
#include "mirror.h"
#include "plugin/attach.h"

static const char attached_name[] = "GpuaijMirror";

PetscInt64 NewVersion(void)
{
  static PetscInt64 versions;
  return ++versions;
}

static PetscErrorCode MatGetFormat(Mat A, Format *format)
{
  static const MatType types[] = {[FORMAT_AIJ] = MATSEQAIJ, [FORMAT_BAIJ] = MATSEQBAIJ, [FORMAT_SBAIJ] = MATSEQSBAIJ};
  PetscBool match = PETSC_FALSE;

  PetscFunctionBegin;
  for (*format = FORMAT_AIJ; *format < FORMAT_OTHER; ++*format) {
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, types[*format], &match));
    if (match) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatIsMirrorable(Mat A, PetscBool *mirrorable)
{
  Format format;

  PetscFunctionBegin;
  PetscCall(MatGetFormat(A, &format));
  *mirrorable = (PetscBool)(format != FORMAT_OTHER && !A->factortype && !A->structure_only);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMirrorDestroy(DestroyContext context)
{
  MatMirror *mirror = DESTROYED_POINTER(context);

  PetscFunctionBegin;
  mirror_free(&mirror->gpu);
  PetscCall(PetscFree(mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorFind(Mat A, MatMirror **mirror)
{
  PetscFunctionBegin;
  PetscCall(Attached((PetscObject)A, attached_name, sizeof **mirror, MatMirrorDestroy, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorDrop(Mat A)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)A, attached_name, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatRetrieveValues_Mirrored(Mat A)
{
  PetscFunctionBegin;
  PetscUseMethod(A, "MatRetrieveHostValues_C", (Mat), (A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatWatchRetrievedValues(Mat A)
{
  PetscErrorCode (*retrieve)(Mat);

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &retrieve));
  if (!retrieve || retrieve == MatRetrieveValues_Mirrored) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveHostValues_C", retrieve));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", MatRetrieveValues_Mirrored));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IndicesToInt(PetscInt count, const PetscInt from[], int *to[])
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count + 1, to));
  for (PetscInt i = 0; i < count; i++) (*to)[i] = (int)from[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadPattern(MatMirror *mirror, const PatternKey *key, PetscInt unit, const PetscInt start[], const PetscInt col[])
{
  const PetscInt64 largest = PetscMax(PetscMax(key->rows, key->cols) + GROUP_ROWS, key->entries * unit * unit);
  HostPattern host = {(int)(key->rows / unit), (int)(key->cols / unit), (int)unit, (int)key->bs, (const int *)start,
                      (const int *)col,        (Reading)key->reading};
  int *narrow_start = NULL, *narrow_col = NULL;
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  PetscCall(DeviceBegin(EVENT_PATTERN));
  if (largest > INT_MAX) {
    device_fail(device, DEVICE_TOO_LARGE, "%" PetscInt64_FMT " rows with %" PetscInt64_FMT " entries are more than one rank can index",
                key->rows, key->entries * unit * unit);
  } else {
    if (sizeof(PetscInt) != sizeof(int)) {
      PetscCall(IndicesToInt(host.rows + 1, start, &narrow_start));
      PetscCall(IndicesToInt((PetscInt)key->entries, col, &narrow_col));
      host.start = narrow_start;
      host.col = narrow_col;
    }
    mirror_set_pattern(&mirror->gpu, device, &host);
    PetscCall(PetscFree(narrow_start));
    PetscCall(PetscFree(narrow_col));
  }
  mirror->key = *key;
  mirror->fingerprint = 0;
  mirror->pattern_version = device->status ? 0 : NewVersion();
  if (device->status) mirror_free(&mirror->gpu);
  PetscCall(DeviceEnd(EVENT_PATTERN, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool Mirrors(const MatMirror *mirror, const PatternKey *key)
{
  return (PetscBool)(mirror->pattern_version && memcmp(key, &mirror->key, sizeof *key) == 0);
}

/* Leaves the entries and the sample, which need the indices, as the mirror has them. */
static PetscErrorCode MatGetKey(Mat A, const MatMirror *mirror, PatternKey *key)
{
  PetscInt row_bs, col_bs;
  Format format;

  PetscFunctionBegin;
  PetscCall(MatGetFormat(A, &format));
  *key = (PatternKey){((PetscObject)A)->id,        A->nonzerostate, format, A->rmap->n, A->cmap->n, mirror->key.entries,
                      .sample = mirror->key.sample};
  PetscCall(MatGetBlockSizes(A, &row_bs, &col_bs));
  key->bs = format != FORMAT_AIJ || (row_bs == col_bs && key->rows % row_bs == 0 && key->cols % row_bs == 0) ? row_bs : 1;
  if (format == FORMAT_SBAIJ) key->reading = A->hermitian == PETSC_BOOL3_TRUE ? READ_HERMITIAN : READ_SYMMETRIC;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void KeyAddIndices(PatternKey *key, PetscInt rows, const PetscInt start[], const PetscInt col[])
{
  key->entries = start[rows];
  key->sample = checksum_term(checksum_of_sample(start, sizeof *start * (rows + 1)), checksum_of_sample(col, sizeof *col * start[rows]));
}

uint64_t PatternChecksum(const Device *device, PetscInt rows, const PetscInt start[], const PetscInt col[])
{
  return checksum_term(checksum_of(start, sizeof *start * (rows + 1), device->threads),
                       checksum_of(col, sizeof *col * start[rows], device->threads));
}

/* A block format can be preallocated anew without a new nonzero state, and older releases load sequential AIJ from a file
   without one. gpuaij drops its mirror when it is loaded. */
static PetscErrorCode MayHideNewPattern(Mat A, Format format, const MatMirror *mirror, PetscBool *may)
{
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJGPU, &ours));
  *may = (PetscBool)(format != FORMAT_AIJ || (!ours && !mirror->seen.parent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc counts no entries as allocated in arrays that it was lent. A few of its own routines lend it theirs, too. */
static PetscErrorCode HasLentArrays(Mat A, const MatMirror *mirror, PetscBool *lent)
{
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  *lent = (PetscBool)(!mirror->made_by_petsc && info.nz_allocated == 0 && info.nz_used > 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool CountsAsCurrent(Mat A, const MatMirror *mirror)
{
  return (PetscBool)(mirror->values_current && mirror->state == ((PetscObject)A)->state);
}

PetscErrorCode MatMirrorUpdatePattern(Mat part, MatMirror *mirror)
{
  const PetscInt *start, *col;
  PetscBool done, may_hide;
  PatternKey key;
  Device *device;
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(MatGetKey(part, mirror, &key));
  if (Mirrors(mirror, &key) && CountsAsCurrent(part, mirror)) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscBool blocked = (PetscBool)(key.format != FORMAT_AIJ);
  PetscCall(DeviceGet(&device));
  PetscCall(MayHideNewPattern(part, (Format)key.format, mirror, &may_hide));
  PetscCall(MatGetRowIJ(part, 0, PETSC_FALSE, blocked, &rows, &start, &col, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "Cannot read the pattern of a %s matrix", ((PetscObject)part)->type_name);
  KeyAddIndices(&key, rows, start, col);
  const uint64_t indices = may_hide ? PatternChecksum(device, rows, start, col) : mirror->indices;
  if (!Mirrors(mirror, &key) || indices != mirror->indices) {
    mirror->values_current = mirror->assembled_on_device = PETSC_FALSE;
    mirror->indices = may_hide ? indices : 0;
    PetscCall(UploadPattern(mirror, &key, blocked ? (PetscInt)key.bs : 1, start, col));
    PetscCall(MatWatchRetrievedValues(part));
    PetscCall(HasLentArrays(part, mirror, &mirror->untracked));
  }
  PetscCall(MatRestoreRowIJ(part, 0, PETSC_FALSE, blocked, &rows, &start, &col, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The block formats have only a getter that may count as a change, and nothing is changed. */
PetscErrorCode MatMirrorHostValues(Mat part, const MatMirror *mirror, const PetscScalar *values[])
{
  const PetscObjectState state = ((PetscObject)part)->state;
  const PetscInt64 format = mirror->key.format;
  PetscScalar *array;

  PetscFunctionBegin;
  if (format == FORMAT_AIJ) PetscCall(MatSeqAIJGetArrayRead(part, (const PetscScalar **)&array));
  else PetscCall((format == FORMAT_BAIJ ? MatSeqBAIJGetArray : MatSeqSBAIJGetArray)(part, &array));
  *values = array;
  if (format == FORMAT_AIJ) PetscCall(MatSeqAIJRestoreArrayRead(part, (const PetscScalar **)&array));
  else PetscCall((format == FORMAT_BAIJ ? MatSeqBAIJRestoreArray : MatSeqSBAIJRestoreArray)(part, &array));
  if (format != FORMAT_AIJ) ((PetscObject)part)->state = state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HasSameChecksum(const MatMirror *mirror, Checksum *host, PetscBool *same)
{
  PetscFunctionBegin;
  PetscCall(DeviceBegin(EVENT_COMPARE));
  const uint64_t on_host = checksum_finish(host);
  *same = (PetscBool)(on_host == mirror_checksum(&mirror->gpu));
  PetscCall(DeviceEnd(EVENT_COMPARE, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HoldsValues(const MatMirror *mirror, const PetscScalar values[], PetscBool *same)
{
  Checksum host;

  PetscFunctionBegin;
  checksum_start(&host, values, mirror_host_bytes(&mirror->gpu), mirror->gpu.arena.device->threads);
  const PetscErrorCode error = HasSameChecksum(mirror, &host, same);
  checksum_cancel(&host);
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What has changed a matrix behind PETSc's back once will do so again. A device that has failed proves nothing. */
static void NoteUncountedChange(MatMirror *mirror)
{
  mirror->values_current = PETSC_FALSE;
  if (!mirror->gpu.arena.device->status) mirror->untracked = PETSC_TRUE;
}

PetscErrorCode MatMirrorFinishComparing(MatMirror *mirror, Checksum *host)
{
  PetscBool same;

  PetscFunctionBegin;
  PetscCall(HasSameChecksum(mirror, host, &same));
  if (!same) NoteUncountedChange(mirror);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorCompare(Mat part, MatMirror *mirror)
{
  const PetscScalar *values;
  PetscBool same;

  PetscFunctionBegin;
  if (CountsAsCurrent(part, mirror)) PetscCall(MatMirrorUpdatePattern(part, mirror));
  if (!CountsAsCurrent(part, mirror)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMirrorHostValues(part, mirror, &values));
  PetscCall(HoldsValues(mirror, values, &same));
  if (!same) NoteUncountedChange(mirror);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void MatMirrorNoteAssembly(MatMirror *mirror)
{
  mirror->values_version = NewVersion();
  mirror->values_current = PETSC_FALSE;
  mirror->assembled_on_device = (PetscBool)!mirror->gpu.arena.device->status;
}

static void NoteAgreement(Mat part, MatMirror *mirror, const PetscScalar values[])
{
  mirror->state = ((PetscObject)part)->state;
  mirror->sample = checksum_of_sample(values, mirror_host_bytes(&mirror->gpu));
  mirror->values_current = (PetscBool)!mirror->gpu.arena.device->status;
  mirror->assembled_on_device = PETSC_FALSE;
}

PetscErrorCode MatMirrorUpdateValues(Mat part, MatMirror *mirror)
{
  const PetscScalar *values;
  PetscBool same = PETSC_FALSE;

  PetscFunctionBegin;
  if (!mirror->pattern_version) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMirrorHostValues(part, mirror, &values));
  if (CountsAsCurrent(part, mirror)) {
    if (checksum_of_sample(values, mirror_host_bytes(&mirror->gpu)) == mirror->sample) PetscFunctionReturn(PETSC_SUCCESS);
    NoteUncountedChange(mirror);
  }
  if (mirror->assembled_on_device) PetscCall(HoldsValues(mirror, values, &same));
  if (!same) {
    PetscCall(DeviceBegin(EVENT_VALUES));
    mirror_set_values(&mirror->gpu, (const Scalar *)values);
    mirror->values_version = NewVersion();
    PetscCall(DeviceEnd(EVENT_VALUES, 0));
  }
  NoteAgreement(part, mirror, values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorGet(Mat A, MatMirror **found)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFind(A, found));
  PetscCheck(A->assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Not for unassembled matrix");
  PetscCheck(!A->structure_only, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Not for a matrix without values (MAT_STRUCTURE_ONLY)");
  PetscCall(MatMirrorUpdatePattern(A, *found));
  PetscCall(MatMirrorUpdateValues(A, *found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some operations write to the blocks directly. A block that shows no change when its parent does may be such a one. */
PetscErrorCode MatMirrorFindPart(Mat parent, Mat part, MatMirror **found)
{
  const PetscObjectState own_state = ((PetscObject)part)->state;
  PetscObject whole = (PetscObject)parent;
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorFind(part, found));
  mirror = *found;
  if (mirror->state != own_state || !parent->assembled) mirror->values_current = PETSC_FALSE;
  if (parent == part) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscBool parent_changed = (PetscBool)(mirror->seen.parent != whole->id || mirror->seen.parent_state != whole->state);
  if (parent_changed && mirror->seen.own_state == own_state) mirror->values_current = PETSC_FALSE;
  mirror->seen.parent = whole->id;
  mirror->seen.parent_state = whole->state;
  mirror->seen.own_state = own_state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorGetPart(Mat parent, Mat part, MatMirror **found)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindPart(parent, part, found));
  PetscCall(MatMirrorGet(part, found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorGetToConfirm(Mat parent, Mat part, MatMirror **found, PetscInt64 *unconfirmed)
{
  PetscFunctionBegin;
  PetscCall(MatMirrorFindPart(parent, part, found));
  const MatMirror *mirror = *found;
  const PetscInt64 trusted = mirror->values_current && !mirror->untracked ? mirror->values_version : 0;
  if (mirror->untracked) PetscCall(MatMirrorCompare(part, *found));
  PetscCall(MatMirrorGet(part, found));
  *unconfirmed = mirror->values_current && mirror->values_version == trusted ? trusted : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorCompareBlock(Mat parent, Mat part)
{
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorFindPart(parent, part, &mirror));
  PetscCall(MatMirrorCompare(part, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorAdopt(Mat A, Mirror *gpu)
{
  const PetscInt *start, *col;
  const PetscScalar *values;
  MatMirror *mirror;
  PetscBool done;
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(MatMirrorFind(A, &mirror));
  mirror_free(&mirror->gpu);
  mirror->gpu = *gpu;
  *gpu = (Mirror){0};
  PetscCall(MatGetKey(A, mirror, &mirror->key));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  KeyAddIndices(&mirror->key, rows, start, col);
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &col, &done));
  mirror->pattern_version = NewVersion();
  mirror->values_version = NewVersion();
  PetscCall(MatMirrorHostValues(A, mirror, &values));
  NoteAgreement(A, mirror, values);
  PetscCall(MatWatchRetrievedValues(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
