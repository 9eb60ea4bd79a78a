/* How row functions walk a pattern, find its entries, and read and write stored values. */
#pragma once
#include "gpu/backends/kernel.h"
#include "gpu/sparse/tasks.h"

/* A loop over all entries of a pattern has a team for each row, and would last as long as its longest row. FOR_EACH_STRETCH evens that
   out without any plan. Cut colidx at every row's beginning and at every multiple of STRETCH_ENTRIES; the parts are called stretches.

     multiple    0               1               2               3
     colidx      |-------+-------|---------------|-----+-----+---|---
     row         |   0   |               1             |  2  |   3
     team        |   0   |   1   |       1       |  2  |  2  | 3 | 3

   Team r takes the stretch that begins row r. It then takes the one at multiple r, at multiple r + rows, and so on, except where a row
   begins at that multiple. The loop's body must therefore use the stretch's row, and not the team's own. */
enum { STRETCH_ENTRIES = 256 };

typedef struct {
  int row, begin, end; /* the row is negative after the last */
  int64_t next;        /* the next multiple that this team looks at */
} Stretch;

ROW_FN Stretch stretch_from(const Pattern *p, int row, int begin, int64_t next)
{
  const Stretch stretch = {row, begin, begin + smaller(p->rowptr[row + 1] - begin, STRETCH_ENTRIES - begin % STRETCH_ENTRIES), next};
  return stretch;
}

ROW_FN Stretch next_stretch(const Pattern *p, Stretch last)
{
  for (int64_t multiple = last.next; multiple * STRETCH_ENTRIES < p->entries; multiple += p->rows) {
    const int begin = (int)multiple * STRETCH_ENTRIES, row = range_of(p->rowptr, p->rows, begin);
    if (p->rowptr[row] < begin) return stretch_from(p, row, begin, multiple + p->rows);
  }
  last.row = -1;
  return last;
}

#define FOR_EACH_STRETCH(s, pattern, own_row)                                                                                              \
  for (Stretch s = stretch_from(pattern, own_row, (pattern)->rowptr[own_row], own_row); (s).row >= 0; (s) = next_stretch(pattern, s))

ROW_FN double widen(uint32_t word, Storage storage)
{
  float single;
  memcpy(&single, &word, sizeof single);
  return storage == STORE_FLOAT ? (double)single : from_high_word(word);
}

/* Loads value panel + offset. `four_byte` says that the storage is not double; it is a parameter so that it can be a constant. */
ROW_FN Scalar load_value(const Matrix *m, bool four_byte, size_t panel, int offset)
{
  if (four_byte) {
    const uint32_t *words = (const uint32_t *)m->values + panel * SCALAR_PARTS + (ptrdiff_t)offset * SCALAR_PARTS;
    return MAKE_SCALAR(widen(FETCH(words), m->storage), widen(FETCH(words + 1), m->storage));
  }
  const double *parts = (const double *)m->values + panel * SCALAR_PARTS + (ptrdiff_t)offset * SCALAR_PARTS;
  return MAKE_SCALAR(FETCH(parts), FETCH(parts + 1));
}

/* A high word is rounded to nearest, unless that would overflow. */
ROW_FN uint32_t narrow_word(double part, Storage storage)
{
  if (storage == STORE_HIGH_WORD) {
    const uint64_t rounded = bits_of(part) + (1U << 31);
    return (uint32_t)((isfinite(from_bits(rounded)) ? rounded : bits_of(part)) >> 32);
  }
  const float single = (float)part;
  uint32_t word;
  memcpy(&word, &single, sizeof word);
  return word;
}

ROW_FN void store_value(const Matrix *to, size_t place, Scalar value)
{
  if (to->storage == STORE_DOUBLE) ((Scalar *)to->values)[place] = value;
  else
    for (int p = 0; p < SCALAR_PARTS; p++)
      ((uint32_t *)to->values)[place * SCALAR_PARTS + p] = narrow_word(p ? IMAG_PART(value) : REAL_PART(value), to->storage);
}

/* Where a block lies: its element (r, c) is at panel + offset + r * down + c * across. */
typedef struct {
  size_t panel;
  int offset, down, across;
  bool found;
} Block;

ROW_FN Block find_block(const Matrix *m, int bs, int row, int col)
{
  const int begin = FETCH(m->pattern.rowptr + row), end = FETCH(m->pattern.rowptr + row + 1);
  const int place = find(m->pattern.colidx, begin, end, col);
  Block block;
  block.found = place >= 0;
  block.panel = (size_t)begin * bs * bs;
  block.down = m->column_major ? 1 : (end - begin) * bs;
  block.across = m->column_major ? bs : 1;
  block.offset = (place - begin) * bs * block.across;
  return block;
}

ROW_FN bool is_padding(Scalar value)
{
  return bits_of(REAL_PART(value)) == 1ULL << 63;
}

/* The source's value at a scalar row and column, or padding if it stores none there. */
ROW_FN Scalar look_up(const Matrix *from, const Lookup *lookup, int row, int col)
{
  const bool reflected = lookup->reading != READ_WHOLE && col < row;
  const int i = reflected != lookup->transposed ? col : row, j = row + (col - i), bs = from->bs;
  const Block block = find_block(from, bs, i / bs, j / bs);
  if (!block.found) return MAKE_SCALAR(lookup->zeros ? 0.0 : -0.0, 0.0);
  Scalar value = load_value(from, from->storage != STORE_DOUBLE, block.panel, block.offset + i % bs * block.down + j % bs * block.across);
  if ((!from->padded || lookup->zeros) && is_padding(value)) value = MAKE_SCALAR(0.0, IMAG_PART(value));
  return (reflected && lookup->reading == READ_HERMITIAN) != lookup->conjugated ? conjugate(value) : value;
}
