/* Row functions that find levels and cut them into slices. */
#pragma once
#include "access.h"

/* A row's level is one more than the highest among its earlier neighbours. */
ROW_FN bool find_level_try(const LevelTask *t, int row, Cursor *cursor)
{
  const int *col = t->graph.col + t->graph.start[row], length = t->graph.start[row + 1] - t->graph.start[row];
  for (; cursor->entry < length && col[cursor->entry] < row; cursor->entry++) {
    const int level = peek_int(t->level + col[cursor->entry]);
    if (level < 0) return false;
    cursor->value = larger(cursor->value, level + 1);
  }
  post_int(t->level + row, cursor->value);
  return true;
}

ROW_FN void mark_levels_row(const LevelStartTask *t, int row, Team team)
{
  (void)team;
  if (row == 0 || t->sorted_level[row] != t->sorted_level[row - 1]) t->level_first[t->sorted_level[row]] = row;
}

ROW_FN int lanes_wanted(const LaneRule *rule, int row)
{
  int64_t blocks = rule->start[row + 1] - rule->start[row] + rule->extra;
  if (rule->second_start) blocks += rule->second_start[row + 1] - rule->second_start[row];
  const int64_t lanes = (blocks * rule->weight + rule->capacity - 1) / rule->capacity;
  return power_of_two_above(smaller(WARP, larger(rule->least, lanes < WARP ? (int)lanes : WARP)));
}

/* Cuts one run of WARP rows. A slice grows while its rows share a level and a warp can give each the lanes it wants. */
ROW_FN void cut_slices_row(const SliceTask *t, int run, Team team)
{
  (void)team;
  const int begin = run * WARP, end = begin + smaller(WARP, t->rows - begin);
  int next_level = lower_bound(t->level_first, 0, t->levels, begin), slices = 0, rows = 0, lanes = 0;
  for (int row = begin; row < end; row++) {
    const bool opens_level = next_level < t->levels && t->level_first[next_level] == row;
    const int wanted = lanes_wanted(&t->rule, row);
    if (row == begin || opens_level || (rows + 1) * larger(lanes, wanted) > WARP) {
      if (t->first) t->first[t->run_first[run] + slices] = row;
      if (t->first && opens_level) t->level_slice[next_level] = t->run_first[run] + slices;
      slices++;
      rows = lanes = 0;
    }
    next_level += opens_level;
    rows++;
    lanes = larger(lanes, wanted);
  }
  if (!t->first) t->run_first[run] = slices;
  else if (end == t->rows) t->first[t->run_first[run] + slices] = end;
}

ROW_FN void size_workspace_row(const WorkspaceTask *t, int row, Team team)
{
  (void)team;
  const int blocks = t->lower_start[row + 1] - t->lower_start[row] + t->upper_start[row + 1] - t->upper_start[row] + WORKSPACE_EXTRA;
  if (blocks > t->room) atomic_add(t->overflow, blocks);
  else atomic_max(t->longest, blocks);
}
