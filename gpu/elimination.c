/* The slices and workspaces of the numeric factorization. */
#include "elimination.h"

/* A lane takes about three scalar columns of its row's workspace. Four slices of the largest size fit the 48 kB of
   shared memory that a kernel has by default. */
enum { SLICE_COLUMNS = 3 * WARP, MOST_SLICE_BYTES = 11 * 1024 };

/* A large GPU holds about six levels of this many slices, which is what keeps it busy. */
enum { BUSY_LEVEL_SLICES = 768 };

/* With a lane for each column of a typical row of U, a lower block takes one step. Where the levels are too narrow to
   fill the device, twice as many do the same for the longer rows, which the others wait for. */
static int least_lanes(const Factor *factor)
{
  const Levels *levels = &factor->levels;
  const int64_t columns = (int64_t)factor->triangles.upper.matrix.pattern.entries * factor->plan.bs / larger(levels->rows, 1);
  const int lanes = power_of_two_above(columns < WARP ? (int)columns : WARP);
  return (int64_t)levels->rows * 2 * lanes <= (int64_t)levels->count * BUSY_LEVEL_SLICES * WARP ? 2 * lanes : lanes;
}

void schedule_elimination(Factor *factor)
{
  Arena *arena = &factor->arena;
  Device *device = arena->device;
  const int bs = factor->plan.bs, most_room = (int)(MOST_SLICE_BYTES / workspace_block_bytes(bs));
  const int least_room = larger(1, smaller(SLICE_COLUMNS / bs, most_room));
  const int *lower = factor->triangles.lower.matrix.pattern.start, *upper = factor->triangles.upper.matrix.pattern.start;
  const int lanes = least_lanes(factor);
  factor->elimination = schedule_cut(arena, &factor->levels, (LaneRule){lower, upper, WORKSPACE_EXTRA, WARP, least_room, lanes});

  int *longest = arena_zero_ints(arena, 1), *overflow = arena_zero_ints(arena, 1);
  DEVICE_RUN(device, size_workspace, factor->levels.rows, 1, &(WorkspaceTask){lower, upper, most_room, longest, overflow});
  factor->room = smaller(most_room, larger(least_room, device_read_int(device, longest)));
  factor->overflow = device_read_int(device, overflow);
  factor->report = ARENA_NEW(arena, FactorReport, 1);
}
