/* One block row of Y = alpha A X + beta Y. The row comes from memory for the first column, and from the cache for the rest. */
#pragma once
#include "product.h"

/* `many` says that there may be several columns. */
ROW_FN void multiply_columns_row(int strip, bool many, const ColumnsTask *t, int row, Team team)
{
  const Shape shape = product_shape(strip, false);
  const int bs = block_size(strip, &t->product.matrix);
  Row view = open_row(shape, &t->product.matrix, row);
  if (view.width == 0 && equals(t->beta, 1)) return;
  const bool summed = t->long_sums && is_long(strip, &t->product, view);
  if (summed || equals(t->alpha, 0)) view.width = 0;
  for (int column = 0; column < (many ? t->columns : 1); column++) {
    ProductTask one = t->product;
    one.x += column * t->x_stride;
    one.y += column * t->y_stride;
    for (int top = 0; top < bs; top += strip) {
      const int at = row * bs + top + team.lane;
      Scalar sums[MAX_STRIP];
      sum_strip(shape, &one, view, top, 0, view.width, team, sums);
      UNROLL
      for (int j = 0; j < results_per_lane(strip); j++) {
        if (!has_result(strip, bs, top, team, j)) continue;
        const Scalar value = scalar_of(t->alpha) * (summed ? t->long_sums[at + j] : sums[j]);
        one.y[at + j] = equals(t->beta, 0) ? value : value + scalar_of(t->beta) * one.y[at + j];
      }
    }
  }
}
