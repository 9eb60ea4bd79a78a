/* Kernels that build and inspect patterns. */
#include "neighbours.h"

ROW_FN void emit_one(const RebuildTask *t, int row, int col)
{
  const int place = atomic_add(t->cursor + row, 1);
  if (t->colidx) t->colidx[place] = col;
}

ROW_FN void emit_entry(const RebuildTask *t, int merge, int row, int col)
{
  const Rebuild *how = &t->how;
  const int i = renamed(how->row_iperm, row / merge), j = renamed(how->col_iperm, col / merge);
  if ((how->keep == KEEP_LOWER && j >= i) || (how->keep == KEEP_UPPER && j <= i) || (how->keep == KEEP_UPPER_AND_DIAGONAL && j < i)) return;
  if (how->keep == KEEP_DIAGONAL && j != i) return;
  if (how->emit != EMIT_TRANSPOSED) emit_one(t, i, j);
  if (how->emit != EMIT_ENTRY) emit_one(t, j, i);
}

ROW_FN void emit_row(const RebuildTask *t, int split, int merge, int row, Team team)
{
  for (int r = team.lane; t->how.diagonal && r < split; r += team.size) emit_entry(t, merge, row * split + r, row * split + r);
  FOR_EACH_STRETCH (s, &t->from, row)
    for (int k = s.begin + team.lane; k < s.end; k += team.size) {
      const int col = t->from.colidx[k];
      if (merge > 1 && k > t->from.rowptr[s.row] && t->from.colidx[k - 1] / merge == col / merge) continue;
      for (int r = 0; r < split; r++)
        for (int c = 0; c < split; c++) emit_entry(t, merge, s.row * split + r, col * split + c);
    }
}

/* Entries land in any order within their new row, and are sorted afterwards. Most rebuilds neither split nor merge, and get a copy
   of the code that has no division. */
ROW_KERNEL(emit_entries, RebuildTask, row)
{
  if (t->how.split == 1 && t->how.merge == 1) emit_row(t, 1, 1, row, team);
  else emit_row(t, t->how.split, t->how.merge, row, team);
}

ROW_KERNEL(drop_repeats, RepeatsTask, row)
{
  int kept = 0;
  for (int k = t->from.rowptr[row], previous = -1; k < t->from.rowptr[row + 1]; previous = t->from.colidx[k++]) {
    if (t->from.colidx[k] == previous) continue;
    if (t->colidx) t->colidx[t->rowptr[row] + kept] = t->from.colidx[k];
    kept++;
  }
  if (!t->colidx) t->rowptr[row] = kept;
}

/* Leaves in *found INT32_MAX minus the first row whose columns do not increase. */
ROW_KERNEL(find_unsorted, PatternTask, row)
{
  const Pattern *p = &t->pattern;
  FOR_EACH_STRETCH (s, p, row)
    for (int k = s.begin + team.lane; k < s.end; k += team.size)
      if (k > p->rowptr[s.row] && p->colidx[k] <= p->colidx[k - 1]) atomic_max(t->found, INT32_MAX - s.row);
}

/* Sets *found if some entry's transpose is missing. */
ROW_KERNEL(find_asymmetry, PatternTask, row)
{
  const Pattern *p = &t->pattern;
  FOR_EACH_STRETCH (s, p, row)
    for (int k = s.begin + team.lane; k < s.end; k += team.size) {
      const int col = p->colidx[k];
      if (find(p->colidx, p->rowptr[col], p->rowptr[col + 1], s.row) < 0) post_int(t->found, 1);
    }
}

ROW_KERNEL(find_missing, ContainsTask, row)
{
  const Pattern *whole = &t->whole;
  FOR_EACH_STRETCH (s, &t->part, row)
    for (int k = s.begin + team.lane; k < s.end; k += team.size)
      if (find(whole->colidx, whole->rowptr[s.row], whole->rowptr[s.row + 1], t->part.colidx[k]) < 0) post_int(t->found, 1);
}

/* A group's list of windows is a hash table. A window's place in it depends on timing, but the decoded columns do not. */
enum { NO_WINDOW = -1, UNUSED_WINDOW = 0 };

