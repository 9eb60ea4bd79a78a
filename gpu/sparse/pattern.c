/* Patterns on the device: uploading them, and making one from another. */
#include "pattern.h"
#include <limits.h>

int pattern_lanes(const Pattern *pattern, int bs)
{
  const int64_t mean_width = (int64_t)pattern->entries * bs / larger(pattern->rows, 1);
  return mean_width > WARP ? WARP : power_of_two_above((int)mean_width / 2);
}

/* Up to this many rows, latency is the limit and more lanes are faster. */
enum { MOST_FEW_ROWS = 1 << 14 };

int pattern_light_lanes(const Pattern *pattern, int bs)
{
  const int64_t mean_width = (int64_t)pattern->entries * bs / larger(pattern->rows, 1);
  return pattern->rows <= MOST_FEW_ROWS || mean_width > 4 * WARP ? pattern_lanes(pattern, bs) : power_of_two_above((int)mean_width / 4);
}

Pattern pattern_upload(Arena *arena, int rows, int cols, const int *rowptr, const int *colidx)
{
  Pattern pattern = {.rows = rows, .cols = cols, .entries = rowptr[rows]};
  pattern.rowptr = arena_upload_ints(arena, rowptr, (size_t)rows + 1);
  pattern.colidx = arena_upload_ints(arena, colidx, pattern.entries);
  return pattern;
}

void pattern_free(Arena *arena, Pattern *pattern)
{
  arena_free(arena, pattern->rowptr);
  arena_free(arena, pattern->colidx);
  *pattern = (Pattern){0};
}

Pattern pattern_upload_unsorted(Arena *arena, int rows, int cols, const int *rowptr, const int *colidx)
{
  Pattern pattern = pattern_upload(arena, rows, cols, rowptr, colidx);
  const int *unsorted = pattern.colidx;
  pattern.colidx = ARENA_NEW(arena, int, pattern.entries);
  DEVICE_LAUNCH(arena->device, sort_rows, rows, pattern.entries, pattern.rowptr, unsorted, pattern.colidx);
  arena_free(arena, unsorted);
  return pattern;
}

/* Turns the row lengths in rowptr into offsets, and makes room for the columns. */
static void allocate_columns(Arena *arena, Pattern *pattern)
{
  pattern->entries = device_scan_total(arena->device, pattern->rowptr, pattern->rows);
  pattern->colidx = ARENA_NEW(arena, int, pattern->entries);
}

static Pattern without_repeats(Arena *arena, Pattern *from)
{
  Pattern to = {.rows = from->rows, .cols = from->cols, .rowptr = arena_zero_ints(arena, (size_t)from->rows + 1)};
  DEVICE_LAUNCH(arena->device, drop_repeats, to.rows, 1, &(RepeatsTask){*from, to.rowptr, NULL});
  allocate_columns(arena, &to);
  DEVICE_LAUNCH(arena->device, drop_repeats, to.rows, 1, &(RepeatsTask){*from, to.rowptr, to.colidx});
  pattern_free(arena, from);
  return to;
}

Pattern pattern_rebuild(Arena *arena, const Pattern *from, Rebuild how)
{
  Device *device = arena->device;
  Arena scratch = {.device = device};
  how.split = larger(how.split, 1);
  how.merge = larger(how.merge, 1);
  const double most = ((double)from->entries + (how.diagonal ? from->rows : 0)) * how.split * how.split * (how.emit == EMIT_BOTH ? 2 : 1);
  if (most > INT_MAX) device_fail(device, DEVICE_TOO_LARGE, "a pattern of up to %.0f entries is more than one rank can index", most);

  const int rows = from->rows * how.split / how.merge, cols = from->cols * how.split / how.merge, lanes = pattern_lanes(from, 1);
  Pattern to = {.rows = how.emit == EMIT_TRANSPOSED ? cols : rows, .cols = how.emit == EMIT_TRANSPOSED ? rows : cols};
  to.rowptr = arena_zero_ints(arena, (size_t)to.rows + 1);
  DEVICE_LAUNCH(device, emit_entries, from->rows, lanes, &(RebuildTask){*from, how, to.rowptr, NULL});
  allocate_columns(arena, &to);

  int *cursor = ARENA_NEW(&scratch, int, to.rows), *unsorted = ARENA_NEW(&scratch, int, to.entries);
  device_copy(device, cursor, to.rowptr, sizeof(int) * to.rows);
  DEVICE_LAUNCH(device, emit_entries, from->rows, lanes, &(RebuildTask){*from, how, cursor, unsorted});
  DEVICE_LAUNCH(device, sort_rows, to.rows, to.entries, to.rowptr, unsorted, to.colidx);
  arena_release(&scratch);
  return how.merge > 1 || how.emit == EMIT_BOTH || how.diagonal ? without_repeats(arena, &to) : to;
}

