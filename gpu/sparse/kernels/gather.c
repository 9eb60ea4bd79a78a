/* Kernels that copy or sum values and indices from one arrangement into another, and the checksum of the values. */
#include "access.h"
#include "gpu/core/checksum.h"
#include <float.h>

ROW_KERNEL(narrow_values, NarrowTask, place)
{
  const Scalar value = t->from[place];
  for (int p = 0; p < SCALAR_PARTS && t->to.storage == STORE_FLOAT; p++) {
    const double size = fabs(p ? IMAG_PART(value) : REAL_PART(value));
    if (size != 0 && !(size >= FLT_MIN && size <= FLT_MAX)) post_int(t->out_of_range, 1);
  }
  store_value(&t->to, place, value);
}

ROW_KERNEL(gather_values, GatherTask, row)
{
  const Pattern *p = &t->to.pattern;
  const int bs = t->to.bs, begin = p->rowptr[row], width = (p->rowptr[row + 1] - begin) * bs;
  const int top = renamed(t->lookup.row_perm, row) * bs;
  for (int q = team.lane; q < width; q += team.size) {
    const int col = renamed(t->lookup.col_perm, p->colidx[begin + q / bs]) * bs + q % bs;
    for (int r = 0; r < bs; r++)
      store_value(&t->to, (size_t)begin * bs * bs + (size_t)r * width + q, look_up(&t->from, &t->lookup, top + r, col));
  }
}

ROW_KERNEL(move_indices, IndexTask, i)
{
  const int index = renamed(t->from_index, i), bs = larger(t->bs, 1);
  t->to[renamed(t->to_index, i)] = renamed(t->from, index / bs) * bs + index % bs;
}

/* A "row" is one of the matrix's values. Its sources are added in a fixed order, so the sum has the same bits every time. */
ROW_KERNEL(sum_sources, SumTask, place)
{
  Scalar sum = MAKE_SCALAR(0.0, 0.0);
  for (int k = renamed(t->lists.start, place), end = renamed(t->lists.start, place + 1); k < end; k++) {
    const int source = renamed(t->lists.source, k);
    sum += source < t->own_count ? t->own[source] : t->received[source - t->own_count];
  }
  t->to[place] = t->add ? t->to[place] + sum : sum;
}

/* Integer sums are the same in any order. */
ROW_KERNEL(add_checksum, ChecksumTask, row)
{
  const size_t begin = (size_t)row * t->row_words, end = t->count - begin < t->row_words ? t->count : begin + t->row_words;
  uint64_t sum = 0;
  for (size_t place = begin + team.lane; place < end; place += team.size) sum += checksum_term(bits_of(t->words[place]), place);
  atomic_add_long(t->sum, sum);
}
