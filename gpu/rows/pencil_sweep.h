/* One block row of a sweep by pencils; steps.h has the plan.

   Every result is also posted as in sweep.h, so any input can be awaited there. The ring only spares the wait for those
   that a row's own pencil has just made. The including file supplies Ring, its accesses, and the barriers. */
#pragma once
#include "given.h"

/* What a row's loads depend on. It is loaded a slice ahead, and not touched until then: that would wait for it. */
typedef struct {
  int begin, end, home;
} Head;

/* `place` counts the slice's rows. A lane past the last has an empty row, and still joins the warp's shuffles and barriers. */
ROW_FN Head open_head(const SweepTask *t, PencilStep step, int place)
{
  const int row = step.first + place;
  Head head = {0, 0, row};
  if (place >= (int)step.rows) return head;
  head.begin = FETCH(t->triangle.pattern.start + row);
  head.end = FETCH(t->triangle.pattern.start + row + 1);
  if (t->home) head.home = FETCH(t->home + row);
  return head;
}

/* The task for one of its columns, in a direction that the caller may know as a constant. */
ROW_FN SweepTask one_column(const SweepTask *t, int column, bool backward)
{
  SweepTask one = *t;
  one.backward = backward;
  one.b = backward ? NULL : t->b + column * t->user_stride;
  one.x = backward && t->x ? t->x + column * t->user_stride : NULL;
  one.solved += column * t->work_stride;
  one.other += column * t->work_stride;
  return one;
}

/* Moves the inputs that are in the ring out of the chunk's indices. The others get the ring's spare slot, which is zero. */
ROW_FN void split_inputs(int strip, bool backward, int row, int edge, Chunk *chunk, int *slots)
{
  const int reach = (RING_SCALARS - STAGE_SCALARS) / strip;
  const int limit = (backward ? row + smaller(reach, edge - row) : larger(row - reach, edge)) * strip;
  UNROLL
  for (int k = 0; k < strip_depth(strip); k++) {
    const int index = chunk->index[k];
    const bool near = backward ? (unsigned)index < (unsigned)limit : index >= limit;
    slots[k] = near ? index & (RING_SCALARS - 1) : RING_SCALARS;
    chunk->index[k] = near ? -1 : index;
  }
}

/* Moves b into the sums, so that the wait for it comes before the barrier. */
ROW_FN void take_in_b(int bs, Team team, Scalar *given, Scalar *sums)
{
  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++) {
    UNROLL
    for (int r = 0; r < bs; r++)
      if (bs == 1 || r == team.lane + j) sums[r] -= given[j];
    given[j] = MAKE_SCALAR(0.0, 0.0);
  }
}

/* `edge` is where the sweep enters the pencil: its first row, or the one after its last. Only the chunk nearest the
   diagonal uses the ring, and only its products and the team's sum lie between the two barriers. */
ROW_FN void sweep_pencil_row(Shape shape, const SweepTask *t, PencilStep step, int place, Head head, int edge, Ring ring, Team team)
{
  const int bs = shape.strip, columns = chunk_columns(shape, team), row = step.first + place, first = row * bs + team.lane;
  const bool writes = place < (int)step.rows && team.lane < bs;
  const Row view = {head.begin, (head.end - head.begin) * bs};
  Scalar given[MAX_STRIP], pivot[MAX_STRIP][MAX_STRIP], sums[MAX_STRIP], inputs[MAX_DEPTH];
  int slots[MAX_DEPTH];
  Chunk chunk;
  clear_sums(bs, sums);
  for (int far = columns; (step.long_rows || !ROWS_CAN_WAIT) && warp_any(far < view.width); far += columns) {
    load_chunk(shape, &t->triangle, view, 0, far, !t->backward, team, &chunk);
    add_chunk(shape, &chunk, false, t->solved, sums);
  }
  const Team loading = {writes ? team.lane : bs, team.size};
  load_given(bs, t, row, head.home, loading, given);
  load_pivot(bs, t, row, cache_policy(false), loading, pivot);
  load_chunk(shape, &t->triangle, view, 0, 0, !t->backward, team, &chunk);
  if (writes) prefetch(t->solved + first);
  apply_pivot(bs, t, pivot, given, sums);
  if (!t->backward) take_in_b(bs, team, given, sums);
  split_inputs(bs, t->backward, row, edge, &chunk, slots);
  add_chunk(shape, &chunk, false, t->solved, sums);

  wait_for_stage(step);
  UNROLL
  for (int k = 0; k < strip_depth(bs); k++) inputs[k] = ring_read(ring, slots[k]);
  multiply_chunk(shape, &chunk, false, inputs, sums);
  team_sums(team, bs, sums);
  UNROLL
  for (int j = 0; j < results_per_lane(bs); j++)
    if (writes) ring_write(ring, (first + j) & (RING_SCALARS - 1), given[j] - sums[j]);
  arrive_at_stage(step);

  if (!writes) return;
  end_strip(shape, t, t->solved + first, head.home, 0, 0, team, given, sums);
  if (shape.wait) prepare_opposite(bs, t, row, 0, team);
}
