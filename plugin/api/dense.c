/* Matrices from dense arrays. The device makes the CSR, and the host gets a copy of that. */
#include "arguments.h"
#include "plugin/mat/download.h"

static PetscErrorCode Convert(Raw raw, GpuaijOrder order, const Sizes *s, PetscReal tolerance, Mirror *mirror)
{
  const PetscBool by_rows = (PetscBool)(order == GPUAIJ_ROW_MAJOR);
  Device *device;
  Array array;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  PetscCall(ArrayOpenRaw(raw, ACCESS_READ, OWN_MEMORY, &array));
  const Dense dense = {
      array.device.values, (int)s->m, (int)s->N, by_rows ? array.device.stride : 1, by_rows ? 1 : array.device.stride, tolerance};
  PetscCall(DeviceBegin(EVENT_DENSE));
  mirror_set_dense(mirror, device, &dense);
  PetscCall(DeviceEnd(EVENT_DENSE, 0));
  PetscCall(ArrayClose(&array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On one rank the device's CSR becomes the mirror. On several the matrix is split into two blocks, and mirrored anew. */
static PetscErrorCode Create(MPI_Comm comm, const Sizes *s, Mirror *mirror, Arena *scratch, Mat *A)
{
  PetscMPIInt ranks;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  const size_t pointers = ranks > 1 ? (size_t)s->m + 1 : 0, entries = ranks > 1 ? mirror->host_scalars : 0;
  PetscInt *rowptr = ARENA_HOST(scratch, PetscInt, pointers), *colidx = ARENA_HOST(scratch, PetscInt, entries);
  PetscScalar *values = ARENA_HOST(scratch, PetscScalar, entries);
  if (values && ranks > 1) {
    DownloadIndices(scratch->device, rowptr, mirror->matrix.pattern.rowptr, pointers);
    DownloadEntries(scratch->device, &mirror->matrix, colidx, values);
  }
  PetscCall(DeviceCheck(comm, "reading a dense array"));
  PetscCall(MatCreateEmpty(comm, s, A));
  PetscCall(ranks > 1 ? MatMPIAIJSetPreallocationCSR(*A, rowptr, colidx, values) : MatDownload(*A, mirror, "reading a dense array"));
  PetscCall(MatSetOption(*A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCreateGpuaijFromDense(MPI_Comm comm, GpuaijOrder order, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                        const PetscScalar values[], PetscInt lda, PetscReal tolerance, Mat *A)
{
  Sizes s = {m, n, M, N, 1};
  Mirror mirror = {0};
  Arena scratch = {0};
  Mat made = NULL;
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  scratch.device = device;
  CheckOrder(device, order);
  if (!(tolerance >= 0)) device_fail(device, DEVICE_BAD_INPUT, "the drop tolerance is %g, and must be 0 or more", (double)tolerance);
  PetscCall(SizesSettle(comm, &s));

  const Raw raw = {"values", values, order == GPUAIJ_ROW_MAJOR ? s.N : s.m, order == GPUAIJ_ROW_MAJOR ? s.m : s.N, lda};
  if (lda < raw.rows)
    device_fail(device, DEVICE_BAD_INPUT, "the leading dimension is %" PetscInt_FMT ", less than the %" PetscInt_FMT " values of a %s", lda,
                raw.rows, order == GPUAIJ_ROW_MAJOR ? "row" : "column");
  if (s.N > INT_MAX - GROUP_ROWS) device_fail(device, DEVICE_TOO_LARGE, "%" PetscInt_FMT " columns are more than one rank can index", s.N);
  PetscErrorCode failed = device->status ? PETSC_SUCCESS : Convert(raw, order, &s, tolerance, &mirror);
  if (!failed) failed = Create(comm, &s, &mirror, &scratch, &made);
  mirror_free(&mirror);
  arena_release(&scratch);
  if (failed) PetscCall(MatDestroy(&made));
  PetscCall(failed);
  *A = made;
  PetscFunctionReturn(PETSC_SUCCESS);
}
