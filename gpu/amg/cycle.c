/* Applies a hierarchy: one V-cycle or W-cycle.

   On the first level the cycle is D^-1 N, where N is made of the matrices in Level.forward, with the same smoothing before and after the
   coarser levels. Its transpose is therefore N' D^-T, where N' is made in the same way of those matrices' transposes. */
#include "hierarchy.h"
#include "step.h"

typedef struct {
  Hierarchy *h;
  bool transposed;
  double values; /* that have been multiplied by */
} Cycle;

/* A level's vectors during one visit. The result goes to `y`, and `spare` is free. */
typedef struct {
  const Scalar *b;
  Scalar *y, *spare;
  const Scalar *scale; /* of the result, as in StepTask */
} Vectors;

static const Operators *operators_of(const Cycle *cycle, const Level *level)
{
  return cycle->transposed ? &level->transposed : &level->forward;
}

static void step(Cycle *cycle, const Product *product, const Scalar *x, StepTask task, Scalar *y)
{
  cycle->values += step_apply(cycle->h->arena.device, product, x, task, y);
}

/* Chebyshev's polynomial is applied as one Richardson step for each of its roots. They lie below the spectral radius, with a margin for
   the error of its estimate, and above a share of it that falls with the degree. Convection widens the spectrum from an interval to a
   disc, for which the roots must meet in its centre. Large and small roots alternate, which limits the growth between steps. */
static double step_weight(const Level *level, int degree, int k)
{
  const double margin = 1.1, share = 1.0 / (3 * degree), spread = (1 - share) * fmax(1 - 2 * level->skew, 0);
  const int root = k % 2 ? degree - 1 - k / 2 : k / 2;
  return 2 / (margin * level->radius * (1 + share + spread * cos(M_PI * (root + 0.5) / degree)));
}

static void residual(Cycle *cycle, const Level *level, const Scalar *b, StepTerm y, Scalar *to)
{
  step(cycle, &operators_of(cycle, level)->matrix, y.vector, (StepTask){.factor = -y.factor, .terms = {{1, b}}}, to);
}

/* An iterate is a multiple of a vector, or zero if it has none, so Jacobi's first step from zero takes no kernel. Later ones go from
   either vector to the other. */
static StepTerm jacobi_step(Cycle *cycle, const Level *level, const Vectors *v, StepTerm y, double weight, const Scalar *scale)
{
  if (!y.vector) return (StepTerm){weight, v->b};
  Scalar *to = y.vector == v->y ? v->spare : v->y;
  step(cycle, &operators_of(cycle, level)->matrix, y.vector,
       (StepTask){.factor = -weight * y.factor, .terms = {y, {weight, v->b}}, .scale = scale}, to);
  return (StepTerm){1, to};
}

static StepTerm factor_step(Cycle *cycle, Level *level, const Vectors *v, StepTerm y, double weight)
{
  Scalar *correction = y.vector ? level->work[1] : v->y;
  if (y.vector) residual(cycle, level, v->b, y, v->spare);
  factor_apply(&level->factor, (Application){cycle->transposed}, 1, (Columns){y.vector ? v->spare : (Scalar *)v->b}, (Columns){correction});
  cycle->values += (double)factor_scalars(&level->factor);
  if (!y.vector) return (StepTerm){weight, v->y};
  DEVICE_LAUNCH(cycle->h->arena.device, add_terms, level_rows(level), 1,
                &(StepTask){.product.y = v->y, .terms = {y, {weight, correction}}});
  return (StepTerm){1, v->y};
}

static StepTerm smooth(Cycle *cycle, Level *level, const Vectors *v, StepTerm y, const Scalar *last_scale)
{
  const int degree = cycle->h->options.steps;
  for (int k = 0; k < degree; k++) {
    if (cycle->h->options.smoother != SMOOTHER_JACOBI) y = factor_step(cycle, level, v, y, step_weight(level, degree, k));
    else y = jacobi_step(cycle, level, v, y, step_weight(level, degree, k), k == degree - 1 ? last_scale : NULL);
  }
  return y;
}

