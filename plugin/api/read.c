/* A matrix's rows, copied into the caller's arrays. They come from the host, where the two halves are merged. */
#include "arguments.h"

static PetscErrorCode CountRow(Mat A, PetscInt row, PetscInt *count)
{
  PetscInt length;

  PetscFunctionBegin;
  PetscCall(MatGetRow(A, A->rmap->rstart + row, &length, NULL, NULL));
  *count = length;
  PetscCall(MatRestoreRow(A, A->rmap->rstart + row, &length, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGpuaijGetRowCounts(Mat A, PetscInt counts[], PetscInt *entries)
{
  PetscInt *host, sum = 0;

  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCheck(A->assembled, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Not for unassembled matrix");
  PetscCall(PetscMalloc1(A->rmap->n, &host));
  for (PetscInt row = 0; row < A->rmap->n; row++) {
    PetscCall(CountRow(A, row, &host[row]));
    sum += host[row];
  }
  if (counts) PetscCall(RawWrite("counts", counts, host, sizeof(PetscInt) * A->rmap->n));
  PetscCall(PetscFree(host));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "counting a matrix's entries"));
  if (entries) *entries = sum;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGpuaijGetCSR(Mat A, PetscInt base, PetscInt start[], PetscInt col[], PetscScalar values[])
{
  PetscInt entries, *host_start, *host_col;
  PetscScalar *host_values;
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  CheckBase(device, base);
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "checking its arguments"));
  PetscCall(MatGpuaijGetRowCounts(A, NULL, &entries));
  PetscCall(PetscMalloc3(entries, &host_values, entries, &host_col, A->rmap->n + 1, &host_start));
  host_start[0] = base;
  for (PetscInt row = 0, next = 0; row < A->rmap->n; row++) {
    const PetscScalar *row_values;
    const PetscInt *row_cols;
    PetscInt length;

    PetscCall(MatGetRow(A, A->rmap->rstart + row, &length, &row_cols, &row_values));
    for (PetscInt k = 0; k < length; k++, next++) {
      host_col[next] = row_cols[k] + base;
      host_values[next] = row_values[k];
    }
    PetscCall(MatRestoreRow(A, A->rmap->rstart + row, &length, &row_cols, &row_values));
    host_start[row + 1] = next + base;
  }
  if (start) PetscCall(RawWrite("row starts", start, host_start, sizeof(PetscInt) * (A->rmap->n + 1)));
  if (col) PetscCall(RawWrite("columns", col, host_col, sizeof(PetscInt) * entries));
  if (values) PetscCall(RawWrite("values", values, host_values, sizeof(PetscScalar) * entries));
  PetscCall(PetscFree3(host_values, host_col, host_start));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "copying a matrix's rows"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
