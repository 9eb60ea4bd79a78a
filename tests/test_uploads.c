/* Large copies between the host and the device.

   This program holds the library's own objects, so that it can call the device directly. */
#include "gpu/threads.h"
#include "plugin/device.h"
#include "support.h"

/* The source is overwritten as soon as the call returns, and the arrays begin at odd addresses. */
static PetscErrorCode a_copy_of_any_size_arrives_whole_on_any_number_of_threads(void)
{
  const size_t sizes[] = {(4 << 20) - 1, 4 << 20, (9 << 20) + 3, (37 << 20) - 5};
  Arena arena = {0};

  PetscCall(GpuaijInitializePackage());
  PetscCall(DeviceGet(&arena.device));
  Device *device = arena.device;
  const int threads = device->threads;
  for (int i = 0; i < COUNT(sizes); i++)
    for (device->threads = 1; device->threads <= MOST_HOST_THREADS; device->threads += device->threads / 2 + 1) {
      uint8_t *host = ARENA_HOST(&arena, uint8_t, sizes[i] + 2), *there = ARENA_NEW(&arena, uint8_t, sizes[i]);
      size_t wrong = 0;

      EXPECT(there, "no memory");
      for (size_t k = 0; k < sizes[i]; k++) host[k + 1] = (uint8_t)(k % 251 + device->threads);
      device_start_upload(device, there, host + 1, sizes[i]);
      memset(host, 7, sizes[i] + 2);
      device_download(device, host + 1, there, sizes[i]);
      for (size_t k = 0; k < sizes[i]; k++) wrong += host[k + 1] != (uint8_t)(k % 251 + device->threads);
      EXPECT(!wrong && host[0] == 7 && host[sizes[i] + 1] == 7, "%zu of %zu bytes are wrong on %d threads", wrong, sizes[i],
             device->threads);
      arena_release(&arena);
    }
  device->threads = threads;
  return DeviceCheck(PETSC_COMM_SELF, "copying");
}

/* After a new nonzero PETSc moves the values to a smaller block, and goes on counting the first block's size as allocated. */
static PetscErrorCode values_that_moved_to_a_smaller_block_are_copied_from_it_alone(void)
{
  enum { ROWS = 20000 };
  PetscErrorCode (*const petsc_free)(void *, int, const char[], const char[]) = PetscTrFree;
  const PetscInt first = (PetscInt)rank * ROWS;
  Mat both[2];

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < 2; i++) {
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, ROWS, ROWS, PETSC_DETERMINE, PETSC_DETERMINE, 5, NULL, 0, NULL, &both[i]));
    for (PetscInt k = 0; k < (PetscInt)3 * ROWS; k++)
      PetscCall(MatSetValue(both[i], first + k / 3, first + (k / 3 + k % 3) % ROWS, Uniform(1, k, 0), INSERT_VALUES));
    PetscCall(Assemble(both[i]));
  }
  PetscCall(MatConvert(both[1], MATGPUAIJ, MAT_INPLACE_MATRIX, &both[1]));
  PetscCall(ExpectSameProducts(both[1], both[0]));
  for (int step = 0; step < 6; step++) {
    for (int i = 0; i < 2; i++) PetscCall(SetEntry(both[i], 0, 1000, step));
    PetscCall(ExpectSameProducts(both[1], both[0]));
    EXPECT(PetscTrFree == petsc_free, "PetscFree() was replaced at step %d", step);
  }
  return TwinsDestroy(&(Twins){both[0], both[1]});
}

MAIN(CASE(a_copy_of_any_size_arrives_whole_on_any_number_of_threads), CASE(values_that_moved_to_a_smaller_block_are_copied_from_it_alone))
