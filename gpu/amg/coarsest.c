/* Inverts the last level's matrix. */
#include "level.h"
#include "step.h"

void level_plan_inverse(Hierarchy *h, Level *level)
{
  const int rows = level_rows(level);
  Pattern full = {.rows = rows, .cols = rows, .entries = rows * rows, .rowptr = arena_zero_ints(&h->arena, (size_t)rows + 1)};
  full.colidx = ARENA_NEW(&h->arena, int, full.entries);
  level->forward.inverse = (Product){matrix_new(&h->arena, full, 1, STORE_DOUBLE), WARP, .long_rows.longer_than = rows};
}

void level_compute_inverse(Level *level, const Values *values)
{
  Arena scratch = {.device = values->arena.device};
  const Matrix *inverse = &level->forward.inverse.matrix;
  const int rows = inverse->pattern.rows;
  /* The last step writes the first array. */
  Scalar *arrays[2] = {inverse->values, ARENA_NEW(&scratch, Scalar, inverse->pattern.entries)};
  InverseTask task = {values->matrix, inverse->pattern, values->mass, NULL, arrays[rows % 2], ARENA_NEW(&scratch, int, rows), 0,
                      values->report};
  DEVICE_LAUNCH(scratch.device, spread_dense, rows, WARP, &task);
  for (; task.step < rows; task.step++) {
    task.from = task.to;
    task.to = arrays[(rows - 1 - task.step) % 2];
    DEVICE_LAUNCH(scratch.device, eliminate_dense, rows, WARP, &task);
  }
  arena_release(&scratch);
}
