/* Plans and launches the steps of a cycle. */
#include "step.h"
#include "level_tasks.h"

/* Cheaper columns gain nothing for a matrix that stays in the cache, or for blocks whose columns are a tenth of their bytes. */
enum { LEAST_SHORTENED_ENTRIES = 1 << 21, MOST_SHORTENED_BS = 2 };

/* The pattern in which each block is cut into down x across square ones. */
static Pattern square_pattern(Arena *arena, const Pattern *from, int down, int across)
{
  if (down * across == 1) return *from;
  Pattern to = {.rows = from->rows * down, .cols = from->cols * across, .entries = from->entries * down * across};
  to.rowptr = arena_zero_ints(arena, (size_t)to.rows + 1);
  to.colidx = ARENA_NEW(arena, int, to.entries);
  DEVICE_LAUNCH(arena->device, split_blocks, to.rows, pattern_lanes(&to, 1), &(SplitTask){*from, to, down, across});
  return to;
}

Product step_plan(Arena *arena, const Matrix *matrix)
{
  const Pattern *p = &matrix->pattern;
  Product product = product_plan_rows(arena, matrix);
  if (p->entries >= LEAST_SHORTENED_ENTRIES && matrix->bs <= MOST_SHORTENED_BS) pattern_shorten(arena, &product.matrix.pattern);
  const double mean_width = (double)p->entries * matrix->bs / larger(p->rows, 1);
  while (product.lanes < WARP && product.lanes < mean_width && (int64_t)p->rows * product.lanes < FULL_THREADS) product.lanes *= 2;
  return product;
}

Product step_new(Arena *arena, const Pattern *pattern, int height, int width, Storage storage)
{
  const int bs = common_divisor(height, width);
  const double scalars = (double)pattern->entries * height * width;
  if (scalars > INT32_MAX) device_fail(arena->device, DEVICE_TOO_LARGE, "%.0f entries are more than one rank can index", scalars);
  if (arena->device->status) return (Product){0};
  const Matrix matrix = matrix_new(arena, square_pattern(arena, pattern, height / bs, width / bs), bs, storage);
  return step_plan(arena, &matrix);
}

/* A lane that loads values of four bytes needs twice as many of them in flight to fill the bus, and then half the lanes do. */
static bool wants_deep_chunks(const Product *product)
{
  const Matrix *m = &product->matrix;
  const int strip = strip_height(m->bs);
  return m->storage != STORE_DOUBLE && strip <= MAX_DEEP_STRIP && product->lanes >= 2 * power_of_two_above(strip) &&
         (int64_t)m->pattern.rows * product->lanes > 4 * FULL_THREADS;
}

double step_apply(Device *device, const Product *product, const Scalar *x, StepTask task, Scalar *y)
{
  task.product = *product;
  task.product.x = x;
  task.product.y = y;
  task.deep = wants_deep_chunks(product);
  if (task.deep) task.product.lanes /= 2;
  DEVICE_LAUNCH(device, cycle_step, &task);
  return (double)matrix_scalars(&product->matrix);
}
