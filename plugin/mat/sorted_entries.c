/* Sorts a caller's entries: by counting into rows, and then each row by itself. */
#include "sorted_entries.h"

/* Counts each entry in its row's cursor, and puts it in the list if there is one. */
static void Deal(Mat A, SortedEntries to, Entries e, int first_source, int cursor[])
{
  const PetscInt first_row = A->rmap->rstart, first_col = A->cmap->rstart, end_col = A->cmap->rend;
  const size_t rows = to.rows;

  for (int k = 0; k < e.count; k++) {
    const PetscInt row = e.rows[k], col = e.cols[k];
    if (row < first_row || (size_t)(row - first_row) >= rows || col < 0) continue;
    const size_t half = to.halves > 1 && (col < first_col || col >= end_col);
    const int place = cursor[half * rows + (row - first_row)]++;
    if (to.list) to.list[place] = (SortedEntry){col, first_source + k};
  }
}

static int CompareEntries(const void *first, const void *second)
{
  const SortedEntry *a = first, *b = second;

  return a->col != b->col ? (a->col > b->col) - (a->col < b->col) : a->source - b->source;
}

/* Insertion is fastest for the short or nearly sorted rows that assembly gives. It is given up once it has moved the
   entries this far on average. */
enum { MOST_MEAN_DISTANCE = 32 };

static void SortRow(SortedEntry row[], int length)
{
  int64_t moves_left = (int64_t)MOST_MEAN_DISTANCE * length;

  for (int k = 1; k < length && moves_left >= 0; k++) {
    const SortedEntry entry = row[k];
    int place = k;

    for (; place > 0 && row[place - 1].col > entry.col; place--) row[place] = row[place - 1];
    row[place] = entry;
    moves_left -= k - place;
  }
  if (moves_left < 0) qsort(row, length, sizeof *row, CompareEntries);
}

SortedEntries SortEntries(Mat A, int halves, const Entries *own, const Entries *received, Arena *arena)
{
  const PetscInt64 count = (PetscInt64)own->count + received->count, rows = A->rmap->n;
  SortedEntries sorted = {halves, (int)rows};

  if (count > INT_MAX - 2 || rows > INT_MAX)
    device_fail(arena->device, DEVICE_TOO_LARGE,
                "%" PetscInt64_FMT " rows with %" PetscInt64_FMT " entries are more than one rank can index", rows, count);
  sorted.start = ARENA_HOST(arena, int, halves *rows + 2);
  if (!sorted.start) return sorted;
  memset(sorted.start, 0, sizeof(int) * (halves * rows + 2));
  Deal(A, sorted, *own, 0, sorted.start + 2);
  Deal(A, sorted, *received, own->count, sorted.start + 2);
  for (PetscInt64 row = 0; row < halves * rows; row++) sorted.start[row + 2] += sorted.start[row + 1];

  sorted.list = ARENA_HOST(arena, SortedEntry, count);
  if (!sorted.list) return sorted;
  Deal(A, sorted, *own, 0, sorted.start + 1);
  Deal(A, sorted, *received, own->count, sorted.start + 1);
  for (PetscInt64 row = 0; row < halves * rows; row++) SortRow(sorted.list + sorted.start[row], sorted.start[row + 1] - sorted.start[row]);
  return sorted;
}
