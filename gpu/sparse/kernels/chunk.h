/* The inner loop of products and sweeps: a strip of a block row times a vector.

   The lanes of a team share the scalar columns of the row's panel so that together they read whole cache lines. A chunk is the
   columns that a team loads into registers before it uses any: `depth` columns for each lane. For 4 lanes and a depth of 2:

     scalar column   0 1 2 3 4 5 6 7 | 8 9 ...
     lane            0 1 2 3 0 1 2 3 | 0 1 ...
                     first chunk     | second chunk

   Each lane holds one partial sum for each scalar row of the strip. `top` is the strip's first scalar row within its block. */
#pragma once
#include "access.h"
#include "gpu/backends/pending.h"

/* The options that a kernel is specialised on. Every member is a constant once the row function is inlined. */
typedef struct {
  int strip;            /* the strip's height */
  bool four_byte;       /* the matrix's values take four bytes */
  bool wait;            /* the vector's elements are results of other rows of the same kernel, and may be pending */
  bool many;            /* there may be several vectors */
  bool bandwidth_bound; /* bandwidth is the limit, and not latency, so runs and cache policies are used */
  bool deep;            /* chunks of four-byte values have twice the depth */
  bool one_chunk;       /* no row is wider than one chunk */
  bool magnitudes;      /* the sums are of |value| * |element| */
} Shape;

/* What a team needs to read one block row of a matrix. */
typedef struct {
  int begin, width;                  /* the row's first entry, and its number of scalar columns */
  const int *windows;                /* of the row's group, or NULL to read colidx */
  int back, lag;                     /* in a run, the row's columns are those `lag` entries earlier, plus `back` */
  uint64_t value_policy, col_policy; /* for STREAM */
} Row;

/* One lane's part of a chunk, in registers. Its column k has value[k][r] in scalar row r of the strip. */
typedef struct {
  int index[2 * MAX_DEPTH]; /* of the vector's element for each column; negative past the row's end */
  Scalar value[2 * MAX_DEPTH][MAX_STRIP];
  uint32_t words[2 * MAX_STRIP]
                [SCALAR_PARTS]; /* replaces `value` if bandwidth_bound and four_byte: the values as stored, in half the registers */
  Storage storage;
} Chunk;

ROW_FN int chunk_depth(Shape shape)
{
  return (shape.deep ? 2 : 1) * strip_depth(shape.strip);
}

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
  const Pattern *p = &m->pattern;
  Row view;
  view.value_policy = shape.bandwidth_bound ? cache_policy(m->streamed) : 0;
  view.col_policy = shape.bandwidth_bound && p->back ? cache_policy(false) : view.value_policy;
  /* A group without short columns has negative windows throughout, so any one of them tells. Each row tests the window nine places on
     from the last row's, so that a warp's rows together bring all the sectors of the list into the cache. */
  const size_t group = (unsigned)row / GROUP_ROWS * GROUP_WINDOWS;
  const int window = !shape.wait && p->windows ? FETCH(p->windows + group + row * 9U % GROUP_WINDOWS) : -1;
  view.back = shape.bandwidth_bound && p->back ? FETCH(p->back + row) : 0;
  view.begin = FETCH(p->rowptr + row);
  const int length = FETCH(p->rowptr + row + 1) - view.begin;
  view.width = length * block_size(shape.strip, m);
  view.lag = view.back * length;
  view.windows = window >= 0 ? p->windows + group : NULL;
  return view;
}

/* Loads the matrix's value `at` as row r of the chunk's column k, or zero unless it is `inside`. */
ROW_FN void load_entry(Shape shape, const Matrix *m, uint64_t policy, unsigned at, bool inside, Chunk *chunk, int k, int r)
{
  const Scalar zero = MAKE_SCALAR(0.0, 0.0);
  if (!shape.bandwidth_bound) {
    chunk->value[k][r] = inside ? load_value(m, shape.four_byte, at, 0) : zero;
  } else if (!shape.four_byte) {
    const double *parts = (const double *)m->values + (size_t)at * SCALAR_PARTS;
    chunk->value[k][r] = inside ? MAKE_SCALAR(STREAM(parts, policy), STREAM(parts + 1, policy)) : zero;
  } else {
    const uint32_t *words = (const uint32_t *)m->values + (size_t)at * SCALAR_PARTS;
    UNROLL
    for (int p = 0; p < SCALAR_PARTS; p++) chunk->words[k * shape.strip + r][p] = inside ? STREAM(words + p, policy) : 0;
  }
}

