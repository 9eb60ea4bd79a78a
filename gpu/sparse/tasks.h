/* The kernels on sparse matrices, and their arguments. Every pointer is to device memory. */
#pragma once
#include "layout.h"

typedef enum { KEEP_ALL, KEEP_LOWER, KEEP_UPPER, KEEP_UPPER_AND_DIAGONAL, KEEP_DIAGONAL } Keep;
typedef enum { EMIT_ENTRY, EMIT_TRANSPOSED, EMIT_BOTH } Emit;

/* How one pattern is made from another. The steps apply in this order, and zero leaves a step out. */
typedef struct {
  int split;                        /* each entry becomes a square of this side */
  int merge;                        /* each square of this side becomes one entry */
  const int *row_iperm, *col_iperm; /* the new numbers */
  Keep keep;
  Emit emit;
  bool diagonal; /* adds the diagonal entries, to a square pattern */
} Rebuild;

typedef struct {
  Pattern from;
  Rebuild how;
  int *cursor; /* for each new row: its length while counting, and afterwards its next free place in colidx */
  int *colidx; /* NULL while counting */
} RebuildTask;
DECLARE_ROW_KERNEL(emit_entries, RebuildTask);

typedef struct {
  Pattern from;
  int *rowptr;
  int *colidx; /* NULL while counting into rowptr */
} RepeatsTask;
DECLARE_ROW_KERNEL(drop_repeats, RepeatsTask);

typedef struct {
  Pattern pattern;
  int *found; /* starts as zeros; each kernel's comment says what it leaves here */
} PatternTask;
DECLARE_ROW_KERNEL(find_unsorted, PatternTask);
DECLARE_ROW_KERNEL(find_asymmetry, PatternTask);
DECLARE_ROW_KERNEL(shorten_columns, PatternTask);
DECLARE_ROW_KERNEL(list_windows, PatternTask);
DECLARE_ROW_KERNEL(mark_repeats, PatternTask);
DECLARE_ROW_KERNEL(measure_runs, PatternTask);

typedef struct {
  Pattern whole, part;
  int *found; /* starts as zero, and is set if the whole lacks an entry of the part */
} ContainsTask;
DECLARE_ROW_KERNEL(find_missing, ContainsTask);

/* In a product, a row that is too long for one team is cut into segments. Warps sum the segments separately, and the segments' sums are
   then added in order. */
typedef struct {
  int row, first_segment;
  unsigned finished; /* how many segments have been summed; zero between products */
} LongRow;

typedef struct {
  int longer_than; /* in blocks */
  int count, segments;
  LongRow *rows;
  int *owners;  /* for each segment, its row's place in `rows` */
  Scalar *sums; /* indexed by [vector < LONG_COLUMNS][segment][scalar row of the block] */
} LongRows;

enum { LONG_COLUMNS = 8 };

/* The scalar columns of a segment, which a warp takes in four chunks. */
PURE_FN int segment_columns(int bs)
{
  return 4 * WARP * strip_depth(strip_height(bs));
}

PURE_FN int segment_count(const Pattern *pattern, int bs, int row)
{
  return ((pattern->rowptr[row + 1] - pattern->rowptr[row]) * bs - 1) / segment_columns(bs) + 1;
}

typedef struct {
  int rows, segments, entries; /* of the long rows */
  int longest;                 /* the length of the longest row, whether long or not */
} LongTally;

typedef struct {
  Matrix matrix;
  LongRows list; /* without arrays while counting */
  LongTally *tally;
} LongRowsTask;
DECLARE_ROW_KERNEL(list_long_rows, LongRowsTask);

/* Where the values of one matrix are found in another. */
typedef struct {
  const int *row_perm, *col_perm; /* for each block row and column of the target, its number in the source; or NULL */
  bool transposed;
  bool zeros; /* an entry that the source lacks is a plain zero, and not padding */
  Reading reading;
  bool conjugated;
} Lookup;

typedef struct {
  Matrix to, from;
  Lookup lookup;
} GatherTask;
DECLARE_ROW_KERNEL(gather_values, GatherTask);

