/* The factorization kernel: a warp for each slice, dealt by turn as in a sweep, with workspaces in shared memory. */
#include "launch.cuh"
#include "../rows/factor.h"

enum { THREADS = 128 };

/* Each lane brings `lane_bytes` to its team's workspace. */
template <int STRIP>
static __global__ void __launch_bounds__(THREADS) factor_kernel(const __grid_constant__ FactorTask task, int lane_bytes, unsigned *turns)
{
  extern __shared__ __align__(16) char workspaces[];
  const int slice = take_turn(turns) * (THREADS / WARP) + (int)threadIdx.x / WARP;
  if (slice >= task.slices.count) return;
  Team team;
  const int row = join_slice(&task.slices, slice, &team);
  if (row >= 0) factor_row(STRIP, &task, row, workspaces + ((int)threadIdx.x - team.lane) * lane_bytes, team);
}

void cuda_factor(Device *device, const FactorTask *task)
{
  const size_t unit = WARP * sizeof(Scalar), units = (task->room * workspace_block_bytes(task->upper.bs) + unit - 1) / unit;
  const int lane_bytes = (int)(units * sizeof(Scalar));
  const Launch how = {"the factorization", (int64_t)task->slices.count * WARP, THREADS, (size_t)lane_bytes * THREADS, false, true};
#define CALL(strip) launch(device, how, factor_kernel<strip>, *task, lane_bytes, context_of(device)->turns)
  WITH_STRIP(task->upper.bs, CALL)
}
