/* The kernels that find strong couplings and aggregates, and their arguments. Every pointer is to device memory. */
#pragma once
#include "gpu/sparse/layout.h"

enum { NO_AGGREGATE = -1 };

/* The strongest coupling of a node whose neighbours are all left to the smoother. */
enum { NO_COUPLING = 1 };

/* Sizes are the high words of positive doubles, which compare as the doubles do. */
typedef struct {
  Panels matrix;
  const Scalar *diagonal; /* a row-major block for each node */
  const Scalar *mode;     /* of a scalar matrix with one given mode, which then sets the unknowns' units; or NULL */
  int dense_row;          /* a node with more entries in its row or column is coupled to nothing */
  double threshold;
  int *sizes;     /* of each entry; 0 on the diagonal */
  float *shares;  /* for each node, its couplings as a share of its diagonal; 0 for a dense row */
  int *strongest; /* for each node, the largest size among its couplings; 0 if the node is left to the smoother */
  int *sampled;   /* for each node, the entries of its column in one row out of ROWS_PER_SAMPLE */
} Strength;
enum { ROWS_PER_SAMPLE = 16 };
DECLARE_ROW_KERNEL(sample_columns, Strength);
DECLARE_ROW_KERNEL(measure_couplings, Strength);
DECLARE_ROW_KERNEL(find_strongest, Strength);

/* A coupling is strong if it reaches `threshold` times the geometric mean of its two nodes' strongest couplings. Aggregates grow along
   strong couplings only, so that a soft node never ties two stiff regions together. But a soft node depends on its stiff neighbour, so
   the prolongator is also smoothed along one-sided couplings, which reach `threshold` times only the node's own strongest.

   A graph has a node's strong couplings and, unless the node is left to the smoother, the node itself. */
typedef struct {
  Strength strength;
  Pattern graph;  /* without colidx while counting into rowptr */
  int *one_sided; /* set if such a coupling is left out; NULL to list those too */
} StrongGraphTask;
DECLARE_ROW_KERNEL(list_strong, StrongGraphTask);

typedef struct {
  Strength strength;
  const int *aggregate;
  int *misfits;
} MisfitTask;
DECLARE_ROW_KERNEL(count_misfits, MisfitTask);

/* The roots of the aggregates are the nodes that a greedy loop would take: each node, in order, unless an earlier root lies within two
   strong couplings. The device finds them in rounds. An undecided node watches one earlier undecided node within that distance, and is
   examined again when that one is covered by a root. A node that finds nothing left to watch is a root.

   The state of an undecided node is the head of the list of its watchers. */
enum { NO_WATCHER = -1, COVERED = -2, ROOT = -3 };

typedef struct {
  int woken[2], roots[2];                      /* the lengths of the two lists, in even and in odd rounds */
  unsigned long long distances, distance_bits; /* of the undecided nodes to their first neighbours: how many, and the sum of their log2 */
} RoundCounts;

typedef struct {
  Pattern graph;
  uint32_t multiplier, inverse; /* a node's place in the order is its number times the first, modulo 2^31 */
  int *state, *next_watcher;
  int *woken, *roots;
  RoundCounts *counts;
  int round;
  int teams; /* that share a list */
  int parts; /* in cover_neighbours, the teams that share a root */
} RootTask;
DECLARE_ROW_KERNEL(forget_watchers, RootTask);
DECLARE_ROW_KERNEL(measure_distances, RootTask);
DECLARE_ROW_KERNEL(watch_neighbour, RootTask);
DECLARE_ROW_KERNEL(examine_woken, RootTask);
DECLARE_ROW_KERNEL(cover_neighbours, RootTask);

typedef struct {
  Strength strength;
  Pattern graph;
  int *state;
  int *number; /* 1 for a root, and after the scan the number of its aggregate */
  int *first;  /* the aggregate of a root and of its neighbours */
  int *aggregate;
} JoinTask;
DECLARE_ROW_KERNEL(flag_roots, JoinTask);
DECLARE_ROW_KERNEL(join_root, JoinTask);
DECLARE_ROW_KERNEL(join_neighbour, JoinTask);
DECLARE_ROW_KERNEL(follow_strongest, JoinTask);