ROW_FN int window_place(int *windows, int col)
{
  const int first = col >> WINDOW_BITS << WINDOW_BITS;
  for (int attempt = 0; attempt < GROUP_WINDOWS; attempt++) {
    const int place = ((col >> WINDOW_BITS) + attempt) % GROUP_WINDOWS;
    int held = peek_int(windows + place);
    if (held == NO_WINDOW) held = atomic_replace(windows + place, NO_WINDOW, first);
    if (held == NO_WINDOW || held == first) return place;
  }
  return -1;
}

/* Sets found[group] if the group touches too many windows. */
ROW_KERNEL(shorten_columns, PatternTask, row)
{
  const Pattern *p = &t->pattern;
  const int group = row / GROUP_ROWS;
  for (int k = p->rowptr[row] + team.lane; k < p->rowptr[row + 1]; k += team.size) {
    const int place = window_place(p->windows + (size_t)group * GROUP_WINDOWS, p->colidx[k]);
    if (place < 0) {
      post_int(t->found + group, 1);
      return;
    }
    p->short_col[k] = (uint16_t)(place << WINDOW_BITS | p->colidx[k] % (1 << WINDOW_BITS));
  }
}

/* Follows shorten_columns, with a "row" for each place in the lists. Afterwards any one place tells if its group has short columns. */
ROW_KERNEL(list_windows, PatternTask, place)
{
  int *window = t->pattern.windows + place;
  if (t->found[place / GROUP_WINDOWS]) *window = NO_WINDOW;
  else if (*window == NO_WINDOW) *window = UNUSED_WINDOW;
}

/* `back` starts as ones, and becomes zero where a run begins. */
ROW_KERNEL(mark_repeats, PatternTask, row)
{
  const Pattern *p = &t->pattern;
  const int begin = p->rowptr[row], length = p->rowptr[row + 1] - begin;
  bool repeats = row % GROUP_ROWS > 0 && begin - p->rowptr[row - 1] == length;
  for (int k = team.lane; repeats && k < length; k += team.size) repeats = p->colidx[begin + k] == p->colidx[begin - length + k] + 1;
  if (!repeats) p->back[row] = 0;
}

/* Turns the ones in `back` into distances, and adds the entries of the repeated rows to *found. */
ROW_KERNEL(measure_runs, PatternTask, group)
{
  const Pattern *p = &t->pattern;
  const int first = group * GROUP_ROWS, end = smaller(first + GROUP_ROWS, p->rows);
  int back = 0, spared = 0;
  for (int row = first; row < end; row++) {
    back = p->back[row] ? back + 1 : 0;
    p->back[row] = (uint8_t)back;
    if (back) spared += p->rowptr[row + 1] - p->rowptr[row];
  }
  atomic_add(t->found, spared);
}

/* The order of the long rows in the list depends on timing. The order of each row's segments, and so its sum, does not. */
ROW_KERNEL(list_long_rows, LongRowsTask, row)
{
  const Pattern *p = &t->matrix.pattern;
  const int length = p->rowptr[row + 1] - p->rowptr[row];
  atomic_max(&t->tally->longest, length);
  if (length <= t->list.longer_than) return;
  const int segments = segment_count(p, t->matrix.bs, row), place = atomic_add(&t->tally->rows, 1);
  const LongRow listed = {row, atomic_add(&t->tally->segments, segments), 0};
  atomic_add(&t->tally->entries, length);
  if (!t->list.rows) return;
  t->list.rows[place] = listed;
  for (int segment = 0; segment < segments; segment++) t->list.owners[listed.first_segment + segment] = place;
}

/* A row's level is one more than the highest among its earlier neighbours. */
ROW_FN int find_level_next(const LevelTask *t, int row, Cursor *cursor)
{
  if (cursor->list == 0) {
    cursor->list = 1;
    cursor->entry = FETCH(t->graph.rowptr + row);
    cursor->end = FETCH(t->graph.rowptr + row + 1);
  }
  return next_neighbour(&t->graph, t->fold.results, row, 1, cursor);
}

ROW_FN void find_level_take(const LevelTask *t, int row, Cursor *cursor, int level)
{
  (void)t, (void)row;
  cursor->value = larger(cursor->value, level + 1);
}

ORDERED_KERNEL(find_level, LevelTask)
