/* The pattern of ILU(k). An entry of A has level 0, and eliminating (i, k) with (k, j) offers (i, j) the sum of their
   levels plus one. Rows depend on the finished rows before them, so this is a sequential pass on the host. */
#include "fill.h"
#include <limits.h>

typedef struct {
  Arena *arena;
  int *start, *upper_start; /* of each finished row, and of its part right of the diagonal */
  int *col, *level;
  size_t capacity;
  /* The row in progress is a sorted list through `next`. Index `rows` is both its head and its end. */
  int rows, *next, *row_level;
} Filler;

/* Inserts or lowers the level of a column that lies after `after`, and returns it as the place to search on from. */
static int offer(Filler *f, int after, int col, int level, int *length)
{
  while (f->next[after] < col) after = f->next[after];
  if (f->next[after] == col) {
    f->row_level[col] = smaller(f->row_level[col], level);
    return col;
  }
  f->next[col] = f->next[after];
  f->next[after] = col;
  f->row_level[col] = level;
  ++*length;
  return col;
}

static int *grown(Arena *arena, int *old, size_t used, size_t capacity)
{
  int *values = ARENA_HOST(arena, int, capacity);
  if (values && old) memcpy(values, old, sizeof(int) * used);
  arena_free(arena, old);
  return values;
}

static bool reserve(Filler *f, int used, int more)
{
  const size_t needed = (size_t)used + more;
  if (needed > INT_MAX) device_fail(f->arena->device, DEVICE_TOO_LARGE, "the fill has more entries than one rank can index");
  if (needed > f->capacity) {
    f->capacity = 2 * needed;
    f->col = grown(f->arena, f->col, used, f->capacity);
    f->level = grown(f->arena, f->level, used, f->capacity);
  }
  return f->col && f->level && !f->arena->device->status;
}

static bool fill_row(Filler *f, int row, const int *col, int count, int levels)
{
  const int head = f->rows;
  int length = 0;
  f->next[head] = head;
  for (int k = 0, after = head; k < count; k++) after = offer(f, after, col[k], 0, &length);
  offer(f, head, row, 0, &length);
  for (int pivot = f->next[head]; pivot < row; pivot = f->next[pivot]) {
    const int spare = levels - f->row_level[pivot];
    for (int k = f->upper_start[pivot], after = pivot; spare > 0 && k < f->start[pivot + 1]; k++)
      if (f->level[k] < spare) after = offer(f, after, f->col[k], f->row_level[pivot] + f->level[k] + 1, &length);
  }

  int place = f->start[row];
  if (!reserve(f, place, length)) return false;
  for (int j = f->next[head]; j != head; j = f->next[j]) {
    f->col[place] = j;
    f->level[place++] = f->row_level[j];
    if (j == row) f->upper_start[row] = place;
  }
  f->start[row + 1] = place;
  return true;
}

Pattern pattern_fill(Arena *arena, const Pattern *pattern, int levels)
{
  Arena scratch = {.device = arena->device};
  const int rows = pattern->rows;
  const size_t ends = (size_t)rows + 1;
  const int *start = arena_download_ints(&scratch, pattern->start, ends),
            *col = arena_download_ints(&scratch, pattern->col, pattern->entries);
  Filler f = {.arena = &scratch, .rows = rows};
  f.start = ARENA_HOST(&scratch, int, ends);
  f.upper_start = ARENA_HOST(&scratch, int, rows);
  f.next = ARENA_HOST(&scratch, int, ends);
  f.row_level = ARENA_HOST(&scratch, int, rows);
  bool ok = reserve(&f, 0, larger(pattern->entries, 1));
  if (ok) f.start[0] = 0;
  for (int row = 0; ok && row < rows; row++) ok = fill_row(&f, row, col + start[row], start[row + 1] - start[row], levels);
  const Pattern filled = ok ? pattern_upload(arena, rows, rows, f.start, f.col) : (Pattern){0};
  arena_release(&scratch);
  return filled;
}
