/* The kernels of a sparse product's symbolic phase that need no shared memory. */
#include "spgemm.h"

/* Each lane owns a consecutive share of the words, so the columns come out sorted. */
ROW_FN void mark_row(const ColumnSetTask *t, int row, Team team, uint32_t *bits)
{
  const int words = (int)mark_words(t->right.cols) - WARP, share = (words - 1) / team.size + 1;
  const int first = smaller(team.lane * share, words), last = smaller(first + share, words);
  const int begin = t->left.rowptr[row], end = left_row_end(&t->left, t->longest_left, row, begin);
  int *counts = (int *)bits + words;
  for (int word = team.lane; word < words; word += team.size) bits[word] = 0;
  warp_sync();
  /* The lanes share the left row if that is the longer one, as a dense row is, and otherwise each right row. */
  const Team outer = {end - begin > 8 * WARP ? team.lane : 0, end - begin > 8 * WARP ? team.size : 1};
  for (int k = begin + outer.lane; k < end; k += outer.size) {
    const int inner = t->left.colidx[k];
    for (int q = t->right.rowptr[inner] + team.lane - outer.lane; q < t->right.rowptr[inner + 1]; q += team.size / outer.size)
      atomic_or(bits + t->right.colidx[q] / 32, 1U << t->right.colidx[q] % 32);
  }
  warp_sync();
  int count = 0;
  for (int word = first; word < last; word++) count += count_bits((uint32_t)peek_int((int *)bits + word));
  counts[team.lane] = count;
  warp_sync();
  int place = 0;
  for (int lane = 0; lane < team.lane; lane++) place += counts[lane];
  if (!t->product.colidx && team.lane == team.size - 1) t->product.rowptr[row] = place + count;
  for (int word = first; t->product.colidx && word < last; word++)
    for (uint32_t left = (uint32_t)peek_int((int *)bits + word); left; left &= left - 1)
      t->product.colidx[t->product.rowptr[row] + place++] = 32 * word + lowest_bit(left);
  warp_sync();
}

/* A team is a whole warp, and uses its bits for one row after another. */
ROW_KERNEL(mark_columns, ColumnSetTask, own)
{
  for (int i = own; i < t->count; i += t->teams) mark_row(t, t->rows[i], team, t->bits + own * mark_words(t->right.cols));
}

ROW_KERNEL(tally_rows, RowTallyTask, first)
{
  unsigned long long entries = 0;
  int longest = 0;
  for (unsigned row = first; row < (unsigned)t->rows; row += TALLY_ROWS) {
    entries += t->lengths[row];
    longest = larger(longest, t->lengths[row]);
  }
  atomic_add_long(&t->tally->entries, entries);
  atomic_max(&t->tally->longest, longest);
}
