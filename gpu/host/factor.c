/* The host executor's incomplete factorization. */
#include "factor.h"
#include "kernels.h"
#include "../rows/factor.h"

ROW_FN void factor_rows(int strip, const FactorTask task, char *workspace, int *table)
{
  for (int row = 0; row < task.upper.pattern.rows; row++) factor_row(strip, true, &task, row, workspace, table, alone);
}

void host_factor(Device *device, const FactorTask *task)
{
  Arena scratch = {.device = device};
  char *workspace = ARENA_HOST(&scratch, char, workspace_block_bytes(task->upper.bs) * task->room);
  int *table = arena_zero_ints(&scratch, task->upper.pattern.rows);
#define CALL(strip) factor_rows(strip, *task, workspace, table)
  if (table) WITH_STRIP(task->upper.bs, CALL)
#undef CALL
  arena_release(&scratch);
}
