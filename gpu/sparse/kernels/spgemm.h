/* One row of a product of two sparse matrices: its columns, and its values. */
#pragma once
#include "gpu/backends/kernel.h"
#include "gpu/sparse/spgemm_tasks.h"

enum { NO_COLUMN = -1 };

/* The end of a left row that begins at `begin`. */
ROW_FN int left_row_end(const Pattern *left, int longest, int row, int begin)
{
  const int end = FETCH(left->rowptr + row + 1);
  return end - begin > longest ? begin : end;
}

/* Adds a column to a hash table of 2 * room slots, and if it is new to the list after the table. Returns false if the list is full. Each
   lane adds at most one column beyond that, so the table always has an empty slot. */
ROW_FN bool insert_column(int *table, int room, int col)
{
  const unsigned mask = 2U * room - 1;
  for (unsigned slot = (unsigned)col * 0x9E3779B1U >> 16 & mask;; slot = (slot + 1) & mask) {
    int held = ((volatile int *)table)[slot];
    if (held == NO_COLUMN) held = atomic_replace(table + slot, NO_COLUMN, col);
    if (held == col) return true;
    if (held != NO_COLUMN) continue;
    const int place = atomic_add(table + 3 * room, 1);
    if (place < room) table[2 * room + place] = col;
    return place < room;
  }
}

/* The order of the list depends on timing. The second pass stores each column at its rank, so the pattern does not. */
ROW_FN void hash_row(const ColumnSetTask *t, int row, Team team, int *table)
{
  const int room = t->room, begin = FETCH(t->left.rowptr + row), end = left_row_end(&t->left, t->longest_left, row, begin);
  int *stored = t->product.colidx ? t->product.colidx + t->product.rowptr[row] : NULL;
  bool fits = !stored || t->product.rowptr[row + 1] - t->product.rowptr[row] <= room;
  for (int slot = team.lane; slot < 2 * room; slot += team.size) table[slot] = NO_COLUMN;
  if (team.lane == 0) table[3 * room] = 0;
  warp_sync();
  for (int k = begin + team.lane; fits && k < end; k += team.size) {
    const int inner = FETCH(t->left.colidx + k), last = FETCH(t->right.rowptr + inner + 1);
    for (int q = FETCH(t->right.rowptr + inner); fits && q < last; q++) fits = insert_column(table, room, FETCH(t->right.colidx + q));
  }
  warp_sync();
  const int count = table[3 * room], *list = table + 2 * room;
  if (!stored && team.lane == 0) {
    if (count <= room) t->product.rowptr[row] = count;
    else t->overflow[1 + atomic_add(t->overflow, 1)] = row;
  }
  for (int i = team.lane; stored && i < count; i += team.size) {
    int rank = 0;
    for (int j = 0; j < count; j++) rank += list[j] < list[i];
    stored[rank] = list[i];
  }
}

/* The sizes of the blocks: the left one is height x inner, and the right one inner x width. */
typedef struct {
  int height, inner, width;
} BlockSizes;

/* Adds one row of the product to `sums`, a panel for the sorted `cols`. The team takes one left block at a time, and its lanes share
   the scalar columns of the right row, so no two lanes add to the same sum between two warp_sync()s. The loop loads the left columns
   two rounds ahead, and the right row's bounds one round ahead. */
ROW_FN void sum_row(BlockSizes size, const AccumulateTask *t, int row, Team team, const int *cols, int length, Scalar *sums)
{
  const Pattern *left = &t->left.pattern, *right = &t->right.pattern;
  const int begin = FETCH(left->rowptr + row), count = left_row_end(left, t->longest_left, row, begin) - begin;
  const Scalar *left_panel = t->left.values + (size_t)begin * size.height * size.inner;
  int next_first = 0, next_last = 0, inner = 0;
  for (int k = -2; warp_any(k < count); k++) {
    const int first = next_first, across = (next_last - first) * size.width;
    next_first = next_last = 0;
    if (k >= -1 && k + 1 < count) next_first = FETCH(right->rowptr + inner), next_last = FETCH(right->rowptr + inner + 1);
    if (k + 2 < count) inner = FETCH(left->colidx + begin + k + 2);
    const Scalar *right_panel = t->right.values + (size_t)first * size.inner * size.width;
    for (int q = team.lane; q < across; q += team.size) {
      const int entry = (int)((unsigned)q / (unsigned)size.width);
      Scalar *to = sums + (find(cols, 0, length, FETCH(right->colidx + first + entry)) - entry) * size.width + q;
      for (int r = 0; r < size.height; r++) {
        Scalar sum = MAKE_SCALAR(0.0, 0.0);
        for (int s = 0; s < size.inner; s++)
          sum += fetch_scalar(left_panel + (r * count + k) * size.inner + s) * fetch_scalar(right_panel + s * across + q);
        to[r * length * size.width] += sum;
      }
    }
    warp_sync();
  }
}

/* `shared_cols` and `shared_sums` have room for t->room blocks, or are NULL. */
ROW_FN void accumulate_row(BlockSizes size, const AccumulateTask *t, int row, Team team, int *shared_cols, Scalar *shared_sums)
{
  const Pattern *product = &t->product.pattern;
  const int begin = FETCH(product->rowptr + row), length = FETCH(product->rowptr + row + 1) - begin;
  const int scalars = length * size.height * size.width;
  Scalar *values = t->product.values + (size_t)begin * size.height * size.width;
  if (!shared_cols || warp_any(length > t->room)) {
    for (int q = team.lane; q < scalars; q += team.size) values[q] = MAKE_SCALAR(0.0, 0.0);
    sum_row(size, t, row, team, product->colidx + begin, length, values);
    return;
  }
  for (int k = team.lane; k < length; k += team.size) shared_cols[k] = FETCH(product->colidx + begin + k);
  for (int q = team.lane; q < scalars; q += team.size) shared_sums[q] = MAKE_SCALAR(0.0, 0.0);
  sum_row(size, t, row, team, shared_cols, length, shared_sums);
  for (int q = team.lane; q < scalars; q += team.size) values[q] = shared_sums[q];
}

/* Expands CALL(height, inner) with constants for the blocks of scalar problems and of elasticity, and with zeros for any other. */
#define TRY_BLOCKS(task, CALL, h, i) ((task)->left.height == (h) && (task)->left.width == (i) && (CALL(h, i), true))
#define WITH_BLOCKS(task, CALL)                                                                                                            \
  if (!(((task)->right.width == 1 && TRY_BLOCKS(task, CALL, 1, 1)) || TRY_BLOCKS(task, CALL, 2, 2) || TRY_BLOCKS(task, CALL, 3, 3) ||      \
        TRY_BLOCKS(task, CALL, 6, 3) || TRY_BLOCKS(task, CALL, 6, 6)))                                                                     \
  CALL(0, 0)

ROW_FN BlockSizes block_sizes(int height, int inner, const AccumulateTask *t)
{
  const BlockSizes size = {height ? height : t->left.height, inner ? inner : t->left.width, height == 1 ? 1 : t->right.width};
  return size;
}