/* Improves the iterate y, and leaves it in v->y. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void visit(Cycle *cycle, Level *level, const Vectors *v, StepTerm y)
{
  const Hierarchy *h = cycle->h;
  const Operators *operators = operators_of(cycle, level);
  const Level *last = h->levels + h->count - 1;
  if (level == last && h->inverted) {
    step(cycle, &operators->inverse, v->b, (StepTask){.factor = 1}, v->y);
    return;
  }
  y = smooth(cycle, level, v, y, NULL);
  Scalar *corrected = h->options.smoother == SMOOTHER_JACOBI && h->options.steps % 2 ? v->spare : v->y;
  if (level == last) {
    DEVICE_LAUNCH(h->arena.device, add_terms, level_rows(level), 1, &(StepTask){.product.y = corrected, .terms = {y}});
  } else {
    Level *next = level + 1;
    Scalar *r = y.vector == v->spare ? v->y : v->spare;
    residual(cycle, level, v->b, y, r);
    step(cycle, &operators->restriction, r, (StepTask){.factor = 1}, next->b);
    for (int i = 0; i < (next == last ? 1 : h->options.visits); i++)
      visit(cycle, next, &(Vectors){next->b, next->y, next->work[0]}, (StepTerm){1, i ? next->y : NULL});
    step(cycle, &operators->prolongator, next->y, (StepTask){.factor = 1, .terms = {y}}, corrected);
  }
  smooth(cycle, level, v, (StepTerm){1, corrected}, v->scale);
}

static void transpose_product(Hierarchy *h, Product *to, const Product *from)
{
  if (!from->matrix.pattern.rowptr) return;
  if (!h->transposed_built) {
    const Matrix transpose = matrix_new_transpose(&h->arena, &from->matrix);
    *to = step_plan(&h->arena, &transpose);
  }
  matrix_gather(h->arena.device, &to->matrix, &from->matrix, (Lookup){.transposed = true});
}

void hierarchy_prepare(Hierarchy *h, bool transposed)
{
  for (int l = 0; l < h->count; l++) factor_prepare(&h->levels[l].factor, transposed, 1);
  if (!transposed || h->transposed_current) return;
  const struct Allocation *before = h->arena.newest;
  if (!h->transposed_built) h->scaled_b = ARENA_NEW(&h->arena, Scalar, level_rows(h->levels));
  for (Level *level = h->levels; level < h->levels + h->count; level++) {
    transpose_product(h, &level->transposed.matrix, &level->forward.matrix);
    transpose_product(h, &level->transposed.restriction, &level->forward.prolongator);
    transpose_product(h, &level->transposed.prolongator, &level->forward.restriction);
    transpose_product(h, &level->transposed.inverse, &level->forward.inverse);
  }
  h->transposed_current = arena_keep(&h->arena, before);
  h->transposed_built |= h->transposed_current;
}

double hierarchy_apply(Hierarchy *h, bool transposed, const Scalar *b, Scalar *x)
{
  Level *first = h->levels;
  if (level_rows(first) == 0) return 0;
  hierarchy_prepare(h, transposed);
  if (h->arena.device->status) return 0;
  Cycle cycle = {h, transposed};
  Vectors v = {b, x, first->work[0]};
  /* A scalar D^-1 is a vector, which the last step multiplies by. Blocks take a step of their own. */
  const Scalar *scalars = first->work[0] && first->bs == 1 ? first->forward.inverse.matrix.values : NULL;
  const Product *blocks =
      first->work[0] && first->bs > 1 && first->forward.inverse.matrix.values ? &operators_of(&cycle, first)->inverse : NULL;
  if (!transposed) {
    v = blocks ? (Vectors){b, first->work[0], x} : (Vectors){b, x, first->work[0], scalars};
  } else if (blocks) {
    step(&cycle, blocks, b, (StepTask){.factor = 1}, h->scaled_b);
    v.b = h->scaled_b;
  } else if (scalars) {
    DEVICE_LAUNCH(h->arena.device, add_terms, level_rows(first), 1,
                  &(StepTask){.product.y = h->scaled_b, .terms = {{1, b}}, .scale = scalars});
    v.b = h->scaled_b;
  }
  visit(&cycle, first, &v, (StepTerm){0});
  if (blocks && !transposed) step(&cycle, blocks, v.y, (StepTask){.factor = 1}, x);
  return cycle.values;
}
