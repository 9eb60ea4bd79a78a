/* The factorization kernel: a warp for each slice, dealt by turn as in a sweep, with workspaces in shared memory. */
#include "launch.cuh"
#include "../rows/factor.h"

enum { THREADS = 128 };

/* Each lane brings `lane_bytes` to its team's workspace. */
template <int STRIP, bool OVERFLOWS>
static __global__ void __launch_bounds__(THREADS) factor_kernel(const __grid_constant__ FactorTask task, int lane_bytes, unsigned *turns)
{
  extern __shared__ __align__(16) char workspaces[];
  const int slice = take_turn(turns) * (THREADS / WARP) + (int)threadIdx.x / WARP;
  if (slice >= task.slices.count) return;
  Team team;
  const int row = join_slice(&task.slices, slice, &team);
  if (row >= 0) factor_row(STRIP, OVERFLOWS, &task, row, workspaces + ((int)threadIdx.x - team.lane) * lane_bytes, NULL, team);
}

void cuda_factor(Device *device, const FactorTask *task)
{
  const size_t unit = WARP * sizeof(Scalar), units = (task->room * workspace_block_bytes(task->upper.bs) + unit - 1) / unit;
  const int lane_bytes = (int)(units * sizeof(Scalar));
  const Launch how = {"the factorization", (int64_t)task->slices.count * WARP, THREADS, (size_t)lane_bytes * THREADS, false, true};
  void (*kernel)(FactorTask, int, unsigned *) = NULL;
#define CALL(strip) kernel = task->overflow ? factor_kernel<strip, true> : factor_kernel<strip, false>
  WITH_STRIP(task->upper.bs, CALL)
  launch(device, how, kernel, *task, lane_bytes, context_of(device)->turns);
}
