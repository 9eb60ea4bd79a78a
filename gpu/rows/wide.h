/* One block row of a sweep of one column over wide levels, as after colouring. The block is a single strip.

   A row's inputs have mostly arrived by the time that it asks, so what counts is the bytes in flight: everything that
   the row needs is requested before any of it is used. */
#pragma once
#include "sweep.h"

/* The lane's entries of b, or backward of the forward sweep's result. */
ROW_FN void load_given(int bs, const SweepTask *t, int row, int home, Team team, Scalar *given)
{
  const Scalar *from = t->backward ? t->other + row * bs : t->b + home * bs;
  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++) given[j] = team.lane + j < bs ? from[team.lane + j] : MAKE_SCALAR(0.0, 0.0);
}

/* The lane's columns of the inverse pivot. */
ROW_FN void load_pivot(int bs, const SweepTask *t, int row, uint64_t policy, Team team, Scalar (*pivot)[MAX_STRIP])
{
  const int down = t->transposed_pivots ? 1 : bs, across = t->transposed_pivots ? bs : 1;
  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++) {
    UNROLL
    for (int r = 0; r < bs; r++) {
      const double *parts = (const double *)(t->inverse_pivots + (size_t)row * bs * bs + (r * down + (team.lane + j) * across));
      const bool wanted = t->backward && team.lane + j < bs;
      pivot[j][r] = wanted ? MAKE_SCALAR(STREAM(parts, policy), STREAM(parts + 1, policy)) : MAKE_SCALAR(0.0, 0.0);
    }
  }
}

/* A kernel for one level starts while the one before it runs, and reads the factor meanwhile. */
ROW_FN void sweep_wide_row(Shape shape, const SweepTask *t, int row, Team team)
{
  const int bs = shape.strip, step = chunk_columns(shape, team), home = renamed(t->home, row);
  const Row view = open_row(shape, &t->triangle, row);
  Scalar given[MAX_STRIP] = {0}, pivot[MAX_STRIP][MAX_STRIP], sums[MAX_STRIP];
  Chunk chunk;
  load_pivot(bs, t, row, view.value_policy, team, pivot);
  if (shape.wait) load_given(bs, t, row, home, team, given);
  clear_sums(bs, sums);
  int first = 0;
  do {
    load_chunk(shape, &t->triangle, view, 0, first, t->backward, team, &chunk);
    if (!shape.wait && first == 0) {
      await_previous_kernel();
      load_given(bs, t, row, home, team, given);
    }
    add_chunk(shape, &chunk, false, t->solved, sums);
    first += step;
  } while (warp_any(first < view.width));

  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++) {
    if (!t->backward) continue;
    UNROLL
    for (int r = 0; r < bs; r++) sums[r] -= pivot[j][r] * given[j];
    given[j] = MAKE_SCALAR(0.0, 0.0);
  }
  team_sums(team, bs, sums);
  end_strip(shape, t, t->solved + (row * bs + team.lane), home, 0, 0, team, given, sums);
  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++)
    if (shape.wait && team.lane + j < bs) t->other[row * bs + team.lane + j] = pending_value();
}

PURE_FN bool is_deep(const SweepTask *t)
{
  return t->slices.depth > strip_depth(t->triangle.bs);
}
