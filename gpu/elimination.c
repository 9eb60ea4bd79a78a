/* The slices and workspaces of the numeric factorization. */
#include "elimination.h"

/* A lane takes about three scalar columns of its row's workspace. Four slices of the largest size fit the 48 kB of
   shared memory that a kernel has by default. */
enum { SLICE_COLUMNS = 3 * WARP, MOST_SLICE_BYTES = 11 * 1024 };

void schedule_elimination(Factor *factor)
{
  Arena *arena = &factor->arena;
  Device *device = arena->device;
  const int bs = factor->plan.bs, most_room = (int)(MOST_SLICE_BYTES / workspace_block_bytes(bs));
  const int least_room = larger(1, smaller(SLICE_COLUMNS / bs, most_room));
  const int *lower = factor->triangles.lower.matrix.pattern.start, *upper = factor->triangles.upper.matrix.pattern.start;
  /* With a lane for each column of a typical row of U, a lower block takes one step. */
  const int lanes = (int)((int64_t)factor->triangles.upper.matrix.pattern.entries * bs / larger(factor->levels.rows, 1));
  factor->elimination = schedule_cut(arena, &factor->levels, (LaneRule){lower, upper, WORKSPACE_EXTRA, WARP, least_room, lanes});

  int *longest = arena_zero_ints(arena, 1), *overflow = arena_zero_ints(arena, 1);
  DEVICE_RUN(device, size_workspace, factor->levels.rows, 1, &(WorkspaceTask){lower, upper, most_room, longest, overflow});
  factor->room = smaller(most_room, larger(least_room, device_read_int(device, longest)));
  factor->overflow = device_read_int(device, overflow);
  factor->report = ARENA_NEW(arena, FactorReport, 1);
}
