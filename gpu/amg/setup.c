/* Sets up a hierarchy, level after level. A build and a refresh take the same steps, but only a build makes patterns. */
#include "level.h"

/* A row is dense if it has this many times the mean of entries, and DENSE_EXTRA more. Slots (level_tasks.h) limit any other row. */
enum { DENSE_TIMES = 16, DENSE_EXTRA = 200, LONGEST_ROW = NO_SLOT - 1 };

/* A level is hopelessly indefinite if a quarter of its rows have the wrong sign, and more rows than a Krylov method can mend. */
enum { WRONG_SIGN_SHARE = 4, MOST_MENDED_ROWS = 32 };

/* New values keep the aggregates while they add no more than one misfit for this many nodes. A coarser level's couplings are sums
   of either sign, so a few of them change much with any new values. */
enum { NODES_PER_MISFIT = 1000, COARSE_NODES_PER_MISFIT = 20 };

/* A high word has a relative error of 5e-7, which the cycle amplifies by the root of the condition number. Up to here that stays near 1%.
 */
static const double most_narrow_condition = 1e9;

/* The hierarchy's bytes, as a multiple of the matrix's, above which the patterns of A P are made again at each refresh. */
static const double most_memory = 3;

/* If blocks would hold more than this many times the matrix's values, the unknowns of a node are hardly coupled, and each is a node. */
static const double most_padding = 2.5;

void hierarchy_free(Hierarchy *h)
{
  for (int l = 0; l < MOST_LEVELS; l++) factor_free(&h->levels[l].factor);
  arena_release(&h->arena);
  *h = (Hierarchy){0};
}

size_t hierarchy_bytes(const Hierarchy *h)
{
  size_t bytes = h->arena.bytes;
  for (int l = 0; l < h->count; l++) bytes += h->levels[l].factor.arena.bytes;
  return bytes;
}

/* Reads the level's report, and gives the spectral radius of D^-1 A. */
static AmgOutcome judge_level(Hierarchy *h, Level *level, const Values *values, bool factored, double *radius)
{
  const int l = (int)(level - h->levels);
  LevelReport report;
  device_download(h->arena.device, &report, values->report, sizeof report);
  const double softest = from_high_word(report.softest);
  *radius = growth_radius(report.jacobi);
  level->radius = h->options.smoother == SMOOTHER_JACOBI ? *radius : growth_radius(report.factor);
  level->skew = (double)report.skew / SKEW_UNITS / fmax((double)report.sampled, 1);
  h->condition = fmax(h->condition, softest);
  if (report.zero_row) return (AmgOutcome){AMG_ZERO_DIAGONAL, l, INT32_MAX - report.zero_row};
  if (isnan(*radius + level->radius + softest)) return (AmgOutcome){AMG_NOT_FINITE, l};
  if (report.wrong_signs > larger(level_rows(level) / WRONG_SIGN_SHARE, MOST_MENDED_ROWS)) return (AmgOutcome){AMG_INDEFINITE, l};
  return (AmgOutcome){factored ? AMG_READY : AMG_FACTOR_FAILED, l};
}

static Strength measure_strength(Arena *scratch, const Hierarchy *h, const Level *level, const Values *values)
{
  const Scalar *mode = level->bs == 1 && level->modes.count == 1 ? level->modes.values : NULL;
  return strength_measure(scratch, (Strength){values->matrix, values->diagonal, mode, level->dense_row, h->options.threshold});
}

/* Makes the aggregates and, if there are any, the patterns of the next level. */
static void coarsen(Hierarchy *h, Level *level, const Values *values)
{
  Device *device = h->arena.device;
  Arena scratch = {.device = device};
  const Pattern *p = &level->pattern;
  level->dense_row = (int)fmin((double)DENSE_TIMES * p->entries / p->rows + DENSE_EXTRA, LONGEST_ROW);
  level->aggregate = ARENA_NEW(&h->arena, int, p->rows);
  const Strength strength = measure_strength(&scratch, h, level, values);
  const Graphs graphs = strength_graphs(&scratch, &strength);
  const int aggregates = aggregates_find(device, &strength, &graphs.strong, level == h->levels, level->skew, level->aggregate);
  level->misfits = aggregates_misfits(device, &strength, level->aggregate);
  arena_free(&scratch, strength.sizes);
  if (aggregates) level_plan_transfers(h, level, &graphs.smoothing, aggregates);
  if (aggregates && !device->status) h->count++;
  arena_release(&scratch);
}

static bool aggregates_still_fit(const Hierarchy *h, const Level *level, const Values *values)
{
  Arena scratch = {.device = h->arena.device};
  const Strength strength = measure_strength(&scratch, h, level, values);
  const int misfits = aggregates_misfits(scratch.device, &strength, level->aggregate);
  arena_release(&scratch);
  return misfits <= level->misfits + level->pattern.rows / (level == h->levels ? NODES_PER_MISFIT : COARSE_NODES_PER_MISFIT);
}

static bool is_inverted(const Hierarchy *h, const Level *level)
{
  return level_rows(level) <= h->options.coarsest_rows;
}

