/* Copies a matrix that was made on the device to the host. */
#include "download.h"

/* With a 64-bit PetscInt the ints are widened in place, last first, so that none is overwritten before it is read. */
void DownloadIndices(Device *device, PetscInt host[], const int *indices, size_t count)
{
  device_download(device, host, indices, sizeof(int) * count);
  for (size_t k = count; sizeof(PetscInt) > sizeof(int) && k-- > 0;) {
    int index;

    memcpy(&index, (const char *)host + sizeof index * k, sizeof index);
    host[k] = index;
  }
}

void DownloadEntries(Device *device, const Matrix *matrix, PetscInt colidx[], PetscScalar values[])
{
  const size_t entries = matrix->pattern.entries;

  ask_for_huge_pages(colidx, sizeof *colidx * entries);
  ask_for_huge_pages(values, sizeof *values * entries);
  DownloadIndices(device, colidx, matrix->pattern.colidx, entries);
  device_download(device, values, matrix->values, sizeof(Scalar) * entries);
}

typedef struct {
  Arena scratch;
  Matrix scalars;
} Download;

static void Fill(const void *context, PetscInt colidx[], PetscScalar values[])
{
  const Download *download = context;

  DownloadEntries(download->scratch.device, &download->scalars, colidx, values);
}

static PetscErrorCode CopyToHost(Mat A, const Mirror *gpu, const char operation[], Download *download)
{
  const PetscInt rows = A->rmap->n;
  Arena *scratch = &download->scratch;

  PetscFunctionBegin;
  download->scalars = (Matrix){.pattern = mirror_pattern(gpu, scratch, 1), .bs = 1, .values = mirror_open_values(gpu, scratch, true)};
  PetscInt *lengths = ARENA_HOST(scratch, PetscInt, rows + 1);
  if (lengths) DownloadIndices(scratch->device, lengths, download->scalars.pattern.rowptr, (size_t)rows + 1);
  for (PetscInt row = 0; lengths && row < rows; row++) lengths[row] = lengths[row + 1] - lengths[row];
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  PetscCall(MatSeqAIJFillInPlace(A, lengths, Fill, download));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDownload(Mat A, Mirror *gpu, const char operation[])
{
  Download download = {.scratch.device = gpu->arena.device};

  PetscFunctionBegin;
  const PetscErrorCode failed = CopyToHost(A, gpu, operation, &download);
  arena_release(&download.scratch);
  PetscCall(failed);
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatMirrorAdopt(A, gpu));
  PetscFunctionReturn(PETSC_SUCCESS);
}
