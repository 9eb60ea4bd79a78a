/* The kernels of a product of two sparse matrices, and their arguments. Every pointer is to device memory. */
#pragma once
#include "layout.h"

typedef struct {
  Pattern pattern;  /* of the product, with sorted columns */
  int longest;      /* of its rows */
  int longest_left; /* a longer row of the left matrix counts as empty */
} Spgemm;

/* The most threads of a thread block, and the shared memory that its teams divide among themselves. */
enum { SPGEMM_THREADS = 128, SPGEMM_SHARED_BYTES = 47 << 10 };

/* The symbolic phase makes two passes, each of which collects every row's distinct columns. The first counts them into product.rowptr,
   and has no product.colidx. The second stores them. */
typedef struct {
  Pattern left, right, product;
  int longest_left;
  const int *rows; /* the rows to work on, or NULL for all */
  int count;
  int lanes;
  int room;       /* the columns that a team's hash table takes; a power of two, and at least twice the lanes */
  int *overflow;  /* in the first pass: the number of rows that need more room, followed by those rows */
  uint32_t *bits; /* for mark_columns: for each team, a bit for each column, and then a word for each lane */
  int teams;
} ColumnSetTask;
DECLARE_KERNEL(hash_columns, ColumnSetTask);
DECLARE_ROW_KERNEL(mark_columns, ColumnSetTask);

/* A team's hash table is at most half full when its list of columns is. The last word counts the list. */
PURE_FN int hash_words(int room)
{
  return 3 * room + 1;
}

PURE_FN size_t mark_words(int cols)
{
  return (size_t)cols / 32 + 1 + WARP;
}

typedef struct {
  unsigned long long entries;
  int longest;
} RowTally;

typedef struct {
  const int *lengths;
  int rows;
  RowTally *tally;
} RowTallyTask;
DECLARE_ROW_KERNEL(tally_rows, RowTallyTask);

typedef struct {
  Panels left, right, product;
  int longest_left;
  int lanes;
  int room; /* the blocks of a row that a team holds in shared memory; a longer row is summed where it is stored */
} AccumulateTask;
DECLARE_KERNEL(accumulate_rows, AccumulateTask);
