/* Makes a level's prolongator and restriction, and from them the next level's matrix. */
#include "level.h"
#include "step.h"

/* On a mesh, A P has at most about this many times the entries of A. On a graph in which everything is a few steps from everything else,
   smoothing makes it far denser, and is left out. */
static const double most_growth = 4;

static Spgemm plan_ap(Arena *arena, const Level *level)
{
  const SpgemmLimits limits = {level->dense_row, level->smoothed ? most_growth * level->pattern.entries : 0};
  return spgemm_symbolic(arena, &level->pattern, &level->prolongator, limits);
}

/* Returns false, and keeps nothing, if a smoothed prolongator makes too many entries. `graph` has the couplings that are smoothed over. */
static bool plan_products(Arena *arena, Level *level, const Pattern *graph, const Pattern *tentative)
{
  const struct Allocation *before = arena->newest;
  level->prolongator = spgemm_symbolic(arena, graph, tentative, (SpgemmLimits){0}).pattern;
  level->ap = plan_ap(arena, level);
  if (level->ap.pattern.rowptr) {
    level->restriction = pattern_rebuild(arena, &level->prolongator, (Rebuild){.emit = EMIT_TRANSPOSED});
    const SpgemmLimits limits = {.entries = level->smoothed ? most_growth / 2 * level->pattern.entries : 0};
    level->rap = spgemm_symbolic(arena, &level->restriction, &level->ap.pattern, limits);
    if (level->rap.pattern.rowptr) return true;
  }
  arena_release_since(arena, before);
  return false;
}

static void orthonormalize_modes(Arena *arena, Level *level, Level *next)
{
  const int count = level->modes.count, aggregates = next->pattern.rows;
  const size_t elements = (size_t)aggregates * count * count;
  ModesTask task = {level->restriction, level->aggregate, level->bs, count, level->modes.values, ARENA_NEW(arena, Scalar, elements)};
  task.inverses = level->mode_inverses = ARENA_NEW(arena, Scalar, elements);
  DEVICE_LAUNCH(arena->device, sum_gram, (int)elements, 1, &task);
  DEVICE_LAUNCH(arena->device, factor_gram, aggregates, 1, &task);
  next->modes.values = task.coarse_modes;
}

void level_plan_transfers(Hierarchy *h, Level *level, const Pattern *graph, int aggregates)
{
  Arena *arena = &h->arena, scratch = {.device = arena->device};
  Level *next = level + 1;
  const int nodes = graph->rows, count = level->modes.count;
  /* The graph leads only to nodes that have an aggregate. */
  const Pattern tentative = {nodes, aggregates, nodes, indices_compose(&scratch, NULL, NULL, nodes + 1), level->aggregate};
  level->smoothed = true;
  if (!plan_products(arena, level, graph, &tentative)) {
    const Pattern own = pattern_rebuild(&scratch, graph, (Rebuild){.keep = KEEP_DIAGONAL});
    level->smoothed = false;
    plan_products(arena, level, &own, &tentative);
  }
  arena_release(&scratch);

  *next = (Level){.pattern = level->rap.pattern, .bs = count, .modes.count = count};
  level->forward.prolongator = step_new(arena, &level->prolongator, level->bs, count, h->storage);
  level->forward.restriction = step_new(arena, &level->restriction, count, level->bs, h->storage);
  next->b = ARENA_NEW(arena, Scalar, level_rows(next));
  next->y = ARENA_NEW(arena, Scalar, level_rows(next));
  if (level->modes.values) orthonormalize_modes(arena, level, next);
}

static Panels panels_new(Arena *arena, const Pattern *pattern, int height, int width)
{
  return (Panels){*pattern, height, width, ARENA_NEW(arena, Scalar, (size_t)pattern->entries * height * width)};
}

