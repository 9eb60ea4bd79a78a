/* The inner loop of products and sweeps: a strip of a block row times a vector.

   The lanes of a team take the scalar columns of the row's panel in turn, so that together they read whole cache
   lines. A lane loads a chunk of columns into registers before it uses any, and holds one sum for each scalar row. */
#pragma once
#include "access.h"

/* What a kernel is specialised on. Every member is a constant once the row function is inlined. */
typedef struct {
  int strip;
  bool narrow; /* values take four bytes */
  bool wait;   /* inputs come from rows of the same kernel */
  bool many;   /* there may be several vectors */
} Shape;

typedef struct {
  int begin, width;
  const int *windows; /* NULL to read full columns */
} Row;

typedef struct {
  int index[MAX_DEPTH]; /* into the vector; negative past the row's end */
  Scalar value[MAX_DEPTH][MAX_STRIP];
} Chunk;

ROW_FN int block_size(int strip, const Matrix *m)
{
  return strip == MAX_STRIP ? m->bs : strip;
}

/* Whether row r of the strip that starts at `top` lies inside the block. */
ROW_FN bool in_block(int strip, int bs, int top, int r)
{
  return strip != MAX_STRIP || top + r < bs;
}

ROW_FN Row open_row(Shape shape, const Matrix *m, int row)
{
  Row view;
  view.begin = FETCH(m->pattern.start + row);
  view.width = (FETCH(m->pattern.start + row + 1) - view.begin) * block_size(shape.strip, m);
  view.windows = NULL;
  if (!shape.wait && m->pattern.windows) {
    /* Neighbouring rows test different slots, which brings the whole table into the cache. */
    const int *windows = m->pattern.windows + (size_t)(row / GROUP_ROWS) * GROUP_WINDOWS;
    if (FETCH(windows + row * 9U % GROUP_WINDOWS) >= 0) view.windows = windows;
  }
  return view;
}

/* Loads the lane's columns from `first` on, counted from the row's end if `reversed`. */
ROW_FN void load_chunk(Shape shape, const Matrix *m, Row row, int top, int first, bool reversed, Team team, Chunk *chunk)
{
  const int bs = block_size(shape.strip, m), depth = strip_depth(shape.strip);
  const size_t panel = (size_t)row.begin * bs * bs;
  int stored[MAX_DEPTH], within[MAX_DEPTH];
  UNROLL
  for (int k = 0; k < depth; k++) {
    const int counted = first + team.lane + k * team.size;
    const bool inside = counted < row.width;
    const unsigned q = reversed ? row.width - 1 - counted : counted, entry = row.begin + q / bs;
    within[k] = (int)(q % bs);
    stored[k] = !inside ? -1 : row.windows ? FETCH(m->pattern.short_col + entry) : FETCH(m->pattern.col + entry);
    UNROLL
    for (int r = 0; r < shape.strip; r++)
      chunk->value[k][r] = inside && in_block(shape.strip, bs, top, r) ? load_value(m, shape.narrow, panel, (top + r) * row.width + (int)q)
                                                                       : MAKE_SCALAR(0.0, 0.0);
  }
  UNROLL
  for (int k = 0; k < depth; k++) {
    int col = stored[k];
    if (row.windows && col >= 0) col = FETCH(row.windows + (col >> WINDOW_BITS)) + (col & ((1 << WINDOW_BITS) - 1));
    chunk->index[k] = col * bs + within[k];
  }
}

ROW_FN int chunk_columns(Shape shape, Team team)
{
  return strip_depth(shape.strip) * team.size;
}

/* sums += chunk * x. Padding is skipped, not multiplied, so that an infinite input spreads no further than in AIJ. */
ROW_FN void add_chunk(Shape shape, const Chunk *chunk, bool padded, const Scalar *x, Scalar *sums)
{
  const int depth = strip_depth(shape.strip);
  Scalar inputs[MAX_DEPTH];
  if (shape.wait) await_values(depth, x, chunk->index, inputs);
  else {
    UNROLL
    for (int k = 0; k < depth; k++) inputs[k] = chunk->index[k] < 0 ? MAKE_SCALAR(0.0, 0.0) : x[chunk->index[k]];
  }
  UNROLL
  for (int k = 0; k < depth; k++) {
    UNROLL
    for (int r = 0; r < shape.strip; r++)
      if (shape.strip == 1 || !padded || !is_padding(chunk->value[k][r])) sums[r] += chunk->value[k][r] * inputs[k];
  }
}

ROW_FN void clear_sums(int strip, Scalar *sums)
{
  UNROLL
  for (int r = 0; r < strip; r++) sums[r] = MAKE_SCALAR(0.0, 0.0);
}

/* Whether the lane's result j, which is row top + lane + j of the block, exists. */
ROW_FN bool has_result(int strip, int bs, int top, Team team, int j)
{
  return team.lane + j < strip && in_block(strip, bs, top, team.lane + j);
}
