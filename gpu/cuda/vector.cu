/* The kernel for passes over vectors. Each block leaves its share of the dot products, and the last one to finish adds
   the shares in a fixed order, so the sums are the same on every run. */
#include "launch.cuh"
#include "../rows/vector.h"

enum { THREADS = 256, WARPS = THREADS / WARP };

/* Leaves sum d in thread d, as its sums[0]. */
template <int DOTS> static __device__ __forceinline__ void block_sums(Scalar *sums)
{
  __shared__ __align__(16) double memory[WARPS * MOST_DOTS * SCALAR_PARTS];
  Scalar *shares = (Scalar *)memory;
  const Team warp = {(int)threadIdx.x % WARP, WARP};
  team_sums(warp, DOTS, sums);
  if (warp.lane < DOTS) shares[threadIdx.x / WARP * DOTS + warp.lane] = sums[0];
  __syncthreads();
  if (threadIdx.x >= DOTS) return;
  for (int w = 1; w < WARPS; w++) sums[0] += shares[w * DOTS + threadIdx.x];
}

template <int UPDATES, int TERMS, int DOTS>
static __global__ void __launch_bounds__(THREADS)
    vector_kernel(const __grid_constant__ VectorTask task, Scalar *partial_sums, unsigned *turns)
{
  __shared__ __align__(16) double memory[MOST_UPDATES * MOST_TERMS * SCALAR_PARTS];
  Scalar *coefficients = (Scalar *)memory, sums[MAX_STRIP] = {};
  const VectorShape shape = {UPDATES, TERMS, DOTS};
  await_previous_kernel();
  admit_next_kernel();
  if ((int)threadIdx.x < UPDATES * TERMS) coefficients[threadIdx.x] = vector_coefficient(shape, &task, (int)threadIdx.x);
  __syncthreads();
  for (unsigned i = blockIdx.x * THREADS + threadIdx.x; i < (unsigned)task.length; i += gridDim.x * THREADS)
    vector_element(shape, &task, coefficients, (int)i, sums);

  if constexpr (DOTS > 0) {
    block_sums<DOTS>(sums);
    if (threadIdx.x < DOTS) partial_sums[blockIdx.x * DOTS + threadIdx.x] = sums[0];
    __threadfence();
    __syncthreads();
    if (take_turn(turns) != (int)gridDim.x - 1) return;
    __threadfence();
    UNROLL
    for (int d = 0; d < DOTS; d++) sums[d] = MAKE_SCALAR(0.0, 0.0);
    for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS) {
      UNROLL
      for (int d = 0; d < DOTS; d++) sums[d] += partial_sums[block * DOTS + d];
    }
    block_sums<DOTS>(sums);
    if (threadIdx.x < DOTS) store_dot(&task, (int)threadIdx.x, sums[0]);
  }
}

/* As many blocks as run at once, so that each pays for its coefficients and its sums only once. */
template <int UPDATES, int TERMS, int DOTS> static void launch_pass(Device *device, const VectorTask *task)
{
  static int blocks_each;
  const Context *context = context_of(device);
  if (!blocks_each)
    cuda_check(device, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, vector_kernel<UPDATES, TERMS, DOTS>, THREADS, 0),
               "a vector pass");
  const int most_threads = smaller(MOST_VECTOR_BLOCKS, blocks_each * context->multiprocessors) * THREADS;
  const Launch how = {"a vector pass", smaller(larger(task->length, 1), most_threads), THREADS, 0, true};
  launch(device, how, vector_kernel<UPDATES, TERMS, DOTS>, *task, context->partial_sums, context->turns);
}

void cuda_vector_pass(Device *device, const VectorTask *task)
{
#define CALL(updates, terms, dots) launch_pass<updates, terms, dots>(device, task)
  WITH_VECTOR_SHAPE(task, CALL);
}
