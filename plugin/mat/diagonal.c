/* The diagonal of a sequential gpuaij matrix. Multigrid's smoothers ask for it on every level, whenever the values change. */
#include "diagonal.h"
#include "gpu/vector/tasks.h"
#include "mirror.h"
#include "plugin/sys/array.h"
#include "plugin/sys/tricks/plain_aij.h"

/* The host reads a cache line of each row for the diagonal, on one thread. Comparing the mirror reads all the values, on several. */
enum { CACHE_LINE_BYTES = 64 };

/* The mirror serves if that is quicker: the vector lives on the device, and the mirror has the matrix's values and is cheap to compare. */
static PetscErrorCode MirrorServes(Mat A, Vec diagonal, PetscBool *serves)
{
  MatMirror *mirror;
  PetscInt rows;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)diagonal, VECSEQCUDA, serves));
  if (*serves) PetscCall(DeviceHasVectors(serves));
  if (*serves) PetscCall(MatIsMirrorable(A, serves));
  if (!*serves) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetLocalSize(diagonal, &rows));
  PetscCall(MatMirrorFindBlock(A, A, &mirror));
  *serves = (PetscBool)(rows == A->rmap->n && mirror->values != VALUES_STALE);
  if (*serves && (mirror->untracked || mirror->values == VALUES_ASSEMBLED || !DeviceTrustsStates()))
    *serves = (PetscBool)(mirror_host_bytes(&mirror->gpu) / mirror->gpu.arena.device->threads <= (size_t)rows * CACHE_LINE_BYTES);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This allocates no device memory, since PETSc's Jacobi would go on with an unset diagonal after an error. */
PetscErrorCode MatGetDiagonal_SeqAIJGPU(Mat A, Vec diagonal)
{
  MatMirror *mirror;
  PetscBool serves;
  Device *device;
  Array out;

  PetscFunctionBegin;
  PetscCall(MirrorServes(A, diagonal, &serves));
  if (serves) {
    PetscCall(MatMirrorCompareBlock(A, A));
    PetscCall(MatMirrorFindBlock(A, A, &mirror));
    serves = (PetscBool)(mirror->values != VALUES_STALE);
  }
  if (serves) {
    PetscCall(DeviceGet(&device));
    PetscCall(MatMirrorGet(A, &mirror));
    PetscCall(ArrayOpen((PetscObject)diagonal, ACCESS_WRITE, 0, &out));
    DEVICE_LAUNCH(device, copy_diagonal, (int)A->rmap->n, 1, &(DiagonalTask){mirror->gpu.matrix, out.device.values});
    PetscCall(ArrayClose(&out));
    PetscCall(DeviceCheck(PETSC_COMM_SELF, "reading the diagonal"));
  } else PetscCall(PlainAIJOf(A)->ops.getdiagonal(A, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}
