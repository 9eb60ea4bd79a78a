/* Strong couplings, and the aggregates that they make. */
#pragma once
#include "aggregate_tasks.h"
#include "gpu/sparse/pattern.h"

/* `diagonal` has a block for each node. A node with more than `dense_row` entries is coupled to nothing. */
Strength strength_measure(Arena *scratch, const Panels *matrix, const Scalar *diagonal, int dense_row, double threshold);

/* A symmetric pattern, as StrongGraphTask describes it. */
Pattern strength_graph(Arena *scratch, const Strength *strength);

/* Fills in each node's aggregate, and returns the number of aggregates. */
int aggregates_find(Device *device, const Strength *strength, const Pattern *graph, int *aggregate);

/* The number of nodes that these couplings would clearly place otherwise. */
int aggregates_misfits(Device *device, const Strength *strength, const int *aggregate);
