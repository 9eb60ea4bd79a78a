/* The host executor's step of a cycle. */
#include "gpu/amg/kernels/step.h"

ROW_FN void step_rows(Shape shape, const StepTask task)
{
  for (int row = 0; row < task.product.matrix.pattern.rows; row++) step_row(shape, &task, row, alone);
}

/* Long rows are rare, so all block sizes share the code for the largest. */
ROW_FN void step_long_rows(bool four_byte, const StepTask *task)
{
  const Shape shape = {.strip = MAX_STRIP, .four_byte = four_byte};
  const LongRows *long_rows = &task->product.long_rows;
  for (int segment = 0; segment < long_rows->segments; segment++) multiply_segment(shape, &task->product, segment, alone);
  for (int i = 0; i < long_rows->count; i++) step_long_row(task, long_rows->rows + i, alone);
}

void host_cycle_step(Device *device, const StepTask *task)
{
  const bool four_byte = task->product.matrix.storage != STORE_DOUBLE;
  (void)device;
#define CALL(strip) (four_byte ? step_rows(step_shape(strip, true, false), *task) : step_rows(step_shape(strip, false, false), *task))
  WITH_STRIP(task->product.matrix.bs, CALL)
  step_long_rows(four_byte, task);
}
