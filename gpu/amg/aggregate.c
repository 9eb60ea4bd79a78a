/* Finds the strong couplings of a matrix, and groups its nodes into aggregates. */
#include "aggregate.h"
#include "tune.h"

Strength strength_measure(Arena *scratch, Strength strength)
{
  const Panels *matrix = &strength.matrix;
  const Pattern *p = &matrix->pattern;
  strength.sizes = ARENA_NEW(scratch, int, p->entries);
  strength.shares = ARENA_NEW(scratch, float, p->rows);
  strength.strongest = ARENA_NEW(scratch, int, p->rows);
  DEVICE_LAUNCH(scratch->device, measure_couplings, p->rows, pattern_light_lanes(p, matrix->width), &strength);
  DEVICE_LAUNCH(scratch->device, find_strongest, p->rows, pattern_light_lanes(p, 1), &strength);
  return strength;
}

static Pattern list_strong(Arena *scratch, const Strength *strength, int *one_sided)
{
  const int nodes = strength->matrix.pattern.rows;
  StrongGraphTask task = {
      *strength, {.rows = nodes, .cols = nodes, .rowptr = arena_zero_ints(scratch, (size_t)nodes + 1)}, one_sided, TUNE("ONE", 0.25)};
  DEVICE_LAUNCH(scratch->device, list_strong, nodes, 1, &task);
  task.graph.entries = device_scan_total(scratch->device, task.graph.rowptr, nodes);
  task.graph.colidx = ARENA_NEW(scratch, int, task.graph.entries);
  DEVICE_LAUNCH(scratch->device, list_strong, nodes, 1, &task);
  return task.graph;
}

Graphs strength_graphs(Arena *scratch, const Strength *strength)
{
  int *one_sided = arena_zero_ints(scratch, 1);
  const Pattern listed = list_strong(scratch, strength, one_sided), strong = pattern_symmetrize(scratch, &listed);
  return (Graphs){strong, device_read_int(scratch->device, one_sided) ? list_strong(scratch, strength, NULL) : strong};
}

/* Natural order takes a round for each root along its longest path. Where the strong couplings form short lines it ends soon, and aligns
   the aggregates of neighbouring lines, which saves cycles. So the first level gets NATURAL_ROUNDS in that order. All other nodes are
   ordered by their numbers times the golden ratio. That order has no long paths, and unlike a random one it still packs the roots of a
   grid densely. The host looks at the progress only every ROUNDS_AT_ONCE rounds. */
enum { NATURAL_ROUNDS = 16, GOLDEN_MULTIPLIER = 0x4F1BBCDD, GOLDEN_INVERSE = 0x315EFB75, ROUNDS_AT_ONCE = 8 };

/* The threads of a round's kernels, which do not know the lengths of their lists when they are launched. */
enum { MOST_ROUND_THREADS = 1 << 17, COVER_LANES = 8 };

/* Returns whether every node is decided. */
static bool run_rounds(Device *device, RootTask task, int most_rounds)
{
  const Pattern *graph = &task.graph;
  const int lanes = smaller(power_of_two_above(graph->entries / graph->rows), WARP);
  const int threads = power_of_two_above(smaller(larger(graph->rows, lanes * COVER_LANES), MOST_ROUND_THREADS));
  device_fill(device, task.counts, 0, sizeof *task.counts);
  DEVICE_LAUNCH(device, watch_neighbour, graph->rows, 1, &task);
  task.parts = lanes;
  while (task.round < most_rounds) {
    task.teams = threads / lanes;
    DEVICE_LAUNCH(device, examine_woken, task.teams, lanes, &task);
    task.teams = threads / COVER_LANES;
    DEVICE_LAUNCH(device, cover_neighbours, task.teams, COVER_LANES, &task);
    if (++task.round % ROUNDS_AT_ONCE == 0 && !device_read_int(device, &task.counts->woken[0])) {
      if (TUNE("VERBOSE", 0)) __builtin_printf("rounds %d, graph %d %d\n", task.round, graph->rows, graph->entries);
      return true;
    }
  }
  return false;
}

/* Returns each node's state. */
static int *find_roots(Arena *scratch, const Pattern *graph, bool natural)
{
  Device *device = scratch->device;
  const int nodes = graph->rows;
  RootTask task = {*graph, 1, 1, ARENA_NEW(scratch, int, nodes), ARENA_NEW(scratch, int, nodes)};
  task.woken = ARENA_NEW(scratch, int, nodes);
  task.roots = ARENA_NEW(scratch, int, nodes);
  task.counts = ARENA_NEW(scratch, RoundCounts, 1);
  device_fill(device, task.state, NO_WATCHER, sizeof(int) * nodes);
  if (natural) {
    if (run_rounds(device, task, (int)TUNE("R0", NATURAL_ROUNDS))) return task.state;
    DEVICE_LAUNCH(device, forget_watchers, nodes, 1, &task);
  }
  task.multiplier = GOLDEN_MULTIPLIER;
  task.inverse = GOLDEN_INVERSE;
  run_rounds(device, task, INT32_MAX);
  return task.state;
}

int aggregates_find(Device *device, const Strength *strength, const Pattern *graph, bool natural, int *aggregate)
{
  Arena scratch = {.device = device};
  const int nodes = graph->rows;
  JoinTask task = {*strength, *graph, find_roots(&scratch, graph, natural), .aggregate = aggregate};
  task.number = arena_zero_ints(&scratch, (size_t)nodes + 1);
  task.first = ARENA_NEW(&scratch, int, nodes);
  DEVICE_LAUNCH(device, flag_roots, nodes, 1, &task);
  const int count = device_scan_total(device, task.number, nodes);
  DEVICE_LAUNCH(device, join_root, nodes, pattern_light_lanes(graph, 1), &task);
  DEVICE_LAUNCH(device, join_neighbour, nodes, 1, &task);
  DEVICE_LAUNCH(device, follow_strongest, nodes, 1, &task);
  arena_release(&scratch);
  return count;
}

int aggregates_misfits(Device *device, const Strength *strength, const int *aggregate)
{
  Arena scratch = {.device = device};
  const Pattern *p = &strength->matrix.pattern;
  const MisfitTask task = {*strength, aggregate, arena_zero_ints(&scratch, 1)};
  DEVICE_LAUNCH(device, count_misfits, p->rows, pattern_light_lanes(p, 1), &task);
  const int misfits = device_read_int(device, task.misfits);
  arena_release(&scratch);
  return misfits;
}
