/* Kernels for Y = alpha A X + beta Y: a team for each row. */
#include "launch.cuh"
#include "../rows/columns.h"

enum { THREADS = 256 };

template <int STRIP, bool MANY> static __global__ void __launch_bounds__(THREADS) columns_kernel(const __grid_constant__ ColumnsTask task)
{
  await_previous_kernel();
  const int lanes = task.product.lanes, log_lanes = __ffs(lanes) - 1;
  const unsigned row = blockIdx.x * (THREADS >> log_lanes) + (threadIdx.x >> log_lanes);
  const Team team = {(int)threadIdx.x & (lanes - 1), lanes};
  if (row < (unsigned)task.product.matrix.pattern.rows) multiply_columns_row(STRIP, MANY, &task, (int)row, team);
}

void cuda_multiply_columns(Device *device, const ColumnsTask *task)
{
  const Launch rows = {"the scaled product", (int64_t)task->product.matrix.pattern.rows * task->product.lanes, THREADS, 0, true};
#define CALL(strip) launch(device, rows, task->columns > 1 ? columns_kernel<strip, true> : columns_kernel<strip, false>, *task)
  WITH_STRIP(task->product.matrix.bs, CALL)
}