typedef struct {
  Matrix to;
  const Scalar *from; /* laid out as the values of `to` */
  int *out_of_range;  /* set if `to` stores floats and a value does not fit one */
} NarrowTask;
DECLARE_ROW_KERNEL(narrow_values, NarrowTask);

/* to[to_index[i]] = from[from_index[i]]. Any array but `to` may be NULL, for the identity. With a block size, `from`
   is a permutation of blocks, and the index k gives the scalar row from[k / bs] * bs + k % bs. */
typedef struct {
  int *to;
  const int *to_index, *from, *from_index;
  int bs;
} IndexTask;
DECLARE_ROW_KERNEL(move_indices, IndexTask);

/* Dot products that a product makes on the way, if it has no long rows: of y with a partner, and of y with itself. */
typedef struct {
  const Scalar *partner; /* NULL for none */
  bool conjugate_y, conjugate_partner;
  int count;                  /* 1 for only the first of the two */
  Scalar *slots, *host_slots; /* device and pinned memory, which both get the results */
} ProductDots;

/* y = A x + addend. The addend may be y, or NULL. */
typedef struct {
  Matrix matrix;
  int lanes;
  bool one_chunk; /* no row is wider than one chunk */
  LongRows long_rows;
  const Scalar *x, *addend;
  Scalar *y;
  ProductDots dots;
  bool magnitudes; /* y = |A| |x| + addend instead, without dot products */
} ProductTask;
DECLARE_KERNEL(multiply, ProductTask);

/* A scalar inside a task, where gpu/core/kernel.h allows no Scalar. */
typedef struct {
  double real, imaginary;
} Number;

PURE_FN Number number_of(Scalar value)
{
  const Number number = {REAL_PART(value), IMAG_PART(value)};
  return number;
}

PURE_FN Scalar scalar_of(Number number)
{
  return MAKE_SCALAR(number.real, number.imaginary);
}

PURE_FN bool equals(Number number, double real)
{
  return number.real == real && (SCALAR_PARTS == 1 || number.imaginary == 0);
}

/* Y = alpha A X + beta Y. An alpha of zero reads no X, and a beta of zero no Y. */
typedef struct {
  ProductTask product; /* with the first column of X and of Y */
  Number alpha, beta;
  int columns;
  size_t x_stride, y_stride;
} ColumnsTask;
DECLARE_KERNEL(multiply_columns, ColumnsTask);

/* Value p of a matrix is the sum of the inputs source[start[p]] to source[start[p + 1] - 1]. A NULL array is the identity. */
typedef struct {
  const int *start, *source;
} SumLists;

/* Input k is own[k] if k < own_count, and otherwise received[k - own_count]. */
typedef struct {
  SumLists lists;
  const Scalar *own, *received;
  int own_count;
  Scalar *to;
  bool add;
} SumTask;
DECLARE_ROW_KERNEL(sum_sources, SumTask);

/* Element (r, c) is values[r * down + c * across]. */
typedef struct {
  const Scalar *values;
  int rows, cols;
  size_t down, across;
  double tolerance;
} Dense;

/* A mask is a word with one bit for each of MASK_COLUMNS consecutive columns of a dense row. A bit is set if the value is kept. */
enum { MASK_COLUMNS = 64 };

typedef struct {
  Dense dense;
  int masks_per_row;
  uint64_t *kept;            /* the masks, in column-major order */
  int *places;               /* for each mask, in row-major order: its number of set bits, and after the scan its first place in `to` */
  unsigned long long *total; /* of the set bits; NULL if an int is sure to hold it */
  Matrix to;
} DenseTask;
DECLARE_ROW_KERNEL(mark_dense, DenseTask);
DECLARE_ROW_KERNEL(list_dense, DenseTask);

typedef struct {
  Fold fold;
  Pattern graph;
} LevelTask;
DECLARE_ORDERED_KERNEL(find_level, LevelTask);

/* On the device, each team adds the terms of `row_words` words to the sum. */
typedef struct {
  const double *words;
  size_t count, row_words;
  unsigned long long *sum;
} ChecksumTask;
DECLARE_ROW_KERNEL(add_checksum, ChecksumTask);
