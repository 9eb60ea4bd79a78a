/* Strong couplings, and the aggregates that they make. */
#pragma once
#include "aggregate_tasks.h"
#include "gpu/sparse/pattern.h"

/* Adds the arrays to a Strength that has the other members. */
Strength strength_measure(Arena *scratch, Strength strength);

/* As StrongGraphTask describes them. */
typedef struct {
  Pattern strong;    /* symmetric */
  Pattern smoothing; /* with the one-sided couplings */
} Graphs;

Graphs strength_graphs(Arena *scratch, const Strength *strength);

/* Fills in each node's aggregate, and returns the number of aggregates. The level's place and skew choose the order of the roots. */
int aggregates_find(Device *device, const Strength *strength, const Pattern *graph, bool is_first, double skew, int *aggregate);

/* The number of nodes that these couplings would clearly place otherwise. */
int aggregates_misfits(Device *device, const Strength *strength, const int *aggregate);
