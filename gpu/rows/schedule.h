/* Row functions that find levels and cut them into slices. */
#pragma once
#include "access.h"

/* A row's level is one more than the highest among its earlier neighbours. */
ROW_FN int find_level_next(const LevelTask *t, int row, Cursor *cursor)
{
  if (cursor->list == 0) {
    cursor->list = 1;
    cursor->entry = FETCH(t->graph.start + row);
    cursor->end = FETCH(t->graph.start + row + 1);
  }
  const int col = cursor->entry < cursor->end ? FETCH(t->graph.col + cursor->entry++) : row;
  return col < row ? col : -1;
}

ROW_FN void find_level_take(const LevelTask *t, int row, Cursor *cursor, int level)
{
  (void)t, (void)row;
  cursor->value = larger(cursor->value, level + 1);
}

ROW_FN void mark_levels_row(const LevelStartTask *t, int row, Team team)
{
  (void)team;
  if (row == 0 || t->sorted_level[row] != t->sorted_level[row - 1]) t->level_first[t->sorted_level[row]] = row;
}

ROW_FN int log_lanes_wanted(const LaneRule *rule, int row)
{
  int64_t blocks = rule->start[row + 1] - rule->start[row] + rule->extra;
  if (rule->second_start) blocks += rule->second_start[row + 1] - rule->second_start[row];
  const int64_t lanes = (blocks * rule->weight + rule->capacity - 1) / rule->capacity;
  int log_lanes = 0;
  while (1 << log_lanes < WARP && (1 << log_lanes < lanes || 1 << log_lanes < rule->least)) log_lanes++;
  return log_lanes;
}

/* Cuts one run of WARP rows. A slice grows while its rows share a level and a warp can give each the lanes it wants. */
ROW_FN void cut_slices_row(const SliceTask *t, int run, Team team)
{
  (void)team;
  const int begin = run * WARP, end = begin + smaller(WARP, t->rows - begin);
  int next_level = lower_bound(t->level_first, 0, t->levels, begin), rows = 0, log_lanes = 0;
  const bool counting = !t->slices.first;
  int slice = (counting ? 0 : t->run_first[run]) - 1;
  for (int row = begin; row < end; row++) {
    const bool opens_level = next_level < t->levels && t->level_first[next_level] == row;
    const int wanted = log_lanes_wanted(&t->rule, row);
    if (row == begin || opens_level || (rows + 1) << larger(log_lanes, wanted) > WARP) {
      slice++;
      if (!counting) t->slices.first[slice] = row;
      if (!counting && opens_level) t->level_slice[next_level] = slice;
      rows = log_lanes = 0;
    }
    next_level += opens_level;
    rows++;
    log_lanes = larger(log_lanes, wanted);
    if (!counting) t->slices.log_lanes[slice] = (uint8_t)log_lanes;
  }
  if (counting) t->run_first[run] = slice + 1;
  else if (end == t->rows) t->slices.first[slice + 1] = end;
}

ROW_FN void size_workspace_row(const WorkspaceTask *t, int row, Team team)
{
  (void)team;
  const int blocks = t->lower_start[row + 1] - t->lower_start[row] + t->upper_start[row + 1] - t->upper_start[row] + WORKSPACE_EXTRA;
  if (blocks > t->room) atomic_add(t->overflow, blocks);
  else atomic_max(t->longest, blocks);
}
