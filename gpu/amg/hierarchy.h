/* Algebraic multigrid by smoothed aggregation.

     hierarchy_build()     once for each pattern: aggregates, patterns and values     setup.c
     hierarchy_refresh()   for new values: keeps the aggregates and the patterns      setup.c
     hierarchy_apply()     one cycle                                                  cycle.c

   A node is a block row. Strongly coupled nodes form an aggregate, which is a node of the next level, with an unknown for each mode of
   the near-null space. With D for the block diagonal of a level's matrix A, and T for the modes cut into aggregates:

     P = (I - omega D^-1 A) T        R = P^H        next level's matrix = R (A P)

   The set-up computes in doubles, and keeps only the patterns of those matrices. The cycle works on y = D x, so that Jacobi's method
   needs no pass of its own, and keeps A D^-1, R and D P D_next^-1, as a rule in four bytes for each real number. Its vectors and sums are
   doubles, so it is a linear operator to the last bits. The hierarchy owns all its data, and outlives any change to the matrix. */
#pragma once
#include "gpu/ilu/factor.h"
#include "gpu/sparse/spgemm.h"

enum { MOST_LEVELS = 32, MOST_SMOOTHING_STEPS = 16, MOST_COARSEST_ROWS = 4096 };

typedef enum { SMOOTHER_JACOBI, SMOOTHER_ILU, SMOOTHER_ICC } Smoother;

typedef struct {
  double threshold;  /* a coupling is strong from this share of its two nodes' strongest couplings on */
  int coarsest_rows; /* a level with no more scalar rows than this is the last, and is inverted */
  int steps;         /* of Chebyshev's method, before and after the coarser levels */
  int visits;        /* of the next level: 1 in a V-cycle, 2 in a W-cycle */
  Smoother smoother; /* what Chebyshev's method is preconditioned by */
  bool doubles;      /* the cycle's matrices are stored as doubles, even if fewer bytes would do */
} AmgOptions;

/* The near-null space: a row of `count` scalars for each scalar row of a level. Without values, the modes are the constants of each
   unknown of a node. */
typedef struct {
  int count;
  const Scalar *values;
} Modes;

/* What a cycle multiplies by, on one level. */
typedef struct {
  Product matrix, restriction, prolongator;
  Product inverse; /* D^-1 on the first level, and on the last its dense inverse; otherwise unused */
} Operators;

typedef struct {
  Pattern pattern; /* of the level's matrix, by nodes; even on the first level it is the hierarchy's own */
  int bs;          /* the unknowns of a node */
  int dense_row;   /* a node with more neighbours than this joins no aggregate */
  Modes modes;

  int *aggregate;        /* of each node, or NO_AGGREGATE for one that the smoother solves alone */
  int misfits;           /* what count_misfits() found when the aggregates were made */
  Scalar *mode_inverses; /* for each aggregate, the matrix that makes its modes orthonormal; NULL if the modes have no values */
  bool smoothed;         /* false if a smoothed prolongator would make the next level too dense */
  Pattern prolongator, restriction;
  Spgemm ap, rap; /* the plans of A P and of R (A P); the first is dropped if memory is short */

  Operators forward, transposed;
  Factor factor;           /* unless the smoother is Jacobi's */
  double radius;           /* an estimate of the spectral radius of the smoother's preconditioned matrix */
  double skew;             /* the mean over the nodes; see level_tasks.h */
  Scalar *b, *y, *work[2]; /* the first level has no b and y of its own, and only a factor needs the second work vector */
} Level;

typedef enum {
  AMG_READY,
  AMG_MISFIT, /* only from hierarchy_refresh(): the hierarchy must be built again */
  AMG_ZERO_DIAGONAL,
  AMG_NOT_FINITE,
  AMG_INDEFINITE,
  AMG_STALLED,
  AMG_FACTOR_FAILED,
} AmgVerdict;

typedef struct {
  AmgVerdict verdict;
  int level;
  int row; /* scalar, for AMG_ZERO_DIAGONAL */
} AmgOutcome;

typedef struct {
  Arena arena;
  AmgOptions options;
  int count;
  Level levels[MOST_LEVELS];
  bool inverted;    /* the last level has a dense inverse; otherwise the smoother alone solves it */
  Storage storage;  /* of the cycle's matrices */
  double condition; /* an estimate of the condition number of D^-1 A on the first level */
  size_t matrix_bytes;
  bool transposed_built, transposed_current;
  Scalar *scaled_b; /* for a transposed cycle */
} Hierarchy;

static inline int level_rows(const Level *level)
{
  return level->pattern.rows * level->bs;
}

/* `bs` is the size of a node, which may differ from the matrix's block size. The modes' values are copied. After a failure of either
   kind, of the method or of the device, the hierarchy is empty. */
AmgOutcome hierarchy_build(Hierarchy *h, Device *device, const Matrix *matrix, int bs, Modes modes, const AmgOptions *options);

/* For a matrix with the pattern of the last build. */
AmgOutcome hierarchy_refresh(Hierarchy *h, const Matrix *matrix);
void hierarchy_free(Hierarchy *h);
size_t hierarchy_bytes(const Hierarchy *h);

/* Makes what a cycle in this direction needs. From then on until the next set-up, hierarchy_apply() only launches kernels. */
void hierarchy_prepare(Hierarchy *h, bool transposed);

/* x = M^-1 b, or M^-T b, on different arrays. Returns the number of stored values that the cycle has multiplied by. */
double hierarchy_apply(Hierarchy *h, bool transposed, const Scalar *b, Scalar *x);
