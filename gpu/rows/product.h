/* One block row of y = A x + addend. */
#pragma once
#include "chunk.h"

/* This lane's share of one strip. */
ROW_FN void sum_strip(Shape shape, const ProductTask *t, Row view, int top, Team team, Scalar *sums)
{
  clear_sums(shape.strip, sums);
  for (int first = 0; first + team.lane < view.width; first += chunk_columns(shape, team)) {
    Chunk chunk;
    load_chunk(shape, &t->matrix, view, top, first, false, team, &chunk);
    add_chunk(shape, &chunk, t->matrix.padded, t->x, sums);
  }
}

ROW_FN void store_strip(int strip, const ProductTask *t, int row, int top, Team team, const Scalar *sums)
{
  const int bs = block_size(strip, &t->matrix), at = row * bs + top + team.lane;
  UNROLL
  for (int j = 0; j < results_per_lane(strip); j++)
    if (has_result(strip, bs, top, team, j)) t->y[at + j] = t->addend ? t->addend[at + j] + sums[j] : sums[j];
}

/* Leaves out rows of more than `longest` blocks. */
ROW_FN void multiply_row(int strip, const ProductTask *t, int row, int longest, Team team)
{
  const Shape shape = {strip, false, false, false};
  const int bs = block_size(strip, &t->matrix);
  const Row view = open_row(shape, &t->matrix, row);
  if ((unsigned)view.width / bs > (unsigned)longest || (view.width == 0 && t->addend == t->y)) return;
  for (int top = 0; top < bs; top += strip) {
    Scalar sums[MAX_STRIP];
    sum_strip(shape, t, view, top, team, sums);
    team_sums(team, strip, sums);
    store_strip(strip, t, row, top, team, sums);
  }
}
