/* Kernels for ROW_LOOPS and ORDERED_LOOPS. */
#include "launch.cuh"
#include "../rows/loops.h"

enum { THREADS = 256 };

#define DEFINE_LOOP(name, Task)                                                                                                            \
  static __global__ void name##_kernel(const __grid_constant__ Task task, int rows, int lanes)                                             \
  {                                                                                                                                        \
    const int64_t row = ((int64_t)blockIdx.x * THREADS + threadIdx.x) >> (__ffs(lanes) - 1);                                               \
    if (row < rows) name##_row(&task, (int)row, Team{(int)threadIdx.x & (lanes - 1), lanes});                                              \
  }                                                                                                                                        \
  static void name(Device *device, int rows, int lanes, const Task *task)                                                                  \
  {                                                                                                                                        \
    launch(device, Launch{#name, (int64_t)rows * lanes, THREADS}, name##_kernel, *task, rows, lanes);                                      \
  }
ROW_LOOPS(DEFINE_LOOP)

/* Rows of one warp may depend on each other, so no lane ever blocks: the warp retries together until all are done. */
#define DEFINE_ORDERED_LOOP(name, Task)                                                                                                    \
  static __global__ void name##_kernel(const __grid_constant__ Task task, int rows, unsigned *turns)                                       \
  {                                                                                                                                        \
    const int64_t row = (int64_t)take_turn(turns) * THREADS + threadIdx.x;                                                                 \
    Cursor cursor = {};                                                                                                                    \
    for (bool done = row >= rows; !__all_sync(~0U, done);)                                                                                 \
      if (!done) done = name##_try(&task, (int)row, &cursor);                                                                              \
  }                                                                                                                                        \
  static void name(Device *device, int rows, const Task *task)                                                                             \
  {                                                                                                                                        \
    launch(device, Launch{#name, rows, THREADS}, name##_kernel, *task, rows, context_of(device)->turns);                                   \
  }
ORDERED_LOOPS(DEFINE_ORDERED_LOOP)

void cuda_add_loops(Executor *executor)
{
#define ADD(name, Task) executor->name = name;
  ROW_LOOPS(ADD)
  ORDERED_LOOPS(ADD)
}
