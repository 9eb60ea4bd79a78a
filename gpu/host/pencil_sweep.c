/* The host executor's sweep by pencils. It takes one row at a time, so it needs no barriers. */
#include "kernels.h"

typedef Scalar *Ring;

ROW_FN Scalar ring_read(const Scalar *ring, int slot)
{
  return ring[slot];
}

ROW_FN void ring_write(Ring ring, int slot, Scalar value)
{
  ring[slot] = value;
}

ROW_FN void wait_for_stage(PencilStep step)
{
  (void)step;
}

ROW_FN void arrive_at_stage(PencilStep step)
{
  (void)step;
}

#include "../rows/pencil_sweep.h"

ROW_FN void sweep_pencil(Shape shape, const SweepTask *t, int pencil)
{
  const int *slices = t->pencils.first_slice + pencil, edge = t->pencils.first_row[pencil + t->backward];
  Scalar ring[RING_SCALARS + 1];
  ring[RING_SCALARS] = 0;
  for (int turn = 0; turn < slices[1] - slices[0]; turn++) {
    const PencilStep step = t->pencils.steps[t->backward ? slices[1] - 1 - turn : slices[0] + turn];
    for (int place = 0; place < (int)step.rows; place++) {
      prefetch_user_entry(t, step.first + place);
      sweep_pencil_row(shape, t, step, place, open_head(t, step, place), edge, ring, alone);
    }
  }
}

ROW_FN void sweep_columns(Shape shape, bool backward, const SweepTask *task)
{
  for (int column = 0; column < task->columns; column++) {
    const SweepTask one = one_column(task, column, backward);
    for (int turn = 0; turn < one.pencils.count; turn++) sweep_pencil(shape, &one, backward ? one.pencils.count - 1 - turn : turn);
  }
}

ROW_FN void sweep_blocks(int bs, const SweepTask *task)
{
  if (bs > MAX_PENCIL_BS) return;
  if (task->triangle.storage != STORE_DOUBLE) sweep_columns((Shape){bs, true}, task->backward, task);
  else if (task->backward) sweep_columns((Shape){bs, false}, true, task);
  else sweep_columns((Shape){bs, false}, false, task);
}

void host_sweep_pencils(Device *device, const SweepTask *task)
{
  (void)device;
#define CALL(strip) sweep_blocks(strip, task)
  WITH_STRIP(task->triangle.bs, CALL)
#undef CALL
}
