/* Sweeps over wide levels: which factors have them, and how their triangles are arranged. */
#include "wide.h"

/* About a microsecond of data. */
enum { LEAST_LEVEL_SCALARS = 250000 };

bool levels_are_wide(const Factor *factor)
{
  return factor_scalars(factor) >= (size_t)factor->levels.count * LEAST_LEVEL_SCALARS;
}

bool factor_sweeps_wide(const Factor *factor)
{
  return !factor->levels.stages.pencils && levels_are_wide(factor) && strip_height(factor->plan.bs) < MAX_STRIP;
}

bool has_long_rows(const Matrix *triangle)
{
  const int bs = triangle->bs;
  return (double)triangle->pattern.entries * bs > (double)triangle->pattern.rows * power_of_two_above(bs) * strip_depth(bs);
}

/* Long rows of narrow values get deep chunks and half the lanes, so that twice the rows are in flight. Blocks have
   too few columns for runs to repay the wait for a run's first row. */
void triangle_fit_wide(Factor *factor, Triangle *triangle)
{
  if (triangle->schedule.slices.depth) return;
  Arena *arena = &factor->arena;
  const struct Allocation *before = arena->newest;
  const int bs = factor->plan.bs;
  const bool waits = factor_sweeps_wait(factor),
             deep = waits && factor->plan.single && bs <= MAX_DEEP_STRIP && has_long_rows(&triangle->matrix);
  const LaneRule rule = {.start = triangle->matrix.pattern.start, .weight = bs, .capacity = (deep ? 2 : 1) * strip_depth(bs), .least = bs};
  Triangle fitted = *triangle;
  if (deep) fitted.schedule = schedule_cut(arena, &factor->levels, rule);
  if (waits && bs == 1) pattern_find_runs(arena, &fitted.matrix.pattern);
  fitted.schedule.slices.depth = rule.capacity;
  fitted.matrix.streamed = matrix_wants_streaming(&fitted.matrix);
  if (!arena_keep(arena, before)) return;
  if (deep) {
    arena_free(arena, triangle->schedule.slices.first);
    arena_free(arena, triangle->schedule.slices.log_lanes);
    arena_free(arena, triangle->schedule.level_slice);
  }
  *triangle = fitted;
}
