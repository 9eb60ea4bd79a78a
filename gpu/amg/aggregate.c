/* Finds the strong couplings of a matrix, and groups its nodes into aggregates. */
#include "aggregate.h"

Strength strength_measure(Arena *scratch, Strength strength)
{
  const Panels *matrix = &strength.matrix;
  const Pattern *p = &matrix->pattern;
  strength.sizes = ARENA_NEW(scratch, int, p->entries);
  strength.shares = ARENA_NEW(scratch, float, p->rows);
  strength.strongest = ARENA_NEW(scratch, int, p->rows);
  strength.sampled = arena_zero_ints(scratch, p->rows);
  DEVICE_LAUNCH(scratch->device, sample_columns, p->rows / ROWS_PER_SAMPLE, pattern_lanes(p, 1), &strength);
  DEVICE_LAUNCH(scratch->device, measure_couplings, p->rows, pattern_light_lanes(p, matrix->width), &strength);
  DEVICE_LAUNCH(scratch->device, find_strongest, p->rows, pattern_light_lanes(p, 1), &strength);
  return strength;
}

static Pattern list_strong(Arena *scratch, const Strength *strength, int *one_sided)
{
  const int nodes = strength->matrix.pattern.rows;
  StrongGraphTask task = {*strength, {.rows = nodes, .cols = nodes, .rowptr = arena_zero_ints(scratch, (size_t)nodes + 1)}, one_sided};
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

/* The order of the nodes decides how densely the roots are packed, and it takes a round for each root along its longest path. Where the
   strong couplings form lines, only an order that follows them gives aggregates of three, and any other doubles the cycles. So the
   first level, and any level of lines, begins in natural order, which also aligns the aggregates of neighbouring lines. Lines that are
   too long for that are then cut into pieces of about 2^PIECE_BITS nodes. Whatever is left is ordered by the nodes' numbers times the
   golden ratio, which has no long paths, and unlike a random order still packs a grid densely. */
enum { NATURAL_ROUNDS = 16, PIECE_BITS = 6, PIECE_ROUNDS = 64, NUMBER_BITS = 31, GOLDEN_MULTIPLIER = 0x4F1BBCDD };

/* Convection and systems of equations suffer more from large aggregates, and the rounds are a small part of a system's set-up. So a level
   with blocks, or with at least this skew, stays in natural order for longer. */
static const double least_patient_skew = 0.05;
enum { PATIENT_ROUNDS = 256 };

/* A node of a line has three entries in the graph. */
static const double most_line_entries = 3.5;

/* The host looks at the progress only after this many rounds. */
enum { ROUNDS_AT_ONCE = 8 };

/* A round's kernels do not know the lengths of their lists when they are launched, so their teams loop over the lists. */
enum { COVER_LANES = 8 };

/* Of an odd number, modulo 2^32. Each step of Newton's method doubles the bits that are right. */
static uint32_t inverse_of(uint32_t number)
{
  uint32_t inverse = number;
  while (inverse * number != 1) inverse *= 2 - inverse * number;
  return inverse;
}

/* Goes on with the undecided nodes in another order. Returns whether every node is decided. */
static bool run_rounds(Device *device, RootTask task, uint32_t multiplier, int most_rounds)
{
  const Pattern *graph = &task.graph;
  const int lanes = smaller(power_of_two_above(graph->entries / graph->rows), WARP);
  const int threads = power_of_two_above(smaller(larger(graph->rows, lanes * COVER_LANES), FULL_THREADS));
  device_fill(device, task.counts, 0, sizeof *task.counts);
  task.multiplier = multiplier;
  task.inverse = inverse_of(multiplier);
  DEVICE_LAUNCH(device, watch_neighbour, graph->rows, 1, &task);
  task.parts = lanes;
  while (task.round < most_rounds) {
    task.teams = threads / lanes;
    DEVICE_LAUNCH(device, examine_woken, task.teams, lanes, &task);
    task.teams = threads / COVER_LANES;
    DEVICE_LAUNCH(device, cover_neighbours, task.teams, COVER_LANES, &task);
    if (++task.round % ROUNDS_AT_ONCE == 0 && !device_read_int(device, &task.counts->woken[0])) return true;
  }
  DEVICE_LAUNCH(device, forget_watchers, graph->rows, 1, &task);
  return false;
}

/* The order by the low bits of the nodes' numbers: PIECE_BITS more than the usual distance between two neighbours has. */
static uint32_t multiplier_for_pieces(Device *device, const RootTask *task)
{
  RoundCounts counts;
  DEVICE_LAUNCH(device, measure_distances, smaller(task->graph.rows, TALLY_ROWS), 1, task);
  device_download(device, &counts, task->counts, sizeof counts);
  const int bits = (int)lround((double)counts.distance_bits / fmax((double)counts.distances, 1)) + PIECE_BITS;
  return bits < NUMBER_BITS ? (1U << (NUMBER_BITS - bits)) + 1 : 1;
}

/* Returns each node's state. */
static int *find_roots(Arena *scratch, const Pattern *graph, bool is_first, bool patient)
{
  Device *device = scratch->device;
  const int nodes = graph->rows;
  RootTask task = {*graph, .state = ARENA_NEW(scratch, int, nodes), .next_watcher = ARENA_NEW(scratch, int, nodes)};
  task.woken = ARENA_NEW(scratch, int, nodes);
  task.roots = ARENA_NEW(scratch, int, nodes);
  task.counts = ARENA_NEW(scratch, RoundCounts, 1);
  device_fill(device, task.state, NO_WATCHER, sizeof(int) * nodes);
  if (device->status) return NULL;
  const bool lines = graph->entries <= most_line_entries * nodes;
  bool done = (is_first || lines || patient) && run_rounds(device, task, 1, patient ? PATIENT_ROUNDS : NATURAL_ROUNDS);
  if (!done && lines) done = run_rounds(device, task, multiplier_for_pieces(device, &task), PIECE_ROUNDS);
  if (!done) run_rounds(device, task, GOLDEN_MULTIPLIER, INT32_MAX);
  return task.state;
}

int aggregates_find(Device *device, const Strength *strength, const Pattern *graph, bool is_first, double skew, int *aggregate)
{
  Arena scratch = {.device = device};
  const int nodes = graph->rows;
  const bool patient = skew >= least_patient_skew || strength->matrix.height > 1;
  JoinTask task = {*strength, *graph, find_roots(&scratch, graph, is_first, patient), .aggregate = aggregate};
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
