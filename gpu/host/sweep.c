/* The host executor's sweeps. */
#include "kernels.h"
#include "../rows/sweep.h"

ROW_FN void sweep_slices(Shape shape, const SweepTask task)
{
  for (int turn = 0; turn < task.end_slice - task.first_slice; turn++) {
    const int *first = task.slices.first + (task.backward ? task.end_slice - 1 - turn : task.first_slice + turn);
    for (int row = first[0]; row < first[1]; row++) sweep_row(shape, &task, row, first[0], alone);
  }
}

void host_sweep(Device *device, const SweepTask *task)
{
  if (task->wide) {
    host_sweep_wide(device, task);
    return;
  }
#define CALL(strip) sweep_slices((Shape){strip, task->triangle.storage != STORE_DOUBLE, task->wait, true}, *task)
  WITH_STRIP(task->triangle.bs, CALL)
#undef CALL
}
