/* Matrices on the device: their values, and products with them. */
#include "matrix.h"
#include <limits.h>

size_t matrix_scalars(const Matrix *matrix)
{
  return (size_t)matrix->pattern.entries * matrix->bs * matrix->bs;
}

Matrix matrix_new(Arena *arena, Pattern pattern, int bs, Storage storage)
{
  Matrix matrix = {.pattern = pattern, .bs = bs, .storage = storage};
  const size_t scalars = matrix_scalars(&matrix);
  if (scalars > INT_MAX) device_fail(arena->device, DEVICE_TOO_LARGE, "%zu entries are more than one rank can index", scalars);
  matrix.values = ARENA_NEW(arena, char, (storage == STORE_DOUBLE ? sizeof(Scalar) : sizeof(Scalar) / 2) * scalars);
  return matrix;
}

static void gather(Device *device, const GatherTask *task)
{
  DEVICE_RUN(device, gather_values, task->to.pattern.rows, pattern_lanes(&task->to.pattern, task->to.bs), task);
}

void matrix_gather(Device *device, const Matrix *to, const Matrix *from, Lookup lookup)
{
  gather(device, &(GatherTask){.to = *to, .from = *from, .lookup = lookup});
}

void matrix_narrow(Device *device, Matrix *to, const Matrix *from)
{
  Arena scratch = {.device = device};
  int *out_of_range = arena_zero_ints(&scratch, 1);
  to->storage = STORE_FLOAT;
  gather(device, &(GatherTask){.to = *to, .from = *from, .out_of_range = out_of_range});
  if (device_read_int(device, out_of_range)) {
    to->storage = STORE_HIGH_WORD;
    gather(device, &(GatherTask){.to = *to, .from = *from});
  }
  arena_release(&scratch);
}

Matrix matrix_new_transpose(Arena *arena, const Matrix *matrix)
{
  Matrix transpose =
      matrix_new(arena, pattern_rebuild(arena, &matrix->pattern, (Rebuild){.emit = EMIT_TRANSPOSED}), matrix->bs, matrix->storage);
  transpose.padded = matrix->padded;
  return transpose;
}

/* The fewest lanes that take an average row in about one chunk. Between one and two chunks the speed is flat. */
static int product_lanes(const Matrix *matrix)
{
  const double mean_width = (double)matrix->pattern.entries * matrix->bs / larger(matrix->pattern.rows, 1);
  int lanes = power_of_two_above(strip_height(matrix->bs));
  while (lanes < WARP && 5.0 / 3 * lanes * strip_depth(strip_height(matrix->bs)) < mean_width) lanes *= 2;
  return lanes;
}

/* A team takes about a microsecond a chunk, so one row of more chunks than this would outlast a small product. */
enum { MOST_CHUNKS = 16 };

Product product_plan(Arena *arena, const Matrix *matrix)
{
  Product product = {.matrix = *matrix, .lanes = product_lanes(matrix)};
  product.long_length = larger(1, MOST_CHUNKS * product.lanes * strip_depth(strip_height(matrix->bs)) / matrix->bs);
  pattern_shorten(arena, &product.matrix.pattern);

  const int most_long_rows = smaller(matrix->pattern.rows, matrix->pattern.entries / product.long_length);
  const LongRowsTask task = {matrix->pattern, product.long_length, arena_zero_ints(arena, 1), ARENA_NEW(arena, int, most_long_rows)};
  DEVICE_RUN(arena->device, list_long_rows, matrix->pattern.rows, 1, &task);
  product.long_count = device_read_int(arena->device, task.count);
  product.long_rows = task.rows;
  return product;
}

void product_apply(Device *device, const Product *product, const Scalar *x, const Scalar *addend, Scalar *y)
{
  ProductTask task = *product;
  task.x = x;
  task.addend = addend;
  task.y = y;
  DEVICE_RUN(device, multiply, &task);
}

void product_apply_scaled(Device *device, const Product *product, const Scaled *scaled, Scalar *spare)
{
  ColumnsTask task = {*product, number_of(scaled->alpha), number_of(scaled->beta), scaled->columns, scaled->x.stride, scaled->y.stride};
  task.product.x = scaled->x.values;
  task.product.y = scaled->y.values;
  if (device->status || scaled->columns == 0) return;
  if (product->long_count == 0 || scaled->alpha == 0) {
    DEVICE_RUN(device, multiply_columns, &task);
    return;
  }

  /* Long rows need the many lanes that the plain product gives them. Told of no other rows, it does only those. */
  Product long_rows = *product;
  long_rows.matrix.pattern.rows = 0;
  task.columns = 1;
  task.long_sums = spare;
  for (int column = 0; column < scaled->columns; column++) {
    task.product.x = scaled->x.values + column * task.x_stride;
    task.product.y = scaled->y.values + column * task.y_stride;
    product_apply(device, &long_rows, task.product.x, NULL, spare);
    DEVICE_RUN(device, multiply_columns, &task);
  }
}