void pattern_require_sorted(Device *device, const Pattern *pattern)
{
  Arena scratch = {.device = device};
  const PatternTask task = {*pattern, arena_zero_ints(&scratch, 1)};
  DEVICE_LAUNCH(device, find_unsorted, pattern->rows, pattern_light_lanes(pattern, 1), &task);
  const int found = device_read_int(device, task.found);
  if (found)
    device_fail(device, DEVICE_BAD_INPUT, "the columns of local row %d are not sorted, as PETSc requires of lent arrays",
                INT32_MAX - found);
  arena_release(&scratch);
}

Pattern pattern_diagonal(Arena *arena, int rows)
{
  int *numbers = indices_compose(arena, NULL, NULL, rows + 1);
  return (Pattern){.rows = rows, .cols = rows, .entries = rows, .rowptr = numbers, .colidx = numbers};
}

Pattern pattern_symmetrize(Arena *arena, const Pattern *pattern)
{
  int *found = arena_zero_ints(arena, 1);
  DEVICE_LAUNCH(arena->device, find_asymmetry, pattern->rows, pattern_lanes(pattern, 1), &(PatternTask){*pattern, found});
  const bool asymmetric = device_read_int(arena->device, found);
  arena_free(arena, found);
  return asymmetric ? pattern_rebuild(arena, pattern, (Rebuild){.emit = EMIT_BOTH}) : *pattern;
}

bool pattern_contains(Arena *scratch, const Pattern *whole, const Pattern *part)
{
  const ContainsTask task = {*whole, *part, arena_zero_ints(scratch, 1)};
  DEVICE_LAUNCH(scratch->device, find_missing, part->rows, pattern_lanes(part, 1), &task);
  return !device_read_int(scratch->device, task.found);
}

int *pattern_levels(Arena *arena, const Pattern *graph)
{
  const LevelTask task = {{.results = ARENA_NEW(arena, int, graph->rows)}, *graph};
  DEVICE_LAUNCH(arena->device, find_level, graph->rows, &task);
  return task.fold.results;
}

/* The share of the entries that must lie in repeated rows. Memory is read in whole cache lines, so short runs would save no reads. */
static const double least_repeated_share = 0.75;

bool pattern_find_runs(Arena *arena, Pattern *pattern)
{
  Device *device = arena->device;
  pattern->back = ARENA_NEW(arena, uint8_t, pattern->rows);
  const PatternTask task = {*pattern, arena_zero_ints(arena, 1)};
  device_fill(device, pattern->back, 1, pattern->rows);
  DEVICE_LAUNCH(device, mark_repeats, pattern->rows, pattern_lanes(pattern, 1), &task);
  DEVICE_LAUNCH(device, measure_runs, pattern->rows / GROUP_ROWS + 1, 1, &task);
  if (device_read_int(device, task.found) >= least_repeated_share * pattern->entries) return true;
  arena_free(arena, pattern->back);
  pattern->back = NULL;
  return false;
}

void pattern_shorten(Arena *arena, Pattern *pattern)
{
  if (pattern->rows == pattern->cols && pattern_find_runs(arena, pattern)) return;
  Device *device = arena->device;
  const int groups = pattern->rows / GROUP_ROWS + 1, windows = groups * GROUP_WINDOWS;
  pattern->short_col = ARENA_NEW(arena, uint16_t, pattern->entries);
  pattern->windows = ARENA_NEW(arena, int, windows);
  device_fill(device, pattern->windows, 0xFF, sizeof(int) * windows);
  const PatternTask task = {*pattern, arena_zero_ints(arena, groups)};
  DEVICE_LAUNCH(device, shorten_columns, pattern->rows, pattern_lanes(pattern, 1), &task);
  DEVICE_LAUNCH(device, list_windows, windows, 1, &task);
  arena_free(arena, task.found);
}

int *indices_invert(Arena *arena, const int *permutation, int count)
{
  if (!permutation) return NULL;
  int *inverse = ARENA_NEW(arena, int, count);
  DEVICE_LAUNCH(arena->device, move_indices, count, 1, &(IndexTask){.to = inverse, .to_index = permutation});
  return inverse;
}

int *indices_compose(Arena *arena, const int *outer, const int *inner, int count)
{
  int *composed = ARENA_NEW(arena, int, count);
  DEVICE_LAUNCH(arena->device, move_indices, count, 1, &(IndexTask){.to = composed, .from = outer, .from_index = inner});
  return composed;
}

int *indices_sort(Arena *arena, int *keys, int count)
{
  Arena scratch = {.device = arena->device};
  int *order = ARENA_NEW(arena, int, count);
  const int *unsorted = indices_compose(&scratch, keys, NULL, count), *identity = indices_compose(&scratch, NULL, NULL, count);
  DEVICE_LAUNCH(arena->device, sort_pairs, count, unsorted, identity, keys, order);
  arena_release(&scratch);
  return order;
}
