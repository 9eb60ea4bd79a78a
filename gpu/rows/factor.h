/* One block row of the incomplete factorization A ~ (I + L) D (I + U).

   The team eliminates its row in a private workspace. It then posts its row of U and its inverse pivot, which start
   out pending; those are all that later rows read. A row that fails posts them too, so no row waits for ever. */
#pragma once
#include "pivot.h"

ROW_FN Workspace open_workspace(const FactorTask *t, int bs, int row, char *fast, Team team)
{
  Workspace w;
  w.lower = FETCH(t->lower.pattern.start + row + 1) - FETCH(t->lower.pattern.start + row);
  w.upper = FETCH(t->upper.pattern.start + row + 1) - FETCH(t->upper.pattern.start + row);
  const int blocks = w.lower + w.upper + WORKSPACE_EXTRA;
  if (blocks > t->room) {
    /* Such a row has a whole slice to itself, and so the team's sum carries its first lane's place to the others. */
    const int place = team.lane == 0 ? atomic_add(&t->report->overflow_used, blocks) : 0;
    fast = t->overflow + (size_t)team_sum(team, place) * workspace_block_bytes(bs);
  }
  w.values = (Scalar *)fast;
  w.stride = (w.lower + w.upper + 2) * bs;
  w.reference = (double *)(w.values + (size_t)w.stride * bs);
  w.row_scale = w.reference + bs;
  w.col = (int *)(w.values + (size_t)blocks * bs * bs);
  return w;
}

ROW_FN int column_of_slot(const FactorTask *t, const Workspace *w, int row, int slot)
{
  if (slot < w->lower) return FETCH(t->lower.pattern.col + FETCH(t->lower.pattern.start + row) + slot);
  return slot == w->lower ? row : FETCH(t->upper.pattern.col + FETCH(t->upper.pattern.start + row) + (slot - w->lower - 1));
}

/* Column c of the source's block at (row, col), or zeros where the source stores none. */
ROW_FN void load_column(const FactorTask *t, int bs, int row, int col, int c, Scalar *to, int stride)
{
  const Lookup *lookup = &t->lookup;
  const bool half = lookup->reading != READ_WHOLE, below = half && col < row;
  const Block block =
      find_block(&t->source, bs, renamed(lookup->row_home, below ? col : row), renamed(lookup->col_home, below ? row : col));
  for (int r = 0; r < bs; r++) {
    const bool reflected = below || (half && col == row && c < r);
    const int offset = block.offset + (reflected ? c * block.down + r : r * block.down + c);
    const Scalar value = block.found ? load_value(&t->source, false, block.panel, offset) : MAKE_SCALAR(0.0, 0.0);
    to[(size_t)r * stride] = reflected && lookup->reading == READ_HERMITIAN ? conjugate(value) : value;
  }
}

ROW_FN void load_row(const FactorTask *t, const Workspace *w, int bs, int row, Team team)
{
  const int width = w->stride - bs;
  for (int q = team.lane; q < width; q += team.size) {
    const int slot = q / bs, col = column_of_slot(t, w, row, slot);
    if (q % bs == 0) w->col[slot] = col;
    if (slot < w->lower) prefetch(t->upper.pattern.col + FETCH(t->upper.pattern.start + col));
    load_column(t, bs, row, col, q % bs, w->values + q, w->stride);
  }
  for (int e = team.lane; e < bs * bs; e += team.size) w->values[e / bs * w->stride + width + e % bs] = MAKE_SCALAR(e / bs == e % bs, 0.0);
  team_sync(team);
}

/* to -= block * from, or to = block * from, for a column `from` that an earlier row posts. Returns the 1-norm of `to`. */
ROW_FN double apply_block(int strip, int bs, const Scalar *block, int stride, const Scalar *from, int from_stride, bool subtract,
                          Scalar *to, int to_stride)
{
  double norm = 0;
  for (int top = 0; top < bs; top += strip) {
    int index[MAX_STRIP];
    Scalar inputs[MAX_STRIP];
    UNROLL
    for (int m = 0; m < strip; m++) index[m] = in_block(strip, bs, top, m) ? (top + m) * from_stride : -1;
    await_values(strip, from, index, inputs);
    norm = 0;
    for (int r = 0; r < bs; r++) {
      Scalar sum = subtract || top > 0 ? to[(size_t)r * to_stride] : MAKE_SCALAR(0.0, 0.0);
      UNROLL
      for (int m = 0; m < strip; m++)
        if (in_block(strip, bs, top, m)) sum += (subtract ? -block[r * stride + top + m] : block[r * stride + top + m]) * inputs[m];
      to[(size_t)r * to_stride] = sum;
      norm += magnitude(sum);
    }
  }
  return norm;
}

