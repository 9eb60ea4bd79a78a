/* Makes a plan of assembly, on the host. */
#include "plan.h"
#include "plugin/attach.h"
#include <petscsf.h>

static const char attached_name[] = "GpuaijPlan";

/* The patterns of the halves. Their values are numbered in one run: those of half i from first[i]. */
typedef struct {
  Halves h;
  const PetscInt *start[2], *col[2];
  PetscInt64 first[3];
} Slots;

static PetscErrorCode PlanDestroy(DestroyContext context)
{
  Plan *plan = DESTROYED_POINTER(context);

  PetscFunctionBegin;
  PetscCall(HaloReset(&plan->exchange));
  arena_release(&plan->arena);
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanGet(Mat A, Plan **plan)
{
  PetscContainer container;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, attached_name, (PetscObject *)&container));
  PetscCheck(container, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_WRONGSTATE,
             "The matrix has no CSR, BSR or COO indices for these values. They must be given once it is gpuaij, and again after "
             "MatConvert(), or a MatAXPY(), MatCopy() or MatTranspose() that makes a new pattern");
  PetscCall(PetscContainerGetPointer(container, (void **)plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanShare(Mat A, Mat duplicate)
{
  PetscObject container;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, attached_name, &container));
  PetscCall(PetscObjectCompose((PetscObject)duplicate, attached_name, container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanDrop(Mat A)
{
  return PetscObjectCompose((PetscObject)A, attached_name, NULL);
}

static PetscErrorCode VisitPattern(Mat half, PetscBool open, const PetscInt *start[], const PetscInt *col[])
{
  PetscInt rows;
  PetscBool done;

  return (open ? MatGetRowIJ : MatRestoreRowIJ)(half, 0, PETSC_FALSE, PETSC_FALSE, &rows, start, col, &done);
}

PetscErrorCode HalfFingerprint(const Halves *h, int half, uint64_t *fingerprint)
{
  Mat A = h->half[half];
  const PetscInt *start, *col;

  PetscFunctionBegin;
  PetscCall(VisitPattern(A, PETSC_TRUE, &start, &col));
  *fingerprint =
      HashIndices(HashIndices(HashIndices(0, start, A->rmap->n + 1), col, start[A->rmap->n]), h->columns, half ? A->cmap->n : 0) | 1;
  PetscCall(VisitPattern(A, PETSC_FALSE, &start, &col));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool Owns(PetscLayout layout, PetscInt index)
{
  return (PetscBool)(index >= layout->rstart && index < layout->rend);
}

/* Of an entry in one of this rank's rows. */
static PetscErrorCode FindSlot(Mat A, const Slots *s, PetscInt row, PetscInt col, int *slot)
{
  const int half = s->h.half[1] && !Owns(A->cmap, col);
  const PetscInt *start = s->start[half] + (row - A->rmap->rstart);
  PetscInt local = col - A->cmap->rstart, place;

  PetscFunctionBegin;
  if (half) PetscCall(PetscFindInt(col, s->h.half[1]->cmap->n, s->h.columns, &local));
  PetscCall(PetscFindInt(local, start[1] - start[0], s->col[half] + start[0], &place));
  PetscCheck(place >= 0, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The pattern lacks row %" PetscInt_FMT ", column %" PetscInt_FMT, row, col);
  *slot = (int)(s->first[half] + start[0] + place);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends the entries of other ranks' rows to their owners, where they arrive by row and in the same order on every run. */
static PetscErrorCode Exchange(Mat A, const Entries *e, Plan *plan, Arena *scratch, Entries *received)
{
  PetscInt *rows, *cols, count = 0;
  PetscSF to_rows, to_entries;
  int *sent;

  PetscFunctionBegin;
  for (int k = 0; k < e->count; k++) count += e->rows[k] >= 0 && e->cols[k] >= 0 && !Owns(A->rmap, e->rows[k]);
  PetscCall(PetscMalloc3(count, &rows, count, &cols, count, &sent));
  for (int k = 0, next = 0; next < count; k++) {
    if (e->rows[k] < 0 || e->cols[k] < 0 || Owns(A->rmap, e->rows[k])) continue;
    rows[next] = e->rows[k];
    cols[next] = e->cols[k];
    sent[next++] = k;
  }
  plan->sent = arena_upload_ints(&plan->arena, sent, count);
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)A), &to_rows));
  PetscCall(PetscSFSetRankOrder(to_rows, PETSC_TRUE));
  PetscCall(PetscSFSetGraphLayout(to_rows, A->rmap, count, NULL, PETSC_COPY_VALUES, rows));
  PetscCall(PetscSFGetMultiSF(to_rows, &to_entries));
  PetscCall(HaloSetUpWithSF(&plan->exchange, to_entries));

  received->count = plan->exchange.shared.count;
  PetscInt *arrived[2] = {ARENA_HOST(scratch, PetscInt, received->count), ARENA_HOST(scratch, PetscInt, received->count)};
  const PetscErrorCode failed = DeviceCheck(PetscObjectComm((PetscObject)A), "planning an assembly");
  for (int i = 0; i < 2 && !failed; i++) {
    PetscCall(PetscSFReduceBegin(to_entries, MPIU_INT, i ? cols : rows, arrived[i], MPI_REPLACE));
    PetscCall(PetscSFReduceEnd(to_entries, MPIU_INT, i ? cols : rows, arrived[i], MPI_REPLACE));
  }
  received->rows = arrived[0];
  received->cols = arrived[1];
  PetscCall(PetscSFDestroy(&to_rows));
  PetscCall(PetscFree3(rows, cols, sent));
  PetscCall(failed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A counting sort of the values by slot, which keeps the order of those that share one. `slot_of` is negative for a value
   that is left out. Values that already come one to a slot, in order, need no lists. */
static void MakeLists(Plan *plan, const Slots *s, const int slot_of[], int count, Arena *scratch)
{
  const int slots = (int)s->first[2];
  bool in_order = count == slots && s->first[1] == slots;

  for (int k = 0; in_order && k < count; k++) in_order = slot_of[k] == k;
  if (in_order) return;
  int *start = ARENA_HOST(scratch, int, (size_t)slots + 2), *source = ARENA_HOST(scratch, int, count);
  if (!start || !source) return;
  memset(start, 0, sizeof(int) * ((size_t)slots + 2));
  for (int k = 0; k < count; k++)
    if (slot_of[k] >= 0) start[slot_of[k] + 2]++;
  for (int slot = 0; slot < slots; slot++) start[slot + 2] += start[slot + 1];
  for (int k = 0; k < count; k++)
    if (slot_of[k] >= 0) source[start[slot_of[k] + 1]++] = k;

  const SumLists lists = {arena_upload_ints(&plan->arena, start, (size_t)slots + 1), arena_upload_ints(&plan->arena, source, start[slots])};
  for (int i = 0; i < 2 && lists.start; i++) plan->lists[i] = (SumLists){lists.start + s->first[i], lists.source};
}

static PetscErrorCode PlanSums(Mat A, Slots *s, const Entries *own, const Entries *received, Plan *plan, Arena *scratch)
{
  const PetscInt64 count = (PetscInt64)own->count + received->count;

  PetscFunctionBegin;
  for (int i = 0; i < 2 && s->h.half[i]; i++) {
    PetscCall(HalfFingerprint(&s->h, i, &plan->fingerprints[i]));
    PetscCall(VisitPattern(s->h.half[i], PETSC_TRUE, &s->start[i], &s->col[i]));
    s->first[2] = s->first[i + 1] = s->first[i] + s->start[i][A->rmap->n];
  }
  if (count > INT_MAX - 2)
    device_fail(scratch->device, DEVICE_TOO_LARGE, "%" PetscInt64_FMT " entries are more than one rank can index", count);
  int *slot_of = ARENA_HOST(scratch, int, count);
  for (int k = 0; slot_of && k < count; k++) {
    const Entries *e = k < own->count ? own : received;
    const int at = k < own->count ? k : k - own->count;

    slot_of[k] = -1;
    if (Owns(A->rmap, e->rows[at]) && e->cols[at] >= 0) PetscCall(FindSlot(A, s, e->rows[at], e->cols[at], &slot_of[k]));
  }
  if (slot_of) MakeLists(plan, s, slot_of, (int)count, scratch);
  for (int i = 0; i < 2 && s->h.half[i]; i++) PetscCall(VisitPattern(s->h.half[i], PETSC_FALSE, &s->start[i], &s->col[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanFill(Mat A, const Entries *entries, Plan *plan, Arena *scratch)
{
  Entries received = {0};
  Slots slots = {0};

  PetscFunctionBegin;
  plan->arena.device = scratch->device;
  plan->count = entries->count;
  PetscCall(MatGetHalves(A, &slots.h));
  if (slots.h.half[1]) PetscCall(Exchange(A, entries, plan, scratch, &received));
  PetscCall(PlanSums(A, &slots, entries, &received, plan, scratch));
  PetscCall(DeviceCheck(PetscObjectComm((PetscObject)A), "planning an assembly"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanCreate(Mat A, const Entries *entries)
{
  Arena scratch = {0};
  Plan *plan;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&scratch.device));
  PetscCall(PlanDrop(A));
  PetscCall(Attached((PetscObject)A, attached_name, sizeof *plan, PlanDestroy, &plan));
  const PetscErrorCode failed = PlanFill(A, entries, plan, &scratch);
  arena_release(&scratch);
  if (failed) PetscCall(PlanDrop(A));
  PetscCall(failed);
  PetscFunctionReturn(PETSC_SUCCESS);
}
