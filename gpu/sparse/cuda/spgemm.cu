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

/* A thread block has fewer teams if their shared memory would not fit. */
static Launch launch_of_teams(const char *name, int teams, int lanes, size_t team_bytes)
{
  int threads = SPGEMM_THREADS;
  while (team_bytes * (threads / lanes) > SPGEMM_SHARED_BYTES) threads /= 2;
  return Launch{.name = name,
                .threads = (int64_t)teams * lanes,
                .block_threads = threads,
                .shared_bytes = team_bytes * (threads / lanes),
                .writes_constants = true};
}

void cuda_hash_columns(Device *device, const ColumnSetTask *task)
{
  const size_t team_bytes = sizeof(int) * hash_words(task->room);
  launch(device, launch_of_teams("the pattern of a sparse product", task->count, task->lanes, team_bytes), hash_kernel, *task);
}

/* Shared memory holds the sums of all teams, and then their columns. */
template <int HEIGHT, int INNER>
static __global__ void __launch_bounds__(SPGEMM_THREADS) accumulate_kernel(const __grid_constant__ AccumulateTask task)
{
  const BlockSizes size = block_sizes(HEIGHT, INNER, &task);
  const unsigned log_lanes = __ffs(task.lanes) - 1, teams = blockDim.x >> log_lanes, own = threadIdx.x >> log_lanes;
  const unsigned row = blockIdx.x * teams + own, scalars = task.room * size.height * size.width;
  Scalar *sums = (Scalar *)shared_memory;
  const Team team = {(int)threadIdx.x & (task.lanes - 1), task.lanes};
  if (row < (unsigned)task.product.pattern.rows)
    accumulate_row(size, &task, (int)row, team, (int *)(sums + teams * scalars) + own * task.room, sums + own * scalars);
}

void cuda_accumulate_rows(Device *device, const AccumulateTask *task)
{
  const size_t block_bytes = sizeof(Scalar) * task->product.height * task->product.width + sizeof(int);
  const Launch how = launch_of_teams("the values of a sparse product", task->product.pattern.rows, task->lanes, block_bytes * task->room);
#define CALL(height, inner) launch(device, how, accumulate_kernel<height, inner>, *task)
  WITH_BLOCKS(task, CALL);
}
