/* Plans and launches the products of a matrix with vectors. */
#include "matrix.h"
#include <limits.h>

/* The fewest lanes for which an average row is at most 4/3 of a chunk. */
static int product_lanes(int entries, int rows, int bs)
{
  const double mean_width = (double)entries * bs / larger(rows, 1);
  int lanes = power_of_two_above(strip_height(bs));
  while (lanes < WARP && 4.0 / 3 * lanes * strip_depth(strip_height(bs)) < mean_width) lanes *= 2;
  return lanes;
}

/* A row of more chunks than this counts as long: a team takes a microsecond for each, and would outlast the rest of a small product. */
enum { MOST_CHUNKS = 16 };

static LongTally list_long_rows(Device *device, const LongRowsTask *task)
{
  LongTally tally;
  device_fill(device, task->tally, 0, sizeof tally);
  DEVICE_LAUNCH(device, list_long_rows, task->matrix.pattern.rows, 1, task);
  device_download(device, &tally, task->tally, sizeof tally);
  return tally;
}

Product product_plan_rows(Arena *arena, const Matrix *matrix)
{
  const int rows = matrix->pattern.rows, entries = matrix->pattern.entries, bs = matrix->bs;
  const int longer_than = larger(1, MOST_CHUNKS * product_lanes(entries, rows, bs) * strip_depth(strip_height(bs)) / bs);
  LongRowsTask task = {*matrix, {longer_than}, ARENA_NEW(arena, LongTally, 1)};
  /* The first pass counts the long rows, and a second one lists them. */
  const LongTally tally = list_long_rows(arena->device, &task);
  if (tally.rows) {
    task.list = (LongRows){longer_than, tally.rows, tally.segments, ARENA_NEW(arena, LongRow, tally.rows)};
    task.list.owners = ARENA_NEW(arena, int, tally.segments);
    task.list.sums = ARENA_NEW(arena, Scalar, (size_t)LONG_COLUMNS * tally.segments * bs);
    list_long_rows(arena->device, &task);
  }
  Product product = {.matrix = *matrix, .lanes = product_lanes(entries - tally.entries, rows - tally.rows, bs), .long_rows = task.list};
  product.one_chunk = tally.longest * bs <= product.lanes * strip_depth(strip_height(bs));
  product.matrix.streamed = matrix_wants_streaming(matrix);
  return product;
}

Product product_plan(Arena *arena, const Matrix *matrix)
{
  Product product = product_plan_rows(arena, matrix);
  pattern_shorten(arena, &product.matrix.pattern);
  return product;
}

void product_apply(Device *device, const Product *product, const Scalar *x, const Scalar *addend, Scalar *y)
{
  ProductTask task = *product;
  task.x = x;
  task.addend = addend;
  task.y = y;
  DEVICE_LAUNCH(device, multiply, &task);
}

void product_apply_scaled(Device *device, const Product *product, const Scaled *scaled)
{
  ColumnsTask task = {*product, number_of(scaled->alpha), number_of(scaled->beta), 0, scaled->x.stride, scaled->y.stride};
  if (scaled->alpha == 0) task.product.long_rows = (LongRows){0};
  if (scaled->columns > 1) { /* rows must stay in the cache for later columns, and fewer lanes make each column's sum cheaper */
    task.product.matrix.streamed = false;
    task.product.lanes = larger(product->lanes / 2, power_of_two_above(strip_height(product->matrix.bs)));
  }
  for (int first = 0; first < scaled->columns; first += task.columns) {
    task.columns = smaller(scaled->columns - first, task.product.long_rows.segments ? LONG_COLUMNS : INT_MAX);
    task.product.x = first ? scaled->x.values + first * task.x_stride : scaled->x.values; /* either may be NULL if unused */
    task.product.y = first ? scaled->y.values + first * task.y_stride : scaled->y.values;
    DEVICE_LAUNCH(device, multiply_columns, &task);
  }
}
