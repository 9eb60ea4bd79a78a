/* The one sparse layout. The mirror, the factor's triangles and every transpose are stored this way.

   A pattern is CSR over square blocks, with sorted columns; a scalar is a block of size one. The values of a block
   row form a row-major panel, which is how AIJ stores a matrix whose blocks are full:

     block row i, bs = 2          colidx[rowptr[i]]   colidx[rowptr[i] + 1]
     values + rowptr[i] * 4  ->  | a  b              | c  d |      width = 2 blocks * bs
                                 | e  f              | g  h |

   In gpu/sparse a "block" is always such a block of the matrix. CUDA's are called thread blocks.
*/
#pragma once
#include "gpu/core/kernel.h"

/* Short columns save two bytes an entry. A window is an aligned range of 1024 columns. Each group of GROUP_ROWS rows lists the windows
   that it touches, and an entry holds a place in that list and an offset into the window:

     column = windows[group * GROUP_WINDOWS + (short_col >> 10)] + (short_col & 1023)

   64 windows are enough for a 3D mesh of any size in natural order, and for most groups of one in a colour order. */
enum { GROUP_ROWS = 256, GROUP_WINDOWS = 64, WINDOW_BITS = 10 };

/* Repeated rows: on a grid, in natural or colour order, most rows have the columns of the row before, plus one. Such consecutive
   rows form a run. Where bandwidth is the limit, a row reads the columns of its run's first row, which are in the cache, and adds
   `back`. No run reaches past the end of a group.

     columns   0 1 5 | 0 1 2 6 | 1 2 3 7 | 2 3 4 8 | 3 4 9
     back      0       0         1         2         0           */

typedef struct {
  int rows, cols, entries; /* all counted in blocks */
  int *rowptr, *colidx;
  uint8_t *back;       /* optional: how many rows earlier the row's run begins */
  uint16_t *short_col; /* optional: for each entry, as well as colidx; never together with `back` */
  int *windows;        /* GROUP_WINDOWS first columns for each group; negative throughout if the group needs more */
} Pattern;

typedef enum {
  STORE_DOUBLE,
  STORE_FLOAT,
  STORE_HIGH_WORD, /* the rounded upper half of a double: four bytes with double's range */
} Storage;

/* Which entries of a matrix are read: all, or the upper triangle, with the lower one inferred from it. */
typedef enum { READ_WHOLE, READ_SYMMETRIC, READ_HERMITIAN } Reading;

typedef struct {
  Pattern pattern;
  int bs;
  void *values;
  Storage storage;
  bool padded;       /* a value of -0.0 fills out a block and is not an entry */
  bool streamed;     /* the values should leave the cache before any vector does */
  bool column_major; /* block after block, each column-major, as in BAIJ; only matrix_gather() reads such a matrix */
} Matrix;

/* Doubles in the same layout, in blocks that need not be square, such as those of a prolongator. */
typedef struct {
  Pattern pattern;
  int height, width; /* of a block */
  Scalar *values;
} Panels;

PURE_FN Panels panels_of(const Matrix *matrix)
{
  const Panels panels = {matrix->pattern, matrix->bs, matrix->bs, (Scalar *)matrix->values};
  return panels;
}

/* Vectors that lie `stride` scalars apart. */
typedef struct {
  Scalar *values;
  size_t stride;
} Columns;

/* A strip is the scalar rows of a block that a kernel holds at once. Kernels are specialised for block sizes up to 8, where the strip is
   the whole block. Larger blocks are worked through in strips of MAX_STRIP. */
enum { MAX_STRIP = MOST_TEAM_SUMS, MAX_DEPTH = 4 };

PURE_FN int strip_height(int bs)
{
  return bs <= 8 ? bs : MAX_STRIP;
}

/* The depth is the number of scalar columns that a lane loads at once: enough bytes in flight to fill the memory bus, within 64
   registers. Depth times strip never exceeds MAX_STRIP. */
PURE_FN int strip_depth(int strip)
{
  if (strip <= 2) return MAX_DEPTH;
  if (strip <= 4) return 3;
  return strip <= 8 ? 2 : 1;
}

/* Values of four bytes can be loaded in chunks of twice the depth, in strips up to this high. */
enum { MAX_DEEP_STRIP = 4 };

/* Expands CALL(strip) for the strip height of a block size, as a constant. */
#define STRIP_CASE(strip, CALL)                                                                                                            \
  case strip:                                                                                                                              \
    CALL(strip);                                                                                                                           \
    break;
#define WITH_STRIP(bs, CALL)                                                                                                               \
  switch (bs) {                                                                                                                            \
    STRIP_CASE(1, CALL)                                                                                                                    \
    STRIP_CASE(2, CALL)                                                                                                                    \
    STRIP_CASE(3, CALL)                                                                                                                    \
    STRIP_CASE(4, CALL)                                                                                                                    \
    STRIP_CASE(5, CALL)                                                                                                                    \
    STRIP_CASE(6, CALL)                                                                                                                    \
    STRIP_CASE(7, CALL)                                                                                                                    \
    STRIP_CASE(8, CALL)                                                                                                                    \
  default:                                                                                                                                 \
    CALL(MAX_STRIP);                                                                                                                       \
  }
