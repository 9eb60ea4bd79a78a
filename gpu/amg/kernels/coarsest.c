/* Kernels that invert the last level's matrix. A "row" is a scalar row. */
#include "gpu/amg/level_tasks.h"
#include "gpu/sparse/kernels/access.h"

/* Also makes the pattern of a full matrix, by which the cycle multiplies with the inverse. */
ROW_KERNEL(spread_dense, InverseTask, row)
{
  const int rows = t->full.rows;
  const Matrix matrix = {t->matrix.pattern, t->matrix.height, t->matrix.values};
  const Lookup plain = {NULL, NULL, false, READ_WHOLE};
  for (int col = team.lane; col < rows; col += team.size) {
    t->to[row * rows + col] = look_up(&matrix, &plain, row, col);
    t->full.colidx[row * rows + col] = col;
  }
  if (team.lane > 0) return;
  t->full.rowptr[row + 1] = (row + 1) * rows;
  t->pivot_steps[row] = INT32_MAX;
}

/* The high word of a diagonal entry over its mass, or 0 if that is a null pivot. Each elimination adds to the rounding error, so the
   tolerance grows with the number of rows. */
ROW_FN int pivot_size(const InverseTask *t, int row)
{
  const double size = magnitude(t->from[row * t->full.rows + row]), mass = fabs(t->mass[row]);
  return size <= NULL_PIVOT * t->full.rows * mass || mass == 0 ? 0 : (int)(high_word(size / mass) & INT32_MAX);
}

/* Every team finds the same pivot: the diagonal entry that is largest for its mass. Null pivots therefore come last, and their rows and
   columns become zero, which gives a generalized inverse that is symmetric if the matrix is. */
ROW_KERNEL(eliminate_dense, InverseTask, row)
{
  const int rows = t->full.rows;
  int own_size = -1, pivot = -1;
  for (int i = team.lane; i < rows; i += team.size) {
    const int size = peek_int(t->pivot_steps + i) >= t->step ? pivot_size(t, i) : -1;
    if (size >= own_size) own_size = size, pivot = i;
  }
  const int size = team_max(team, own_size);
  pivot = team_max(team, own_size == size ? pivot : -1);
  const Scalar zero = MAKE_SCALAR(0.0, 0.0), one = MAKE_SCALAR(1.0, 0.0), inverse = size ? one / t->from[pivot * rows + pivot] : zero;
  const Scalar factor = row == pivot ? inverse : -t->from[row * rows + pivot] * inverse;
  for (int col = team.lane; col < rows; col += team.size)
    t->to[row * rows + col] =
        col == pivot ? factor : (row == pivot ? zero : t->from[row * rows + col]) + factor * t->from[pivot * rows + col];
  if (row != pivot || team.lane > 0) return;
  post_int(t->pivot_steps + row, t->step);
  if (size) atomic_max(&t->report->softest, (int)(high_word(fabs(t->mass[row]) * magnitude(inverse)) & INT32_MAX));
}
