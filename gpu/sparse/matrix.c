/* The values of matrices on the device: allocating them, and filling one matrix from another. */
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

Pattern matrix_pattern(Arena *arena, const Matrix *matrix, int bs)
{
  const Rebuild how = {.split = matrix->bs / bs, .merge = bs / matrix->bs};
  return bs == matrix->bs ? matrix->pattern : pattern_rebuild(arena, &matrix->pattern, how);
}

void matrix_gather(Device *device, const Matrix *to, const Matrix *from, Lookup lookup)
{
  DEVICE_LAUNCH(device, gather_values, to->pattern.rows, pattern_lanes(&to->pattern, to->bs), &(GatherTask){*to, *from, lookup});
}

void matrix_narrow(Device *device, Matrix *to, const Matrix *from)
{
  Arena scratch = {.device = device};
  int *out_of_range = arena_zero_ints(&scratch, 1);
  to->storage = STORE_FLOAT;
  DEVICE_LAUNCH(device, narrow_values, (int)matrix_scalars(to), 1, &(NarrowTask){*to, from->values, out_of_range});
  if (device_read_int(device, out_of_range)) {
    to->storage = STORE_HIGH_WORD;
    DEVICE_LAUNCH(device, narrow_values, (int)matrix_scalars(to), 1, &(NarrowTask){*to, from->values, out_of_range});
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

/* Evicting the matrix from the L2 cache first pays if the matrix is too large to stay anyway, and a vector is small enough to stay. */
enum { LEAST_STREAMED_BYTES = 32 << 20, MOST_KEPT_VECTOR_BYTES = 16 << 20 };

bool matrix_wants_streaming(const Matrix *matrix)
{
  return matrix_scalars(matrix) * sizeof(Scalar) >= LEAST_STREAMED_BYTES &&
         (size_t)matrix->pattern.cols * matrix->bs * sizeof(Scalar) <= MOST_KEPT_VECTOR_BYTES;
}
