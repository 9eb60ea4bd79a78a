/* Large copies between the host and the device, and pinned values.

   This program holds the library's own objects, so that it can stand between them and the executor. */
#include "gpu/executor.h"
#include "gpu/threads.h"
#include "plugin/device.h"
#include "support.h"

static struct {
  const Executor *real;
  Executor spy;
  int pinned;
} watch;

static bool Pin(Device *device, void *host, size_t bytes)
{
  const bool pinned = watch.real->pin(device, host, bytes);
  watch.pinned += pinned;
  return pinned;
}

static void Unpin(Device *device, void *host)
{
  watch.pinned--;
  watch.real->unpin(device, host);
}

static PetscErrorCode GetWatchedDevice(Device **device)
{
  PetscCall(GpuaijInitializePackage());
  PetscCall(DeviceGet(device));
  if (watch.real) return 0;
  watch.real = (*device)->executor;
  watch.spy = *watch.real;
  watch.spy.pin = Pin;
  watch.spy.unpin = Unpin;
  (*device)->executor = &watch.spy;
  return 0;
}

/* The source is overwritten as soon as the call returns, and the arrays begin at odd addresses. */
static PetscErrorCode a_copy_of_any_size_arrives_whole_on_any_number_of_threads(void)
{
  const size_t sizes[] = {(4 << 20) - 1, 4 << 20, (9 << 20) + 3, (37 << 20) - 5};
  Arena arena = {0};

  PetscCall(GetWatchedDevice(&arena.device));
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

/* Changes both matrices by a call that leaves the mirror stale. */
static PetscErrorCode Change(Mat G, Mat A, int times)
{
  for (int step = 0; step < times; step++) {
    PetscCall(SetEntry(A, step, step, 2));
    PetscCall(SetEntry(G, step, step, 2));
    PetscCall(ExpectSameProducts(G, A));
  }
  return 0;
}

static PetscErrorCode values_that_keep_changing_are_pinned_until_petsc_frees_them(void)
{
  Device *device;
  Twins t = {0};

  PetscCall(GetWatchedDevice(&device));
  PetscCall(RandomMatrix((Shape){.rows = 9000 * ranks, .band = 20}, &t.A));
  PetscCall(Twin(t.A, MATGPUAIJ, &t.G));
  for (int round = 0; round < 2; round++) {
    PetscCall(Change(t.G, t.A, 3));
    EXPECT(watch.pinned == 0, "values were pinned too soon, or after they were freed");
    PetscCall(Change(t.G, t.A, 2));
    EXPECT(watch.pinned == 1, "%d arrays are pinned", watch.pinned);
    for (int i = 0; i < 2 * ranks; i++) PetscCall(SetEntry(i % 2 ? t.A : t.G, 9000 * (i / 2) + round, 9000 * (i / 2) + 1000, 1));
  }
  PetscCall(TwinsDestroy(&t));
  EXPECT(watch.pinned == 0, "an array stayed pinned");
  return 0;
}

static PetscErrorCode the_values_of_block_formats_are_unpinned_with_their_matrix(void)
{
  const MatType types[] = {MATBAIJ, MATSBAIJ};
  Device *device;

  PetscCall(GetWatchedDevice(&device));
  for (int i = 0; i < COUNT(types); i++) {
    Twins t = {0};

    PetscCall(RandomMatrix((Shape){.rows = 3000 * ranks, .band = 20, .bs = 3, .hermitian = PETSC_TRUE}, &t.A));
    if (i == 1) PetscCall(MatRealPart(t.A));
    if (i == 1) PetscCall(MatSetOption(t.A, MAT_SYMMETRIC, PETSC_TRUE));
    PetscCall(MatConvert(t.A, types[i], MAT_INITIAL_MATRIX, &t.G));
    PetscCall(NewKSP(t.G, &t.ksp, "-pc_type %s", i ? "gpuicc" : "gpuilu"));
    for (int step = 0; step < 5; step++) {
      PetscCall(MatScale(t.G, 2));
      PetscCall(PCSetUp(PCOf(t.ksp)));
    }
    EXPECT(watch.pinned == 1, "%d arrays of %s are pinned", watch.pinned, types[i]);
    PetscCall(TwinsDestroy(&t));
    EXPECT(watch.pinned == 0, "an array of %s stayed pinned", types[i]);
  }
  return 0;
}

static PetscErrorCode an_array_of_the_users_is_never_pinned(void)
{
  enum { ROWS = 50000 };
  static PetscInt counting[ROWS + 1];
  static PetscScalar values[ROWS];
  Device *device;
  Vec x, y;
  Mat A;

  PetscCall(GetWatchedDevice(&device));
  for (PetscInt i = 0; i <= ROWS; i++) counting[i] = i;
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, ROWS, ROWS, counting, counting, values, &A));
  PetscCall(MatConvert(A, MATGPUAIJ, MAT_INPLACE_MATRIX, &A));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecSet(x, 1));
  for (int step = 1; step <= 6; step++) {
    PetscScalar sum;

    PetscCall(MatSetValue(A, step, step, 1, INSERT_VALUES));
    PetscCall(Assemble(A));
    PetscCall(MatMult(A, x, y));
    PetscCall(VecSum(y, &sum));
    EXPECT(sum == step && values[step] == 1 && watch.pinned == 0, "step %d gives %g, with %d arrays pinned", step, PetscRealPart(sum),
           watch.pinned);
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return MatDestroy(&A);
}

MAIN(CASE(a_copy_of_any_size_arrives_whole_on_any_number_of_threads), CASE(values_that_keep_changing_are_pinned_until_petsc_frees_them),
     CASE(the_values_of_block_formats_are_unpinned_with_their_matrix), CASE(an_array_of_the_users_is_never_pinned))
