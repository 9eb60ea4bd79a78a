/* The kernels for a step of a cycle: a team for each ordinary row, and a warp for each segment of a long one. */
#include "gpu/backends/cuda/launch.cuh"
#include "gpu/amg/kernels/step.h"
#include "gpu/sparse/cuda/rows.cuh"
#include "gpu/sparse/cuda/segments.cuh"

template <int STRIP, bool FOUR_BYTE, bool DEEP>
static __global__ void __launch_bounds__(PRODUCT_THREADS) step_kernel(const __grid_constant__ StepTask task)
{
  Team team;
  const int row = row_of_team(&task.product, blockIdx.x, &team);
  if (row >= 0) step_row(step_shape(STRIP, FOUR_BYTE, DEEP), &task, row, team);
}

/* Long rows are rare, so they have a launch of their own, and cost the other kernel no registers. */
template <int STRIP, bool FOUR_BYTE>
static __global__ void __launch_bounds__(PRODUCT_THREADS) long_kernel(const __grid_constant__ StepTask task)
{
  const Team warp = {(int)threadIdx.x % WARP, WARP};
  const int segment = (int)(blockIdx.x * (PRODUCT_THREADS / WARP) + threadIdx.x / WARP);
  if (segment >= task.product.long_rows.segments) return;
  multiply_segment(step_shape(STRIP, FOUR_BYTE, false), &task.product, segment, warp);
  if (const LongRow *owner = finish_segment(&task.product, segment, 1)) step_long_row(&task, owner, warp);
}

template <int STRIP> static void launch_step(Device *device, const StepTask *task)
{
  const ProductTask *product = &task->product;
  const bool four_byte = product->matrix.storage != STORE_DOUBLE;
  Launch how = {.name = "a step of a multigrid cycle",
                .threads = (int64_t)product->matrix.pattern.rows * product->lanes,
                .block_threads = PRODUCT_THREADS,
                .chained = true};
  if (!four_byte) launch(device, how, step_kernel<STRIP, false, false>, *task);
  else if (task->deep) launch(device, how, step_kernel<STRIP, true, STRIP <= MAX_DEEP_STRIP>, *task);
  else launch(device, how, step_kernel<STRIP, true, false>, *task);
  how.threads = (int64_t)product->long_rows.segments * WARP;
  how.chained = false;
  launch(device, how, four_byte ? long_kernel<STRIP, true> : long_kernel<STRIP, false>, *task);
}

void cuda_cycle_step(Device *device, const StepTask *task)
{
#define CALL(strip) launch_step<strip>(device, task)
  WITH_STRIP(task->product.matrix.bs, CALL)
}
