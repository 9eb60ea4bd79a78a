/* The diagonal of a sequential gpuaij matrix. Multigrid's smoothers ask for it on every level, whenever the values change. */
#include "diagonal.h"
#include "mirror.h"
#include "plugin/sys/array.h"
#include "plugin/sys/tricks/plain_aij.h"

/* The mirror serves if that takes no copy: the vector lives on the device, and the mirror already has the matrix's values. */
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
  PetscCall(MatMirrorCompareBlock(A, A));
  PetscCall(MatMirrorFind(A, &mirror));
  *serves = (PetscBool)(rows == A->rmap->n && mirror->values != VALUES_STALE);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGetDiagonal_SeqAIJGPU(Mat A, Vec diagonal)
{
  MatMirror *mirror;
  PetscBool serves;
  Device *device;
  Array out;

  PetscFunctionBegin;
  PetscCall(MirrorServes(A, diagonal, &serves));
  if (serves) {
    PetscCall(DeviceGet(&device));
    PetscCall(MatMirrorGet(A, &mirror));
    PetscCall(ArrayOpen((PetscObject)diagonal, ACCESS_WRITE, 0, &out));
    matrix_diagonal(device, &mirror->gpu.matrix, out.device.values);
    PetscCall(ArrayClose(&out));
  } else PetscCall(PlainAIJOf(A)->ops.getdiagonal(A, diagonal));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "reading the diagonal"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
