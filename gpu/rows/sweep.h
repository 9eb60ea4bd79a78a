/* One block row of a forward or backward sweep.

   When rows wait, `solved` starts out pending everywhere, and each row makes its place in `other` pending once it is
   done with it, which prepares the opposite sweep. */
#pragma once
#include "chunk.h"

/* sums = minus the right-hand side, so that the row's entries can be added to it. */
ROW_FN void begin_strip(int strip, const SweepTask *t, int row, int home, int top, int column, Team team, Scalar *sums)
{
  const int bs = block_size(strip, &t->triangle);
  clear_sums(strip, sums);
  if (!t->backward) {
    const Scalar *b = t->b + column * t->user_stride + (home * bs + top);
    UNROLL
    for (int r = 0; r < strip; r++)
      if (owns(strip, bs, top, r, team)) sums[r] = -b[r];
    return;
  }
  const Scalar *inverse = t->inverse_pivots + (size_t)row * bs * bs, *input = t->other + column * t->work_stride + (size_t)row * bs;
  const int down = t->transposed_pivots ? 1 : bs, across = t->transposed_pivots ? bs : 1;
  for (int c = team.lane; c < bs; c += team.size) {
    UNROLL
    for (int r = 0; r < strip; r++)
      if (in_block(strip, bs, top, r)) sums[r] -= inverse[(top + r) * down + c * across] * input[c];
  }
}

/* The post comes first: other rows are waiting for it. */
ROW_FN void end_strip(Shape shape, const SweepTask *t, int row, int home, int top, int column, Team team, const Scalar *sums)
{
  const int bs = block_size(shape.strip, &t->triangle);
  Scalar *solved = t->solved + column * t->work_stride + (row * bs + top);
  UNROLL
  for (int r = 0; r < shape.strip; r++) {
    if (!owns(shape.strip, bs, top, r, team)) continue;
    if (shape.wait) post(solved + r, -sums[r]);
    else solved[r] = -sums[r];
  }
  if (!t->x) return;
  Scalar *x = t->x + column * t->user_stride + (home * bs + top);
  UNROLL
  for (int r = 0; r < shape.strip; r++)
    if (owns(shape.strip, bs, top, r, team)) x[r] = -sums[r];
}

/* Rows far ahead of the front would flood the cache with their polls. They first watch one row, a few levels back. */
ROW_FN void await_gate(const SweepTask *t, int slice_first, int bs)
{
  const int64_t gate = t->backward ? (int64_t)slice_first + WARP + t->gate_distance : slice_first - 1 - t->gate_distance;
  if (gate < 0 || gate >= t->triangle.pattern.rows) return;
  while (warp_any(is_pending(peek(t->solved + gate * bs)))) {
  }
}

/* The entries nearest the diagonal come last, since their inputs arrive last. A row that fits one chunk keeps it in
   registers for all columns. */
ROW_FN void sweep_row(Shape shape, const SweepTask *t, int row, int slice_first, Team team)
{
  const int bs = block_size(shape.strip, &t->triangle), step = chunk_columns(shape, team);
  const Row view = open_row(shape, &t->triangle, row);
  const int home = renamed(t->home, row), columns = shape.many ? t->columns : 1;
  const bool one_chunk = shape.many && warp_all(view.width <= step) && bs <= shape.strip;
  Chunk chunk;
  load_chunk(shape, &t->triangle, view, 0, 0, t->backward, team, &chunk);
  if (!shape.wait) await_previous_kernel();
  for (int column = 1 + team.lane; column < columns; column += team.size)
    prefetch_far(t->backward ? t->other + column * t->work_stride + (size_t)row * bs : t->b + column * t->user_stride + (size_t)home * bs);

  for (int column = 0; column < columns; column++) {
    for (int top = 0; top < bs; top += shape.strip) {
      const bool loaded = one_chunk || (column == 0 && top == 0);
      const Scalar *solved = t->solved + column * t->work_stride;
      Scalar sums[MAX_STRIP];
      begin_strip(shape.strip, t, row, home, top, column, team, sums);
      if (shape.wait && column == 0 && top == 0) await_gate(t, slice_first, bs);
      if (loaded) add_chunk(shape, &chunk, false, solved, sums);
      for (int first = loaded ? step : 0; warp_any(first < view.width); first += step) {
        load_chunk(shape, &t->triangle, view, top, first, t->backward, team, &chunk);
        add_chunk(shape, &chunk, false, solved, sums);
      }
      team_sums(team, shape.strip, sums);
      end_strip(shape, t, row, home, top, column, team, sums);
    }
    if (!shape.wait) continue;
    for (int c = team.lane; c < bs; c += team.size) t->other[column * t->work_stride + (size_t)row * bs + c] = pending_value();
  }
}
