/* Operations that change the host matrix and its mirror together.

   AIJ's own operation changes the host. A mirror that was up to date then gets the same edit, unless the pattern changed.
   Any other is left stale, and is copied when it is next needed. */
#include "edits.h"
#include "operator.h"
#include "plugin/array.h"
#include "plugin/ranks.h"
#include "subtype.h"
#include <dlfcn.h>

typedef struct {
  Mat A;
  Halo *halo;
  PetscBool follows[2]; /* for each half, whether its mirror gets the edit */
  PetscInt64 pattern_version[2], values_version[2];
} Editing;

/* PETSc's public call counts one change after the operation returns, and the mirror is told so beforehand. Others call
   the operation directly and count none, as a parallel matrix does with its blocks. */
typedef struct {
  const void *address;
  PetscBool is_public;
} Caller;

/* Naming an address searches all of PETSc's symbols, so the last answer is kept. */
static PetscBool IsInside(const void *address, const char function[], Caller *last)
{
  Dl_info info;

  if (address != last->address)
    *last = (Caller){address, (PetscBool)(dladdr(address, &info) && info.dli_sname && strcmp(info.dli_sname, function) == 0)};
  return last->is_public;
}
#define CALLED_BY(function, last) IsInside(__builtin_return_address(0), #function, last)

/* Collective if the edit needs the halo. Until EditEnd() the mirrors count as stale. */
static PetscErrorCode EditBegin(Mat A, PetscBool allowed, PetscBool needs_halo, Editing *e)
{
  MatMirror *mirrors[2] = {NULL, NULL};
  Halves h;

  PetscFunctionBegin;
  *e = (Editing){.A = A};
  if (!A->assembled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetHalves(A, &h));
  for (int i = 0; i < 2 && h.half[i]; i++) {
    PetscCall(MatMirrorFindPart(A, h.half[i], &mirrors[i]));
    e->follows[i] = (PetscBool)(allowed && mirrors[i]->values_current);
    e->pattern_version[i] = mirrors[i]->pattern_version;
    e->values_version[i] = mirrors[i]->values_version;
  }
  if (needs_halo && h.half[1]) {
    Operator op = {0};
    PetscBool stale;

    PetscCall(OnAnyRank(PetscObjectComm((PetscObject)A), !e->follows[0] || !e->follows[1], &stale));
    if (!stale) PetscCall(OperatorGet(A, PETSC_FALSE, &op));
    e->halo = op.halo;
    e->follows[1] = (PetscBool)!stale;
  }
  for (int i = 0; i < 2 && mirrors[i]; i++) mirrors[i]->values_current = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EditHalf(const Editing *e, int i, const Edit *edit)
{
  MatMirror *mirror;
  Halves h;

  PetscFunctionBegin;
  if (!e->follows[i]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetHalves(e->A, &h));
  PetscCall(MatMirrorFind(h.half[i], &mirror));
  PetscCall(MatMirrorUpdatePattern(h.half[i], mirror));
  /* The host's operation may itself have used the matrix, and so have copied the new values. */
  if (mirror->pattern_version != e->pattern_version[i] || mirror->values_version != e->values_version[i])
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DeviceBegin(EVENT_EDIT));
  if (i == 0 || edit->kind != EDIT_SHIFT) mirror_edit(&mirror->gpu, edit);
  MatMirrorAccept(e->A, h.half[i], 0, mirror);
  PetscCall(DeviceEnd(EVENT_EDIT, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EditEnd(const Editing *e, Edit edit, Vec left, Vec right)
{
  Array rows = {0}, columns = {0};

  PetscFunctionBegin;
  if (!e->follows[0] && !e->follows[1]) PetscFunctionReturn(PETSC_SUCCESS);
  if (left) PetscCall(ArrayOpenVec(left, ACCESS_READ, 0, &rows));
  if (right) PetscCall(ArrayOpenVec(right, ACCESS_READ, 1, &columns));
  edit.left = rows.device.values;
  edit.right = columns.device.values;
  if (e->halo) HaloFetchBegin(e->halo, e->halo->shared_places, edit.right);
  PetscCall(EditHalf(e, 0, &edit));
  if (e->halo) PetscCall(HaloFetchEnd(e->halo));
  edit.right = e->halo ? e->halo->ghosts.device : NULL;
  PetscCall(EditHalf(e, 1, &edit));
  if (right) PetscCall(ArrayClose(&columns));
  if (left) PetscCall(ArrayClose(&rows));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "changing a matrix"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether zero times a NaN is zero on the host depends on the BLAS, so that factor is left to a copy. */
PetscErrorCode MatScale_AIJGPU(Mat A, PetscScalar factor)
{
  static Caller caller;
  Editing editing;

  PetscFunctionBegin;
  PetscCall(EditBegin(A, (PetscBool)(factor != 0 && CALLED_BY(MatScale, &caller)), PETSC_FALSE, &editing));
  PetscCall(MatGetBase(A)->ops.scale(A, factor));
  PetscCall(EditEnd(&editing, (Edit){EDIT_SCALE, number_of(factor)}, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix's diagonal is that of the diagonal block only where rows and columns are dealt out alike. */
PetscErrorCode MatShift_AIJGPU(Mat A, PetscScalar shift)
{
  const PetscBool aligned = (PetscBool)(A->rmap->rstart == A->cmap->rstart && (A->rmap->n <= A->cmap->n || A->cmap->rend == A->cmap->N));
  static Caller caller;
  Editing editing;

  PetscFunctionBegin;
  PetscCall(EditBegin(A, (PetscBool)(aligned && CALLED_BY(MatShift, &caller)), PETSC_FALSE, &editing));
  PetscCall(MatGetBase(A)->ops.shift(A, shift));
  PetscCall(EditEnd(&editing, (Edit){EDIT_SHIFT, number_of(shift)}, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDiagonalScale_AIJGPU(Mat A, Vec left, Vec right)
{
  static Caller caller;
  Editing editing;

  PetscFunctionBegin;
  PetscCall(EditBegin(A, CALLED_BY(MatDiagonalScale, &caller), (PetscBool)(right != NULL), &editing));
  PetscCall(MatGetBase(A)->ops.diagonalscale(A, left, right));
  PetscCall(EditEnd(&editing, (Edit){EDIT_SIDES}, left, right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatZeroEntries_AIJGPU(Mat A)
{
  static Caller caller;
  Editing editing;

  PetscFunctionBegin;
  PetscCall(EditBegin(A, CALLED_BY(MatZeroEntries, &caller), PETSC_FALSE, &editing));
  PetscCall(MatGetBase(A)->ops.zeroentries(A));
  PetscCall(EditEnd(&editing, (Edit){EDIT_ZERO}, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
