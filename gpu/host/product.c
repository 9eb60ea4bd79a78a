/* The host executor's products. */
#include "kernels.h"
#include "../rows/columns.h"
#include <limits.h>

ROW_FN void multiply_rows(int strip, const ProductTask task)
{
  for (int row = 0; row < task.matrix.pattern.rows; row++) multiply_row(strip, &task, row, task.long_length, alone);
  for (int i = 0; i < task.long_count; i++) multiply_row(strip, &task, task.long_rows[i], INT_MAX, alone);
}

void host_multiply(Device *device, const ProductTask *task)
{
  (void)device;
#define CALL(strip) multiply_rows(strip, *task)
  WITH_STRIP(task->matrix.bs, CALL)
#undef CALL
}

ROW_FN void multiply_columns_rows(int strip, const ColumnsTask task)
{
  for (int row = 0; row < task.product.matrix.pattern.rows; row++) multiply_columns_row(strip, true, &task, row, alone);
}

void host_multiply_columns(Device *device, const ColumnsTask *task)
{
  (void)device;
#define CALL(strip) multiply_columns_rows(strip, *task)
  WITH_STRIP(task->product.matrix.bs, CALL)
#undef CALL
}
