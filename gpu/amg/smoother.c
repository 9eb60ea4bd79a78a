/* Sets up a level's smoother: the block diagonal or an incomplete factor, and the spectral radius that Chebyshev's method needs. */
#include "level.h"
#include "step.h"

void panels_scale(Device *device, const Matrix *to, const Panels *from, const Scalar *left, const Scalar *right)
{
  const int lanes = pattern_light_lanes(&from->pattern, from->width);
  DEVICE_LAUNCH(device, scale_blocks, from->pattern.rows, lanes, &(ScaleBlocksTask){*from, left, right, *to});
}

void level_invert_diagonal(Values *values, bool is_first)
{
  Arena *arena = &values->arena;
  const int nodes = values->matrix.pattern.rows, bs = values->matrix.height;
  if (is_first) values->mass = ARENA_NEW(arena, double, (size_t)nodes *bs);
  values->diagonal = ARENA_NEW(arena, Scalar, (size_t)nodes * bs * bs);
  values->inverse = ARENA_NEW(arena, Scalar, (size_t)nodes * bs * bs);
  values->report = ARENA_NEW(arena, LevelReport, 1);
  device_fill(arena->device, values->report, 0, sizeof *values->report);
  const BlockDiagonalTask task = {values->matrix, is_first, values->mass, values->diagonal, values->inverse, values->report};
  DEVICE_LAUNCH(arena->device, invert_diagonal, nodes, 1, &task);
  DEVICE_LAUNCH(arena->device, sample_couplings, smaller(nodes, SAMPLED_NODES), WARP, &task);
}

void level_plan_smoother(Hierarchy *h, Level *level, const Values *values)
{
  Arena *arena = &h->arena;
  const Smoother smoother = h->options.smoother;
  const int bs = level->bs;
  const bool is_first = level == h->levels;
  level->forward.matrix = step_new(arena, &level->pattern, bs, bs, h->storage);
  for (int i = 0; i < (smoother == SMOOTHER_JACOBI ? 1 : 2); i++) level->work[i] = ARENA_NEW(arena, Scalar, level_rows(level));
  if (smoother != SMOOTHER_JACOBI) {
    const FactorOptions options = {
        .bs = bs, .reading = smoother == SMOOTHER_ICC ? READ_HERMITIAN : READ_WHOLE, .single = h->storage != STORE_DOUBLE};
    factor_analyse(&level->factor, arena->device, &values->matrix.pattern, &options);
  } else if (is_first && bs > 1) {
    const Pattern pattern = pattern_diagonal(arena, level->pattern.rows);
    level->forward.inverse = step_new(arena, &pattern, bs, bs, h->storage);
  } else if (is_first) {
    level->forward.inverse.matrix = (Matrix){.bs = 1, .values = ARENA_NEW(arena, Scalar, level_rows(level))};
  }
}

/* The radius is the growth of the power method's vector over its last MEASURED_STEPS. */
enum { POWER_STEPS = 8, MEASURED_STEPS = 2 };

/* The eigenvalues lie between 0 and at least 1, so the largest stays the largest after this shift, and stands out sooner. */
#define POWER_SHIFT 0.5

/* `factor` is NULL for the radius of A D^-1. */
static void run_power_method(Device *device, const Product *matrix, Factor *factor, const Values *values, Growth *growth)
{
  Arena scratch = {.device = device};
  const int bs = values->matrix.height, rows = values->matrix.pattern.rows * bs;
  PowerTask task = {values->diagonal, bs, rows, ARENA_NEW(&scratch, Scalar, rows)};
  Scalar *other = ARENA_NEW(&scratch, Scalar, rows);
  DEVICE_LAUNCH(device, start_power, rows, 1, &task);
  for (int step = 1; step <= POWER_STEPS; step++) {
    Scalar *from = task.vector;
    if (factor) factor_apply(factor, (Application){0}, 1, (Columns){from}, (Columns){other});
    else task.vector = other, other = from;
    step_apply(device, matrix, other, (StepTask){.factor = 1, .terms = {{-POWER_SHIFT, from}}}, task.vector);
    if (step != POWER_STEPS && step != POWER_STEPS - MEASURED_STEPS) continue;
    task.magnitude = step == POWER_STEPS ? &growth->after : &growth->before;
    DEVICE_LAUNCH(device, measure_power, smaller(rows, TALLY_ROWS), 1, &task);
  }
  arena_release(&scratch);
}

/* The radius is at least 1, which is the mean of the eigenvalues of A D^-1 unless rows are empty. */
double growth_radius(Growth growth)
{
  const double before = from_high_word(growth.before), after = from_high_word(growth.after);
  return !isfinite(after) ? NAN : before == 0 ? 1 : fmax(POWER_SHIFT + pow(after / before, 1.0 / MEASURED_STEPS), 1);
}

/* A pivot of a smoother's factor that has fallen below this share of its diagonal entry makes the factorization start again with a shift.
 */
static const double least_pivot = 1e-6;

/* With a factor the cycle works on x itself, so its matrix is A. */
static bool compute_factor(Level *level, const Values *values, bool is_first)
{
  Device *device = values->arena.device;
  const Panels *a = &values->matrix;
  if (!is_first) DEVICE_LAUNCH(device, store_diagonal, a->pattern.rows, 1, &(BlockDiagonalTask){*a, .diagonal = values->diagonal});
  const Pivoting pivoting = {SHIFT_DEFINITE, .zero_pivot = least_pivot, .relative_shift = true, .relative_zero = true};
  if (factor_compute(&level->factor, &(Matrix){a->pattern, level->bs, a->values}, pivoting).failed) return false;
  panels_scale(device, &level->forward.matrix.matrix, a, NULL, NULL);
  run_power_method(device, &level->forward.matrix, &level->factor, values, &values->report->factor);
  return true;
}

bool level_compute_smoother(const Hierarchy *h, Level *level, const Values *values)
{
  Device *device = h->arena.device;
  const Matrix *inverse = &level->forward.inverse.matrix;
  if (device->status) return true;
  panels_scale(device, &level->forward.matrix.matrix, &values->matrix, NULL, values->inverse);
  run_power_method(device, &level->forward.matrix, NULL, values, &values->report->jacobi);
  if (h->options.smoother != SMOOTHER_JACOBI) return compute_factor(level, values, level == h->levels);
  if (inverse->values && level->bs == 1) device_copy(device, inverse->values, values->inverse, sizeof(Scalar) * level_rows(level));
  else if (inverse->values) panels_scale(device, inverse, &(Panels){inverse->pattern, level->bs, level->bs, values->inverse}, NULL, NULL);
  return true;
}
