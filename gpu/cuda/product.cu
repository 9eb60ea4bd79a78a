/* Kernels for the matrix-vector product: a team for each ordinary row, and a thread block for each long one. */
#include "launch.cuh"
#include "../rows/product.h"

enum { THREADS = 256, LONG_THREADS = 512 };

template <int STRIP> static __global__ void __launch_bounds__(THREADS) product_kernel(const __grid_constant__ ProductTask task)
{
  await_previous_kernel();
  const int log_lanes = __ffs(task.lanes) - 1;
  const unsigned row = blockIdx.x * (THREADS >> log_lanes) + (threadIdx.x >> log_lanes);
  const Team team = {(int)threadIdx.x & (task.lanes - 1), task.lanes};
  if (row < (unsigned)task.matrix.pattern.rows) multiply_row(STRIP, &task, (int)row, task.long_length, team);
}

/* Each warp sums its share, and the first warp sums those, always in the same order. */
template <int STRIP> static __global__ void __launch_bounds__(LONG_THREADS) long_row_kernel(const __grid_constant__ ProductTask task)
{
  __shared__ __align__(16) double memory[LONG_THREADS / WARP * STRIP * SCALAR_PARTS];
  Scalar *shares = (Scalar *)memory;
  const Shape shape = {STRIP, false, false, false};
  const Team block = {(int)threadIdx.x, LONG_THREADS}, warp = {(int)threadIdx.x % WARP, WARP};
  const int row = task.long_rows[blockIdx.x], bs = block_size(STRIP, &task.matrix);
  const Row view = open_row(shape, &task.matrix, row);
  for (int top = 0; top < bs; top += STRIP) {
    Scalar sums[MAX_STRIP];
    sum_strip(shape, &task, view, top, block, sums);
    team_sums(warp, STRIP, sums);
    if (warp.lane < STRIP) shares[threadIdx.x / WARP * STRIP + warp.lane] = sums[0];
    __syncthreads();
    if (threadIdx.x < WARP) {
      UNROLL
      for (int r = 0; r < STRIP; r++) sums[r] = warp.lane < LONG_THREADS / WARP ? shares[warp.lane * STRIP + r] : MAKE_SCALAR(0.0, 0.0);
      team_sums(warp, STRIP, sums);
      store_strip(STRIP, &task, row, top, warp, sums);
    }
    __syncthreads();
  }
}

void cuda_multiply(Device *device, const ProductTask *task)
{
  const Launch rows = {"the product", (int64_t)task->matrix.pattern.rows * task->lanes, THREADS, 0, true};
  const Launch long_rows = {"the product's long rows", (int64_t)task->long_count * LONG_THREADS, LONG_THREADS};
#define CALL(strip) launch(device, rows, product_kernel<strip>, *task)
  WITH_STRIP(task->matrix.bs, CALL)
  launch(device, long_rows, task->matrix.bs == 1 ? long_row_kernel<1> : long_row_kernel<MAX_STRIP>, *task);
}