static Panels compute_prolongator(const Level *level, Values *values, double omega)
{
  Device *device = values->arena.device;
  Arena scratch = {.device = device};
  const Pattern *p = &level->prolongator, *a = &values->matrix.pattern;
  const int bs = level->bs, count = level->modes.count;
  const Panels prolongator = panels_new(&values->arena, p, bs, count);
  SmoothingTask task = {values->matrix, panels_new(&scratch, p, bs, count), level->aggregate, level->modes.values, .omega = omega};
  task.slots = ARENA_NEW(&scratch, uint16_t, a->entries);
  DEVICE_LAUNCH(device, find_slots, p->rows, pattern_light_lanes(a, 1), &task);
  DEVICE_LAUNCH(device, smooth_modes, p->rows, pattern_lanes(p, bs * count), &task);
  panels_scale(device, &(Matrix){.values = prolongator.values}, &task.sums, values->inverse, level->mode_inverses);
  arena_release(&scratch);
  return prolongator;
}

/* The values of A^H, on the union of the two patterns. */
static Values adjoint_of(const Values *values)
{
  Values adjoint = {.arena.device = values->arena.device, .mass = values->mass};
  const Panels *a = &values->matrix;
  const Matrix matrix = matrix_new(&adjoint.arena, pattern_symmetrize(&adjoint.arena, &a->pattern), a->height, STORE_DOUBLE);
  matrix_gather(adjoint.arena.device, &matrix, &(Matrix){a->pattern, a->height, a->values},
                (Lookup){.transposed = true, .conjugated = true});
  adjoint.matrix = panels_of(&matrix);
  level_invert_diagonal(&adjoint, false);
  return adjoint;
}

/* From this skew on, R is smoothed by A^H. That keeps upwind couplings upwind, where R = P^H would make them central and unstable. */
static const double least_skew = 1e-3;

static Panels compute_restriction(Arena *arena, const Level *level, const Values *values, Panels prolongator, double omega, Values *next)
{
  const int bs = level->bs, count = level->modes.count, coarse_rows = level->restriction.rows * count;
  Values adjoint = {0};
  if (level->skew >= least_skew && level->smoothed) {
    adjoint = adjoint_of(values);
    prolongator = compute_prolongator(level, &adjoint, omega);
  }
  const Panels restriction = panels_new(arena, &level->restriction, count, bs);
  next->mass = ARENA_NEW(&next->arena, double, coarse_rows);
  DEVICE_LAUNCH(arena->device, transpose_prolongator, coarse_rows, pattern_lanes(&level->restriction, bs),
                &(RestrictionTask){prolongator, restriction, values->mass, next->mass});
  arena_release(&adjoint.arena);
  return restriction;
}

Panels level_compute_transfers(Level *level, Values *values, double radius, Values *next)
{
  Device *device = values->arena.device;
  Arena scratch = {.device = device};
  const int bs = level->bs, count = level->modes.count;
  /* 4/3 over the spectral radius minimizes the largest energy that the smoothed modes can have, and the radius is estimated about 8% low.
     Convection spreads the eigenvalues over a disc around 1, and 1 / omega must stay clear of its centre. */
  const double omega = level->smoothed ? 1.45 / fmax(radius, 1 + level->skew) : 0;
  const Panels prolongator = compute_prolongator(level, values, omega);
  const Panels restriction = compute_restriction(&scratch, level, values, prolongator, omega, next);
  panels_scale(device, &level->forward.restriction.matrix, &restriction, NULL, NULL);

  const Spgemm plan = level->ap.pattern.rowptr ? level->ap : plan_ap(&scratch, level);
  const Panels ap = panels_new(&scratch, &plan.pattern, bs, count);
  spgemm_numeric_panels(device, &plan, &values->matrix, &prolongator, ap.values);
  next->matrix = panels_new(&next->arena, &level->rap.pattern, count, count);
  spgemm_numeric_panels(device, &level->rap, &restriction, &ap, next->matrix.values);
  arena_release(&scratch);
  return prolongator;
}
