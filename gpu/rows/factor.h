/* One block row of the incomplete factorization A ~ (I + L) D (I + U).

   The team eliminates its row in a private workspace. It then posts its row of U and its inverse pivot, which start
   out pending; those are all that later rows read. A row that fails posts them too, so no row waits for ever. */
#pragma once
#include "pivot.h"

ROW_FN Workspace open_workspace(char *memory, int bs, int lower, int upper)
{
  const int blocks = lower + upper + WORKSPACE_EXTRA;
  Workspace w;
  w.lower = lower;
  w.upper = upper;
  w.values = (Scalar *)memory;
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
    load_column(t, bs, row, col, q % bs, w->values + q, w->stride);
  }
  for (int e = team.lane; e < bs * bs; e += team.size) w->values[e / bs * w->stride + width + e % bs] = MAKE_SCALAR(e / bs == e % bs, 0.0);
  warp_sync();
}

/* A lane's step: one lower block times a column of a block that an earlier row posts. */
typedef struct {
  int slot;
  int from, from_stride; /* negative for a lane that has no step, and only takes part in the warp's wait */
  int to;
} Update;

ROW_FN void list_inputs(int strip, int bs, int top, Update u, int *index)
{
  UNROLL
  for (int m = 0; m < strip; m++) index[m] = u.from >= 0 && in_block(strip, bs, top, m) ? u.from + (top + m) * u.from_stride : -1;
}

/* Row r of the update's block, from column `top` on, times the inputs. */
ROW_FN Scalar block_row_times(int strip, const Workspace *w, int bs, int top, Update u, int r, const Scalar *inputs)
{
  const Scalar *block = w->values + (r * w->stride + u.slot * bs + top);
  Scalar sum = block[0] * inputs[0];
  UNROLL
  for (int m = 1; m < strip; m++)
    if (in_block(strip, bs, top, m)) sum += block[m] * inputs[m];
  return sum;
}

/* How far a team is: at which lower block, and at which scalar column of the walk below. */
typedef struct {
  int slot, first;
} Progress;

/* A lower block updates the entries that its row of U and this row both have. The lanes walk the shorter of the two
   rows and search the other, so that one dense row does not make all the others slow. */
ROW_FN Update next_update(const FactorTask *t, const Workspace *w, int bs, Team team, Progress *at)
{
  Update update = {at->slot, -1, 0, 0};
  if (at->slot >= w->lower) return update;
  if (at->slot < 0) {
    at->slot++;
    return update;
  }
  const int *u_start = t->upper.pattern.start + w->col[at->slot];
  const int begin = u_start[0], length = u_start[1] - begin, *u_col = t->upper.pattern.col + begin;
  const int first = t->diagonal_only ? w->lower : at->slot + 1, end = w->lower + 1 + (t->diagonal_only ? 0 : w->upper);
  const int columns = smaller(end - first, length) * bs, q = at->first + team.lane, walked = q / bs;
  const bool walk_own = end - first < length;
  at->first += team.size;
  if (at->first >= columns) {
    at->slot++;
    at->first = 0;
  }
  if (q >= columns) return update;
  const int found = walk_own ? find(u_col, 0, length, w->col[first + walked]) : find(w->col, first, end, u_col[walked]);
  if (found < 0) return update;
  update.from = (begin * bs + (walk_own ? found : walked)) * bs + q % bs;
  update.from_stride = length * bs;
  update.to = (walk_own ? first + walked : found) * bs + q % bs;
  return update;
}

/* Several steps are matched first and awaited together, which leaves only their arithmetic for after the wait. The
   first groups are the short or empty ones, so that for every team of the warp the inputs that arrive last are in the last. */
ROW_FN void eliminate(int strip, const FactorTask *t, const Workspace *w, int bs, Team team)
{
  const int depth = strip_depth(strip);
  int steps = 0;
  while (warp_any(steps < w->lower)) steps += depth;
  for (Progress at = {w->lower - steps, 0}; warp_any(at.slot < w->lower);) {
    Update updates[MAX_DEPTH];
    UNROLL
    for (int k = 0; k < depth; k++) updates[k] = next_update(t, w, bs, team, &at);
    for (int top = 0; top < bs; top += strip) { /* several strips only where the depth is one */
      int index[MAX_STRIP];
      Scalar inputs[MAX_STRIP];
      UNROLL
      for (int k = 0; k < depth; k++) list_inputs(strip, bs, top, updates[k], index + (ptrdiff_t)k * strip);
      await_values(depth * strip, (const Scalar *)t->upper.values, index, inputs);
      UNROLL
      for (int k = 0; k < depth; k++) {
        for (int r = 0; updates[k].from >= 0 && r < bs; r++)
          w->values[r * w->stride + updates[k].to] -= block_row_times(strip, w, bs, top, updates[k], r, inputs + (ptrdiff_t)k * strip);
        warp_sync();
      }
    }
  }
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
  const int width = w->lower * bs;
  for (int q = team.lane; warp_any(q < width); q += team.size) {
    const Update update = {q / bs, q < width ? w->col[q / bs] * bs * bs + q % bs : -1, bs, q};
    for (int top = 0; top < bs; top += strip) {
      int index[MAX_STRIP];
      Scalar inputs[MAX_STRIP];
      list_inputs(strip, bs, top, update, index);
      await_values(strip, t->inverse_pivots, index, inputs);
      for (int r = 0; q < width && r < bs; r++) {
        Scalar value = block_row_times(strip, w, bs, top, update, r, inputs);
        if (top > 0) value += panel[r * width + q];
        panel[r * width + q] = value;
        if (top + strip >= bs) norm += magnitude(value);
      }
    }
  }
  return norm;
}

ROW_FN void factor_in_workspace(int strip, const FactorTask *t, int row, const Workspace w, Team team)
{
  const int bs = block_size(strip, &t->upper);
  load_row(t, &w, bs, row, team);
  shift_diagonal(t, &w, bs, team);
  eliminate(strip, t, &w, bs, team);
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

/* `fast` is the team's share of the slice's workspace. The two calls let the compiler know which memory each uses. */
ROW_FN void factor_row(int strip, const FactorTask *t, int row, char *fast, Team team)
{
  const int bs = block_size(strip, &t->upper), *l_start = t->lower.pattern.start + row, *u_start = t->upper.pattern.start + row;
  const int lower = FETCH(l_start + 1) - FETCH(l_start), upper = FETCH(u_start + 1) - FETCH(u_start),
            blocks = lower + upper + WORKSPACE_EXTRA;
  if (blocks <= t->room) {
    factor_in_workspace(strip, t, row, open_workspace(fast, bs, lower, upper), team);
    return;
  }
  /* Such a row has a whole slice to itself. The team's sum carries its first lane's place to the others. */
  const int place = (int)team_sum(team, team.lane == 0 ? atomic_add(&t->report->overflow_used, blocks) : 0);
  factor_in_workspace(strip, t, row, open_workspace(t->overflow + place * workspace_block_bytes(bs), bs, lower, upper), team);
}
