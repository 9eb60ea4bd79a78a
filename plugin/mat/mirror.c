/* The one mirror of a sequential AIJ, BAIJ or SBAIJ matrix. */
#include "mirror.h"
#include "plugin/attach.h"

static const char attached_name[] = "GpuaijMirror";

typedef enum { FORMAT_AIJ, FORMAT_BAIJ, FORMAT_SBAIJ, FORMAT_OTHER } Format;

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

uint64_t HashIndices(uint64_t hash, const PetscInt words[], PetscInt count)
{
  for (PetscInt i = 0; i < count; i++) hash = ((hash << 23 | hash >> 41) ^ (uint64_t)words[i]) * 0x9E3779B97F4A7C15ULL + 1;
  return hash;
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

static PetscErrorCode MatGetKey(Mat A, Format format, PetscInt64 entries, PatternKey *key)
{
  PetscInt row_bs, col_bs;

  PetscFunctionBegin;
  *key = (PatternKey){((PetscObject)A)->id, A->nonzerostate, .rows = A->rmap->n, .cols = A->cmap->n, .entries = entries};
  PetscCall(MatGetBlockSizes(A, &row_bs, &col_bs));
  key->bs = format != FORMAT_AIJ || (row_bs == col_bs && key->rows % row_bs == 0 && key->cols % row_bs == 0) ? row_bs : 1;
  if (format == FORMAT_SBAIJ) key->reading = A->hermitian == PETSC_BOOL3_TRUE ? READ_HERMITIAN : READ_SYMMETRIC;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdatePattern(Mat A, Format format, MatMirror *mirror)
{
  const PetscBool blocked = (PetscBool)(format != FORMAT_AIJ);
  const PetscInt *start, *col;
  PatternKey key;
  PetscInt rows;
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(MatGetKey(A, format, mirror->key.entries, &key));
  key.hash = mirror->key.hash;
  if (Mirrors(mirror, &key) && mirror->values_current && mirror->state == ((PetscObject)A)->state) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, blocked, &rows, &start, &col, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "Cannot read the pattern of a %s matrix", ((PetscObject)A)->type_name);
  key.entries = start[rows];
  key.hash = blocked ? HashIndices(HashIndices(0, start, rows + 1), col, start[rows]) : 0;
  if (!Mirrors(mirror, &key)) {
    mirror->values_current = PETSC_FALSE;
    PetscCall(UploadPattern(mirror, &key, blocked ? (PetscInt)key.bs : 1, start, col));
    PetscCall(MatWatchRetrievedValues(A));
  }
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, blocked, &rows, &start, &col, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadValues(Mat A, Format format, MatMirror *mirror)
{
  const PetscObjectState state = ((PetscObject)A)->state;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(DeviceBegin(EVENT_VALUES));
  if (format == FORMAT_AIJ) PetscCall(MatSeqAIJGetArrayRead(A, (const PetscScalar **)&values));
  else PetscCall((format == FORMAT_BAIJ ? MatSeqBAIJGetArray : MatSeqSBAIJGetArray)(A, &values));
  mirror_set_values(&mirror->gpu, (const Scalar *)values);
  if (format == FORMAT_AIJ) PetscCall(MatSeqAIJRestoreArrayRead(A, (const PetscScalar **)&values));
  else PetscCall((format == FORMAT_BAIJ ? MatSeqBAIJRestoreArray : MatSeqSBAIJRestoreArray)(A, &values));
  /* The block formats have only a getter that counts as a change, and nothing was changed. */
  mirror->state = ((PetscObject)A)->state = state;
  mirror->values_version = NewVersion();
  mirror->values_current = (PetscBool)!mirror->gpu.arena.device->status;
  PetscCall(DeviceEnd(EVENT_VALUES, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorUpdatePattern(Mat part, MatMirror *mirror)
{
  Format format;

  PetscFunctionBegin;
  PetscCall(MatGetFormat(part, &format));
  PetscCall(UpdatePattern(part, format, mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMirrorUpdateValues(Mat part, MatMirror *mirror)
{
  Format format;

  PetscFunctionBegin;
  if (!mirror->pattern_version || (mirror->values_current && mirror->state == ((PetscObject)part)->state))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetFormat(part, &format));
  PetscCall(UploadValues(part, format, mirror));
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
  const PetscBool parent_changed = (PetscBool)(mirror->seen.parent != whole->id || mirror->seen.parent_state != whole->state);
  if ((parent_changed && mirror->seen.own_state == own_state) || mirror->state != own_state || !parent->assembled)
    mirror->values_current = PETSC_FALSE;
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

static void Agree(Mat parent, Mat part, int parent_changes, int part_changes, MatMirror *mirror)
{
  mirror->seen.parent = ((PetscObject)parent)->id;
  mirror->seen.parent_state = ((PetscObject)parent)->state + parent_changes;
  mirror->state = mirror->seen.own_state = ((PetscObject)part)->state + part_changes;
  mirror->values_version = NewVersion();
  mirror->values_current = (PetscBool)!mirror->gpu.arena.device->status;
}

void MatMirrorAccept(Mat parent, Mat part, int part_changes, MatMirror *mirror)
{
  Agree(parent, part, 1, part == parent ? 1 : part_changes, mirror);
}

PetscErrorCode MatMirrorAdopt(Mat A, Mirror *gpu)
{
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorFind(A, &mirror));
  mirror_free(&mirror->gpu);
  mirror->gpu = *gpu;
  *gpu = (Mirror){0};
  PetscCall(MatGetKey(A, FORMAT_AIJ, mirror->gpu.matrix.pattern.entries, &mirror->key));
  mirror->pattern_version = NewVersion();
  Agree(A, A, 0, 0, mirror);
  PetscCall(MatWatchRetrievedValues(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
