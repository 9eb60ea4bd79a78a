/* Levels and slices. */
#include "schedule.h"

int *schedule_row_levels(Arena *arena, const Pattern *pattern)
{
  Arena scratch = {.device = arena->device};
  const LevelTask task = {{.results = ARENA_NEW(arena, int, pattern->rows)}, pattern_symmetrize(&scratch, pattern)};
  device_fill(arena->device, task.fold.results, 0xFF, sizeof(int) * pattern->rows);
  DEVICE_RUN(arena->device, find_level, pattern->rows, &task);
  arena_release(&scratch);
  return task.fold.results;
}

int *schedule_find_levels(Arena *arena, Arena *scratch, const Pattern *pattern, Levels *levels)
{
  Device *device = arena->device;
  Arena own = {.device = device};
  const int rows = pattern->rows;
  int *level = schedule_row_levels(&own, pattern);
  int *order = indices_sort(scratch, level, rows);

  const int count = rows && !device->status ? device_read_int(device, level + rows - 1) + 1 : 0;
  int *first = ARENA_NEW(&own, int, count);
  DEVICE_RUN(device, mark_levels, rows, 1, &(LevelStartTask){level, first});
  *levels = (Levels){rows, count, arena_download_ints(arena, first, count)};
  arena_release(&own);
  return order;
}

Schedule schedule_cut(Arena *arena, const Levels *levels, LaneRule rule)
{
  Device *device = arena->device;
  Arena scratch = {.device = device};
  const int runs = levels->rows / WARP + (levels->rows % WARP > 0);
  SliceTask task = {.rows = levels->rows, .levels = levels->count, .rule = rule};
  task.level_first = arena_upload_ints(&scratch, levels->first, levels->count);
  task.run_first = arena_zero_ints(&scratch, runs + 1);
  task.level_slice = arena_zero_ints(&scratch, (size_t)levels->count + 1);
  DEVICE_RUN(device, cut_slices, runs, 1, &task);
  DEVICE_RUN(device, scan, task.run_first, runs + 1);

  Schedule schedule = {.slices.count = device->status ? 0 : device_read_int(device, task.run_first + runs)};
  schedule.slices.first = ARENA_NEW(arena, int, (size_t)schedule.slices.count + 1);
  schedule.slices.log_lanes = ARENA_NEW(arena, uint8_t, schedule.slices.count);
  task.slices = schedule.slices;
  DEVICE_RUN(device, cut_slices, runs, 1, &task);
  schedule.level_slice = arena_download_ints(arena, task.level_slice, (size_t)levels->count + 1);
  if (schedule.level_slice) schedule.level_slice[levels->count] = schedule.slices.count;
  arena_release(&scratch);
  return schedule;
}
