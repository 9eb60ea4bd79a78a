/* The kernels of a product of two sparse matrices: a team for each row, with a share of the thread block's shared memory. */
#include "gpu/backends/cuda/launch.cuh"
#include "gpu/sparse/kernels/spgemm.h"

extern __shared__ __align__(16) double shared_memory[];

static __global__ void __launch_bounds__(SPGEMM_THREADS) hash_kernel(const __grid_constant__ ColumnSetTask task)
{
  const unsigned log_lanes = __ffs(task.lanes) - 1, own = threadIdx.x >> log_lanes, i = blockIdx.x * (blockDim.x >> log_lanes) + own;
  const Team team = {(int)threadIdx.x & (task.lanes - 1), task.lanes};
  if (i < (unsigned)task.count) hash_row(&task, renamed(task.rows, (int)i), team, (int *)shared_memory + own * hash_words(task.room));
}

void cuda_hash_columns(Device *device, const ColumnSetTask *task)
{
  const size_t team_bytes = sizeof(int) * hash_words(task->room);
  int threads = SPGEMM_THREADS;
  while (team_bytes * (threads / task->lanes) > SPGEMM_SHARED_BYTES) threads /= 2;
  const Launch how = {.name = "the pattern of a sparse product",
                      .threads = (int64_t)task->count * task->lanes,
                      .block_threads = threads,
                      .shared_bytes = team_bytes * (threads / task->lanes),
                      .writes_constants = true};
  launch(device, how, hash_kernel, *task);
}

/* Shared memory holds the sums of all teams, and then their columns. */
template <int HEIGHT, int INNER>
static __global__ void __launch_bounds__(SPGEMM_THREADS) accumulate_kernel(const __grid_constant__ AccumulateTask task)
{
  const BlockSizes size = block_sizes(HEIGHT, INNER, &task);
  const unsigned log_lanes = __ffs(task.lanes) - 1, teams = SPGEMM_THREADS >> log_lanes, own = threadIdx.x >> log_lanes;
  const unsigned row = blockIdx.x * teams + own, scalars = task.room * size.height * size.width;
  Scalar *sums = (Scalar *)shared_memory;
  const Team team = {(int)threadIdx.x & (task.lanes - 1), task.lanes};
  if (row < (unsigned)task.product.pattern.rows)
    accumulate_row(size, &task, (int)row, team, (int *)(sums + teams * scalars) + own * task.room, sums + own * scalars);
}

void cuda_accumulate_rows(Device *device, const AccumulateTask *task)
{
  const size_t block_bytes = sizeof(Scalar) * task->product.height * task->product.width + sizeof(int);
  const Launch how = {.name = "the values of a sparse product",
                      .threads = (int64_t)task->product.pattern.rows * task->lanes,
                      .block_threads = SPGEMM_THREADS,
                      .shared_bytes = block_bytes * task->room * (SPGEMM_THREADS / task->lanes),
                      .writes_constants = true};
#define CALL(height, inner) launch(device, how, accumulate_kernel<height, inner>, *task)
  WITH_BLOCKS(task, CALL);
}