ROW_FN Scalar chunk_value(Shape shape, const Chunk *chunk, int k, int r)
{
  if (!shape.bandwidth_bound || !shape.four_byte) return chunk->value[k][r];
  const uint32_t *words = chunk->words[k * shape.strip + r];
  return MAKE_SCALAR(widen(words[0], chunk->storage), widen(words[SCALAR_PARTS - 1], chunk->storage));
}

/* Loads the chunk that begins at scalar column `first`, counted from the row's end if `reversed`. The values are loaded before the
   branch between short and full columns, or else the compiler would hold their loads back until the columns had arrived. */
ROW_FN void load_chunk(Shape shape, const Matrix *m, Row row, int top, int first, bool reversed, Team team, Chunk *chunk)
{
  const int bs = block_size(shape.strip, m), depth = chunk_depth(shape);
  const unsigned panel = row.begin * bs * bs, first_col = row.begin - row.lag;
  unsigned place[2 * MAX_DEPTH];
  bool inside[2 * MAX_DEPTH];
  int col[2 * MAX_DEPTH];
  chunk->storage = m->storage;
  UNROLL
  for (int k = 0; k < depth; k++) {
    const int counted = first + team.lane + k * team.size;
    inside[k] = counted < row.width;
    place[k] = reversed ? row.width - 1 - counted : counted;
    UNROLL
    for (int r = 0; r < shape.strip; r++)
      load_entry(shape, m, row.value_policy, panel + (top + r) * row.width + place[k], inside[k] && in_block(shape.strip, bs, top, r),
                 chunk, k, r);
  }
  if (row.windows) {
    UNROLL
    for (int k = 0; k < depth; k++) {
      const uint16_t *from = m->pattern.short_col + (first_col + place[k] / bs);
      col[k] = !inside[k] ? 0 : shape.bandwidth_bound ? STREAM(from, row.value_policy) : FETCH(from);
    }
    UNROLL
    for (int k = 0; k < depth; k++) col[k] = FETCH(row.windows + (col[k] >> WINDOW_BITS)) + (col[k] & ((1 << WINDOW_BITS) - 1));
  } else {
    UNROLL
    for (int k = 0; k < depth; k++) {
      const unsigned entry = first_col + place[k] / bs;
      col[k] = !inside[k]              ? 0
               : shape.bandwidth_bound ? STREAM(m->pattern.colidx + entry, row.col_policy)
                                       : FETCH(m->pattern.colidx + entry);
    }
  }
  UNROLL
  for (int k = 0; k < 2 * MAX_DEPTH; k++) chunk->index[k] = k < depth && inside[k] ? (col[k] + row.back) * bs + (int)(place[k] % bs) : -1;
}

ROW_FN int chunk_columns(Shape shape, Team team)
{
  return chunk_depth(shape) * team.size;
}

/* Padding is skipped, not multiplied, so that an infinite input spreads no further than in AIJ. */
ROW_FN void multiply_chunk(Shape shape, const Chunk *chunk, bool padded, const Scalar *inputs, Scalar *sums)
{
  const int depth = chunk_depth(shape);
  UNROLL
  for (int k = 0; k < depth; k++) {
    UNROLL
    for (int r = 0; r < shape.strip; r++) {
      const Scalar value = chunk_value(shape, chunk, k, r);
      if (shape.strip > 1 && padded && is_padding(value)) continue;
      if (shape.magnitudes) sums[r] += magnitude(value) * magnitude(inputs[k]);
      else sums[r] += value * inputs[k];
    }
  }
}

/* sums += chunk * x. On wide levels most elements of x have been posted already, so the first load of each is an ordinary cached one.
   A stale cache line can only say "pending", and such elements are then polled. */
ROW_FN void add_chunk(Shape shape, const Chunk *chunk, bool padded, const Scalar *x, Scalar *sums)
{
  const int depth = chunk_depth(shape);
  Scalar inputs[2 * MAX_DEPTH] = {MAKE_SCALAR(0.0, 0.0)};
  if (shape.wait && !shape.bandwidth_bound) await_values(depth, x, chunk->index, inputs);
  else {
    UNROLL
    for (int k = 0; k < depth; k++) inputs[k] = chunk->index[k] < 0 ? MAKE_SCALAR(0.0, 0.0) : x[chunk->index[k]];
    if (shape.wait) await_pending(depth, x, chunk->index, inputs);
  }
  multiply_chunk(shape, chunk, padded, inputs, sums);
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
