/* The host executor's sweeps in level order. Its rows run one after the other, so none waits. */
#include "kernels.h"
#include "../rows/sweep.h"

ROW_FN void sweep_rows(Shape shape, const SweepTask task)
{
  const int first = task.slices.first[task.first_slice], end = task.slices.first[task.end_slice];
  for (int turn = 0; turn < end - first; turn++) {
    const int row = task.backward ? end - 1 - turn : first + turn;
    prefetch_user_entry(&task, row);
    sweep_row(shape, &task, row, -1, alone);
  }
}

/* Full columns cost one core less than short ones. */
ROW_FN void sweep_strip(int strip, SweepTask task)
{
  const bool narrow = task.triangle.storage != STORE_DOUBLE;
  task.triangle.pattern.windows = NULL;
  if (narrow || task.columns > 1) sweep_rows((Shape){strip, narrow, false, true}, task);
  else sweep_rows((Shape){strip, false, false, false}, task);
}

void host_sweep(Device *device, const SweepTask *task)
{
#define CALL(strip) sweep_strip(strip, *task)
  if (task->wide) host_sweep_wide(device, task);
  else if (task->pencils.count) host_sweep_pencils(device, task);
  else WITH_STRIP(task->triangle.bs, CALL)
#undef CALL
}