/* Sets up one level, whose diagonal has been inverted, except for its transfers. */
static AmgOutcome set_up_level(Hierarchy *h, Level *level, const Values *values, bool build, double *radius)
{
  if (is_inverted(h, level)) {
    h->inverted = true;
    if (build) level_plan_inverse(h, level);
    level_compute_inverse(level, values);
    return judge_level(h, level, values, true, radius);
  }
  if (level == h->levels + MOST_LEVELS - 1) return (AmgOutcome){AMG_STALLED, MOST_LEVELS - 1};
  if (!build && !aggregates_still_fit(h, level, values)) return (AmgOutcome){AMG_MISFIT};
  if (build) level_plan_smoother(h, level, values);
  const AmgOutcome outcome = judge_level(h, level, values, level_compute_smoother(h, level, values), radius);
  if (build && outcome.verdict == AMG_READY && !h->arena.device->status) coarsen(h, level, values);
  return outcome;
}

/* `values` has the first level's matrix, and is released. */
static AmgOutcome set_up_levels(Hierarchy *h, Values values, bool build)
{
  Device *device = h->arena.device;
  const bool scaled = h->options.smoother == SMOOTHER_JACOBI;
  AmgOutcome outcome = {AMG_READY};
  h->condition = 1;
  h->transposed_current = false;
  level_invert_diagonal(&values, true);
  for (Level *level = h->levels; !device->status; level++) {
    double radius = 1;
    outcome = set_up_level(h, level, &values, build, &radius);
    if (outcome.verdict != AMG_READY || level == h->levels + h->count - 1) break;
    Values next = {.arena.device = device};
    const Panels prolongator = level_compute_transfers(level, &values, radius, &next);
    level_invert_diagonal(&next, false);
    panels_scale(device, &level->forward.prolongator.matrix, &prolongator, scaled ? values.diagonal : NULL,
                 scaled && !is_inverted(h, level + 1) ? next.inverse : NULL);
    arena_release(&values.arena);
    values = next;
  }
  arena_release(&values.arena);
  return outcome;
}

/* The matrix in blocks of the size of a node. */
static Values first_values(const Hierarchy *h, const Matrix *matrix)
{
  const Level *first = h->levels;
  Values values = {.arena.device = h->arena.device};
  Matrix nodes = {first->pattern, first->bs, matrix->values};
  if (matrix->bs != first->bs) {
    nodes = matrix_new(&values.arena, first->pattern, first->bs, STORE_DOUBLE);
    matrix_gather(h->arena.device, &nodes, matrix, (Lookup){0});
  }
  values.matrix = panels_of(&nodes);
  return values;
}

static void *copy_of(Arena *arena, const void *from, size_t bytes)
{
  void *to = from ? ARENA_NEW(arena, char, bytes) : NULL;
  if (to) device_copy(arena->device, to, from, bytes);
  return to;
}

static Pattern own_pattern(Arena *arena, const Matrix *matrix, int bs)
{
  const Pattern *p = &matrix->pattern;
  if (bs != matrix->bs) return matrix_pattern(arena, matrix, bs);
  return (Pattern){p->rows, p->cols, p->entries, copy_of(arena, p->rowptr, sizeof(int) * ((size_t)p->rows + 1)),
                   copy_of(arena, p->colidx, sizeof(int) * p->entries)};
}

static bool needs_doubles(const Hierarchy *h)
{
  return h->storage != STORE_DOUBLE && h->condition > most_narrow_condition && h->count > 1;
}

static AmgOutcome build(Hierarchy *h, Device *device, const Matrix *matrix, int bs, Modes modes, const AmgOptions *options, Storage storage)
{
  Level *first = h->levels;
  hierarchy_free(h);
  h->arena.device = device;
  h->options = *options;
  h->storage = storage;
  h->count = 1;
  h->matrix_bytes = matrix_scalars(matrix) * sizeof(Scalar) + sizeof(int) * ((size_t)matrix->pattern.entries + matrix->pattern.rows + 1);
  pattern_require_sorted(device, &matrix->pattern);
  first->pattern = own_pattern(&h->arena, matrix, bs);
  first->bs = bs;
  if (!modes.values && (double)first->pattern.entries * bs * bs > most_padding * (double)matrix_scalars(matrix)) {
    pattern_free(&h->arena, &first->pattern);
    first->bs = matrix->bs;
    first->pattern = own_pattern(&h->arena, matrix, first->bs);
  }
  first->modes =
      (Modes){modes.values ? modes.count : first->bs, copy_of(&h->arena, modes.values, sizeof(Scalar) * level_rows(first) * modes.count)};
  return set_up_levels(h, first_values(h, matrix), true);
}

AmgOutcome hierarchy_build(Hierarchy *h, Device *device, const Matrix *matrix, int bs, Modes modes, const AmgOptions *options)
{
  AmgOutcome outcome = build(h, device, matrix, bs, modes, options, options->doubles ? STORE_DOUBLE : STORE_HIGH_WORD);
  if (outcome.verdict == AMG_READY && needs_doubles(h)) outcome = build(h, device, matrix, bs, modes, options, STORE_DOUBLE);
  for (int l = 0; l < h->count && (double)hierarchy_bytes(h) > most_memory * (double)h->matrix_bytes; l++)
    pattern_free(&h->arena, &h->levels[l].ap.pattern);
  if (outcome.verdict != AMG_READY || device->status) hierarchy_free(h);
  return outcome;
}

AmgOutcome hierarchy_refresh(Hierarchy *h, const Matrix *matrix)
{
  AmgOutcome outcome = set_up_levels(h, first_values(h, matrix), false);
  if (outcome.verdict == AMG_READY && needs_doubles(h)) outcome.verdict = AMG_MISFIT;
  if (outcome.verdict != AMG_READY || h->arena.device->status) hierarchy_free(h);
  return outcome;
}
