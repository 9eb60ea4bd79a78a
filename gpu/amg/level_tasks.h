/* The kernels that compute a level's values, and their arguments. Every pointer is to device memory. */
#pragma once
#include "gpu/sparse/layout.h"

/* The mass of a scalar row is the sum of the first level's diagonal entries, each weighted by the square of what the row's unknown
   contributes there. Rounding has left an error of about DBL_EPSILON times the mass in the row's entries. So a pivot below
   NULL_PIVOT times the mass is taken as zero: it belongs to a floating part of the mesh, or to a mode that an aggregate cannot hold. */
#define NULL_PIVOT 4e-15

/* A node's skew is the sum of |a_ij - conj(a_ji)| over its couplings, as a share of the sum of |a_ij| + |a_ji|. It is 0 for diffusion, and
   tends to 1 as convection takes over. */
enum { SKEW_UNITS = 1 << 20, SAMPLED_NODES = 1 << 13 };

/* The sizes of the power method's vector, before and after its last steps. */
typedef struct {
  int before, after;
} Growth;

/* What a level's kernels tell the host. It starts as zeros. Sizes are the high words of doubles. */
typedef struct {
  int zero_row;    /* INT32_MAX minus the first scalar row that has entries and a zero diagonal */
  int wrong_signs; /* rows whose diagonal's sign is not their mass's; on the first level, an estimate of those opposed to a neighbour */
  int softest;     /* the largest ratio of a mass to its pivot, or a NaN if a pivot is not finite */
  unsigned long long skew, sampled; /* of a sample of nodes: the sum of their skews, in units of 1 / SKEW_UNITS, and their number */
  Growth jacobi, factor;            /* of the power method on A D^-1, and on A times the inverse of an incomplete factor */
} LevelReport;

/* The diagonal blocks are row-major. A null pivot is replaced by its mass, in both arrays. */
typedef struct {
  Panels matrix;
  bool is_first;
  double *mass; /* an output on the first level */
  Scalar *diagonal, *inverse;
  LevelReport *report;
} BlockDiagonalTask;
DECLARE_ROW_KERNEL(invert_diagonal, BlockDiagonalTask);
DECLARE_ROW_KERNEL(sample_couplings, BlockDiagonalTask);
DECLARE_ROW_KERNEL(store_diagonal, BlockDiagonalTask);

/* Each block of `to` is left[row] * from * right[column], where NULL stands for identity matrices. */
typedef struct {
  Panels from;
  const Scalar *left, *right;
  Matrix to; /* only its values and storage count */
} ScaleBlocksTask;
DECLARE_ROW_KERNEL(scale_blocks, ScaleBlocksTask);

/* The power method's vector is weighted by the roots of the diagonal, in which A D^-1 is symmetric if A is. */
typedef struct {
  const Scalar *diagonal;
  int bs, rows;
  Scalar *vector;
  int *magnitude;
} PowerTask;
DECLARE_ROW_KERNEL(start_power, PowerTask);
DECLARE_ROW_KERNEL(measure_power, PowerTask);

/* Copies a vector into one column of a row-major array of `count` modes. A NULL vector stands for ones. */
typedef struct {
  const Scalar *vector;
  Scalar *modes;
  int count, mode;
} PlaceModeTask;
DECLARE_ROW_KERNEL(place_mode, PlaceModeTask);

/* Cholesky's factor of the Gram matrix of an aggregate's modes holds the next level's modes, and its inverse makes them orthonormal. */
typedef struct {
  Pattern restriction;
  const int *aggregate;
  int bs, count;
  const Scalar *modes;
  Scalar *coarse_modes, *inverses;
} ModesTask;
DECLARE_ROW_KERNEL(sum_gram, ModesTask);
DECLARE_ROW_KERNEL(factor_gram, ModesTask);

/* Block (i, J) of `sums` is the sum of (D - omega A)_ij modes_j over the nodes j of the aggregate J. A neighbour whose aggregate is not
   in the row's pattern counts as part of the node's own aggregate, which keeps the modes in the prolongator's range. */
enum { NO_SLOT = UINT16_MAX };

typedef struct {
  Panels matrix, sums;
  const int *aggregate;
  const Scalar *modes;
  uint16_t *slots; /* for each entry of the matrix, the block in the row of `sums` that it is added to */
  double omega;
} SmoothingTask;
DECLARE_ROW_KERNEL(find_slots, SmoothingTask);
DECLARE_ROW_KERNEL(smooth_modes, SmoothingTask);

/* Fills the restriction with the prolongator's conjugate transpose, and sums the next level's masses. */
typedef struct {
  Panels prolongator, restriction;
  const double *mass;
  double *coarse_mass;
} RestrictionTask;
DECLARE_ROW_KERNEL(transpose_prolongator, RestrictionTask);

/* Each entry of `from` becomes down x across entries of `to`. A panel's values are the same for both patterns. */
typedef struct {
  Pattern from, to;
  int down, across;
} SplitTask;
DECLARE_ROW_KERNEL(split_blocks, SplitTask);

/* The last level is inverted by Gauss-Jordan steps, each from one row-major array into the other. */
typedef struct {
  Panels matrix;
  Pattern full;
  const double *mass;
  const Scalar *from;
  Scalar *to;
  int *pivot_steps; /* for each row, the step in which it was the pivot, or INT32_MAX */
  int step;
  LevelReport *report;
} InverseTask;
DECLARE_ROW_KERNEL(spread_dense, InverseTask);
DECLARE_ROW_KERNEL(eliminate_dense, InverseTask);
