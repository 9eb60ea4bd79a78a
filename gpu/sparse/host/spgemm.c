/* The host executor's products of two sparse matrices. */
#include "gpu/sparse/kernels/spgemm.h"

void host_hash_columns(Device *device, const ColumnSetTask *task)
{
  Arena scratch = {.device = device};
  int *table = ARENA_HOST(&scratch, int, hash_words(task->room));
  for (int i = 0; table && i < task->count; i++) hash_row(task, renamed(task->rows, i), alone, table);
  arena_release(&scratch);
}

ROW_FN void accumulate_all(int height, int inner, const AccumulateTask task)
{
  for (int row = 0; row < task.product.pattern.rows; row++)
    accumulate_row(block_sizes(height, inner, &task), &task, row, alone, NULL, NULL);
}

void host_accumulate_rows(Device *device, const AccumulateTask *task)
{
  (void)device;
#define CALL(height, inner) accumulate_all(height, inner, *task)
  WITH_BLOCKS(task, CALL);
}
