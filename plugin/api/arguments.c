/* What the public calls share. */
#include "arguments.h"

void CheckBase(Device *device, PetscInt base)
{
  if (base != 0 && base != 1) device_fail(device, DEVICE_BAD_INPUT, "the index base is %" PetscInt_FMT ", and must be 0 or 1", base);
}

void CheckOrder(Device *device, GpuaijOrder order)
{
  if (order != GPUAIJ_COLUMN_MAJOR && order != GPUAIJ_ROW_MAJOR)
    device_fail(device, DEVICE_BAD_INPUT, "the order is %d, and must be GPUAIJ_COLUMN_MAJOR or GPUAIJ_ROW_MAJOR", (int)order);
}

static void CheckSize(Device *device, const char name[], PetscInt size, PetscInt bs, PetscBool optional)
{
  if (optional && size == PETSC_DECIDE) return;
  if (size < 0) device_fail(device, DEVICE_BAD_INPUT, "%s is %" PetscInt_FMT ", and cannot be negative", name, size);
  else if (size % bs)
    device_fail(device, DEVICE_BAD_INPUT, "%s is %" PetscInt_FMT ", which is no multiple of the block size %" PetscInt_FMT, name, size, bs);
}

static void SettleTotal(Device *device, const char name[], PetscInt64 sum, PetscInt *total)
{
  if (sum > PETSC_MAX_INT)
    device_fail(device, DEVICE_BAD_INPUT, "%s would be %" PetscInt64_FMT ", which needs a PETSc with 64-bit indices", name, sum);
  if (*total != PETSC_DETERMINE && *total != sum)
    device_fail(device, DEVICE_BAD_INPUT, "%s is %" PetscInt_FMT ", but the ranks' shares add up to %" PetscInt64_FMT, name, *total, sum);
  *total = (PetscInt)sum;
}

/* A square matrix's columns are dealt out like its rows, as the solvers need. */
PetscErrorCode SizesSettle(MPI_Comm comm, Sizes *s)
{
  PetscInt64 sums[] = {s->m, s->n, s->n == PETSC_DECIDE};
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPIU_INT64, MPI_SUM, comm));
  if (s->bs < 1) device_fail(device, DEVICE_BAD_INPUT, "the block size is %" PetscInt_FMT ", and must be positive", s->bs);
  CheckSize(device, "m", s->m, PetscMax(s->bs, 1), PETSC_FALSE);
  if (s->n == PETSC_DECIDE && s->N == PETSC_DETERMINE) device_fail(device, DEVICE_BAD_INPUT, "either n or N must be given");
  CheckSize(device, "n", s->n, PetscMax(s->bs, 1), PETSC_TRUE);
  CheckSize(device, "N", s->N, PetscMax(s->bs, 1), PETSC_TRUE);
  if (sums[2] && s->n != PETSC_DECIDE) device_fail(device, DEVICE_BAD_INPUT, "n is PETSC_DECIDE on only some ranks");
  if (PetscMax(s->m, s->n) > INT_MAX - GROUP_ROWS)
    device_fail(device, DEVICE_TOO_LARGE, "%" PetscInt_FMT " rows or columns are more than one rank can index", PetscMax(s->m, s->n));
  SettleTotal(device, "M", sums[0], &s->M);
  if (!sums[2]) SettleTotal(device, "N", sums[1], &s->N);
  else if (s->M == s->N) s->n = s->m;
  PetscCall(DeviceCheck(comm, "checking its arguments"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCreateEmpty(MPI_Comm comm, const Sizes *s, Mat *A)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, s->m, s->n, s->M, s->N));
  PetscCall(MatSetBlockSize(*A, s->bs));
  PetscCall(MatSetType(*A, MATGPUAIJ));
  PetscFunctionReturn(PETSC_SUCCESS);
}
