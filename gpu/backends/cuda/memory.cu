/* The CUDA executor's memory, which is released without waiting for the work that still uses it.

   Device memory comes from a pool, and is allocated and freed in the order of the stream. Only on a GPU without pools, such as some
   virtual ones, does a release wait. Pinned memory has no such pool, and cudaFreeHost() waits for the whole GPU. So a released
   pinned array is only retired to a list, which is freed by the next allocation of pinned memory or query of the free memory. */
#include "context.cuh"
#include <stdlib.h>

/* Idle memory in the pool is lost to PETSc and to other ranks. So the pool keeps no more idle memory than is in use, and no more than
   1 / SPARE_SHARE of the GPU. On top of that it keeps one granule, which is the step in which the driver grows a pool. */
enum { SPARE_SHARE = 64, GRANULE_BYTES = 32 << 20 };

static cudaMemPool_t pool;
static size_t most_spare_bytes;
static uint64_t allowance; /* the most bytes that the pool should hold, in use or idle */

static struct Retired {
  struct Retired *older;
  void *pinned;
} * retired;

/* The allowance is the pool's release threshold: whenever the process waits for a stream, an event or the GPU, the driver takes back
   the idle memory above the threshold. Returns whether the allowance has changed. */
static bool update_allowance(Device *device, size_t in_use)
{
  const uint64_t before = allowance, spare = in_use < most_spare_bytes ? in_use : most_spare_bytes;
  allowance = ((in_use + spare + GRANULE_BYTES - 1) / GRANULE_BYTES + 1) * GRANULE_BYTES;
  if (allowance != before) cuda_check(device, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &allowance), "sizing a pool");
  return allowance != before;
}

void cuda_open_memory(Device *device, size_t total_bytes)
{
  int pools = 0;
  cuda_check(device, cudaDeviceGetAttribute(&pools, cudaDevAttrMemoryPoolsSupported, context_of(device)->index), "describing the GPU");
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, context_of(device)->index};
  if (pools) cuda_check(device, cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  most_spare_bytes = total_bytes / SPARE_SHARE;
  allowance = 0;
}

static void wait_and_free_retired(Device *device)
{
  cuda_check(device, cudaStreamSynchronize(stream_of(device)), "a kernel");
  while (struct Retired *newest = retired) {
    retired = newest->older;
    cuda_check(device, cudaFreeHost(newest->pinned), "releasing memory");
    free(newest);
  }
}

/* The wait comes first because the pool can only give back memory whose release it has seen the stream pass. */
static void trim(Device *device, size_t kept_bytes)
{
  cuda_check(device, cudaStreamSynchronize(stream_of(device)), "a kernel");
  if (pool) cuda_check(device, cudaMemPoolTrimTo(pool, kept_bytes), "releasing memory");
}

void cuda_close_memory(Device *device)
{
  wait_and_free_retired(device);
  if (pool) (void)cudaMemPoolDestroy(pool);
  pool = NULL;
}

static void *try_allocating(Device *device, Memory memory, size_t bytes)
{
  void *pointer = NULL;
  const cudaError_t error = memory == MEMORY_EVENT    ? cudaEventCreateWithFlags((cudaEvent_t *)&pointer, cudaEventDisableTiming)
                            : memory == MEMORY_PINNED ? cudaMallocHost(&pointer, bytes)
                            : pool                    ? cudaMallocFromPoolAsync(&pointer, bytes, pool, stream_of(device))
                                                      : cudaMalloc(&pointer, bytes);
  if (error == cudaErrorMemoryAllocation) (void)cudaGetLastError();
  else cuda_check(device, error, "an allocation");
  return error == cudaSuccess ? pointer : NULL;
}

void *cuda_allocate(Device *device, Memory memory, size_t bytes)
{
  if (memory == MEMORY_PINNED && retired) wait_and_free_retired(device);
  void *pointer = try_allocating(device, memory, bytes);
  if (!pointer && !device->status) {
    trim(device, 0);
    pointer = try_allocating(device, memory, bytes);
  }
  if (pointer && pool && memory == MEMORY_DEVICE) update_allowance(device, device->in_use + bytes);
  return pointer;
}

/* Memory above the allowance goes back at once if the stream is idle, since trimming then waits for no work. If the stream is busy, the
   memory goes back at the next wait. The stream is queried before the free joins its queue. */
static void release_to_pool(Device *device, void *pointer)
{
  uint64_t held = 0;
  if (update_allowance(device, device->in_use))
    cuda_check(device, cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held), "releasing memory");
  const bool trims = held > allowance && !is_busy(cudaStreamQuery(stream_of(device)));
  cuda_check(device, cudaFreeAsync(pointer, stream_of(device)), "releasing memory");
  if (trims) trim(device, allowance);
}

/* Objects are destroyed at any time, and the stream of the last call may be gone by then. So a release first enters the device, which
   leaves it with a stream that exists and that is ordered after all of our work. */
void cuda_release(Device *device, Memory memory, void *pointer)
{
  if (memory == MEMORY_EVENT) return cuda_check(device, cudaEventDestroy((cudaEvent_t)pointer), "releasing an event");
  device_enter(device);
  if (memory == MEMORY_DEVICE && pool) return release_to_pool(device, pointer);
  struct Retired *record = memory == MEMORY_PINNED ? (struct Retired *)malloc(sizeof *record) : NULL;
  if (record) {
    *record = {retired, pointer};
    retired = record;
    return;
  }
  wait_and_free_retired(device);
  cuda_check(device, memory == MEMORY_PINNED ? cudaFreeHost(pointer) : cudaFree(pointer), "releasing memory");
}

size_t cuda_free_bytes(Device *device)
{
  size_t available = 0, total = 0;
  wait_and_free_retired(device);
  trim(device, 0);
  cuda_check(device, cudaMemGetInfo(&available, &total), "asking for the free memory");
  return available;
}