/* Subtracts lower block `slot` times its row of U, wherever both rows have an entry. The lanes walk the shorter of
   the two rows and search the other, so that one dense row does not make all the others slow. */
ROW_FN void eliminate(int strip, const FactorTask *t, const Workspace *w, int bs, int slot, Team team)
{
  const Pattern *u = &t->upper.pattern;
  const int begin = FETCH(u->start + w->col[slot]), length = FETCH(u->start + w->col[slot] + 1) - begin;
  const int first = t->diagonal_only ? w->lower : slot + 1, end = w->lower + 1 + (t->diagonal_only ? 0 : w->upper);
  const bool walk_own = end - first < length;
  const Scalar *panel = (const Scalar *)t->upper.values + (size_t)begin * bs * bs;
  for (int q = team.lane; q < smaller(end - first, length) * bs; q += team.size) {
    const int walked = q / bs, c = q % bs;
    const int found = walk_own ? find(u->col + begin, 0, length, w->col[first + walked]) : find(w->col, first, end, u->col[begin + walked]);
    if (found < 0) continue;
    const int target = walk_own ? first + walked : found, entry = walk_own ? found : walked;
    apply_block(strip, bs, w->values + (size_t)slot * bs, w->stride, panel + (entry * bs + c), length * bs, true,
                w->values + (target * bs + c), w->stride);
  }
  team_sync(team);
}

/* Returns this lane's share of the 1-norm of the row of U, or an infinity or NaN if anything posted is one. */
ROW_FN double post_upper(const FactorTask *t, const Workspace *w, int bs, int row, Team team)
{
  const int width = w->upper * bs;
  const Scalar *from = pivot_of(w, bs) + bs;
  Scalar *panel = (Scalar *)t->upper.values + (size_t)FETCH(t->upper.pattern.start + row) * bs * bs;
  Scalar *inverse = t->inverse_pivots + (size_t)row * bs * bs;
  double norm = 0;
  for (int q = team.lane; q < width + bs; q += team.size)
    for (int r = 0; r < bs; r++) {
      const Scalar value = from[r * w->stride + q];
      post(q < width ? panel + (r * width + q) : inverse + (r * bs + q - width), value);
      if (q < width || !isfinite(magnitude(value))) norm += magnitude(value);
    }
  return norm;
}

/* Returns this lane's share of the 1-norm of the row of L. */
ROW_FN double store_lower(int strip, const FactorTask *t, const Workspace *w, int bs, int row, Team team)
{
  Scalar *panel = (Scalar *)t->lower.values + (size_t)FETCH(t->lower.pattern.start + row) * bs * bs;
  double norm = 0;
  for (int q = team.lane; q < w->lower * bs; q += team.size) {
    const Scalar *inverse = t->inverse_pivots + (size_t)w->col[q / bs] * bs * bs;
    norm += apply_block(strip, bs, w->values + (q - q % bs), w->stride, inverse + q % bs, bs, false, panel + q, w->lower * bs);
  }
  return norm;
}

/* `fast` is the team's share of the slice's workspace. */
ROW_FN void factor_row(int strip, const FactorTask *t, int row, char *fast, Team team)
{
  const int bs = block_size(strip, &t->upper);
  const Workspace w = open_workspace(t, bs, row, fast, team);
  load_row(t, &w, bs, row, team);
  shift_diagonal(t, &w, bs, team);
  for (int slot = 0; slot < w.lower; slot++) eliminate(strip, t, &w, bs, slot, team);
  PivotResult pivot = divide_by_pivot(t, &w, bs, team);
  const double upper_share = post_upper(t, &w, bs, row, team), lower_share = store_lower(strip, t, &w, bs, row, team);

  const double upper_norm = team_sum(team, upper_share), lower_norm = team_sum(team, lower_share);
  if (bs == 1 && t->shift_type == SHIFT_NONZERO)
    pivot.too_small = isfinite(pivot.size) && (pivot.size == 0 || pivot.size <= t->zero_pivot * (lower_norm + upper_norm * pivot.size));
  if (team.lane > 0 || !(pivot.too_small || !isfinite(pivot.size) || !isfinite(upper_norm) || !isfinite(lower_norm))) return;
  const unsigned long long rank = t->natural ? renamed(t->lookup.row_home, row) : row;
  const unsigned long long kind = pivot.too_small && isfinite(lower_norm) ? FAILURE_PIVOT : FAILURE_NOT_FINITE;
  atomic_min(&t->report->failure, rank << 33 | kind << 32 | bits_of(pivot.size) >> 32);
}
