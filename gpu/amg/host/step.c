/* The host executor's step of a cycle. */
#include "gpu/amg/kernels/step.h"

ROW_FN void step_rows(Shape shape, const StepTask task)
{
  const LongRows *long_rows = &task.product.long_rows;
  for (int row = 0; row < task.product.matrix.pattern.rows; row++) step_row(shape, &task, row, alone);
  for (int segment = 0; segment < long_rows->segments; segment++) multiply_segment(shape, &task.product, segment, alone);
  for (int i = 0; i < long_rows->count; i++) step_long_row(&task, long_rows->rows + i, alone);
}

void host_cycle_step(Device *device, const StepTask *task)
{
  (void)device;
#define CALL(strip) (task->product.matrix.storage == STORE_DOUBLE ? step_rows(step_shape(strip, false, false), *task) : step_rows(step_shape(strip, true, false), *task))
  WITH_STRIP(task->product.matrix.bs, CALL)
}
