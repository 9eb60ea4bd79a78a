/* Kernels that measure the couplings between nodes. */
#include "gpu/amg/aggregate_tasks.h"
#include "sample.h"
#include <float.h>

/* Jacobi's method alone reduces the error quickly at a node whose couplings add up to less than this share of its diagonal. */
#define DOMINATED_SHARE 0.2F

ROW_FN double diagonal_size(const Strength *t, int bs, int node, int r)
{
  return magnitude(t->diagonal[((size_t)node * bs + r) * bs + r]);
}

/* The Frobenius norm of a block of D^-1/2 A D^-1/2, with D for the scalar diagonal, so that the unknowns' units do not matter. */
ROW_FN double scaled_block_norm(const Strength *t, int node, int k)
{
  const Pattern *p = &t->matrix.pattern;
  const int bs = t->matrix.height, begin = p->rowptr[node], width = (p->rowptr[node + 1] - begin) * bs;
  const Scalar *block = t->matrix.values + (size_t)begin * bs * bs + (size_t)(k - begin) * bs;
  double sum = 0;
  for (int r = 0; r < bs; r++) {
    const double own = 1 / diagonal_size(t, bs, node, r);
    for (int c = 0; c < bs; c++) {
      const double size = magnitude(block[r * width + c]);
      sum += size * own * (size / diagonal_size(t, bs, p->colidx[k], c));
    }
  }
  return sqrt(sum);
}

/* Dense rows are left out: each adds only one entry to a column, and would take long. */
ROW_KERNEL(sample_columns, Strength, sample)
{
  const Pattern *p = &t->matrix.pattern;
  const int node = sampled_node(sample, ROWS_PER_SAMPLE), begin = p->rowptr[node], end = p->rowptr[node + 1];
  for (int k = begin + team.lane; end - begin <= t->dense_row && k < end; k += team.size) atomic_add(t->sampled + p->colidx[k], 1);
}

ROW_FN bool is_dense(const Strength *t, int node)
{
  return larger(t->matrix.pattern.rowptr[node + 1] - t->matrix.pattern.rowptr[node], t->sampled[node] * ROWS_PER_SAMPLE) > t->dense_row;
}

/* A coupling's size is in the units of the nodes' first unknowns, and is finite whatever the values. The sizes of a dense row are never
 * read. */
ROW_KERNEL(measure_couplings, Strength, node)
{
  const Pattern *p = &t->matrix.pattern;
  const int bs = t->matrix.height, begin = p->rowptr[node], end = is_dense(t, node) ? begin : p->rowptr[node + 1];
  const double unit = t->mode ? magnitude(t->mode[node]) : 1, own = diagonal_size(t, bs, node, 0) * unit * unit;
  double sum = 0;
  for (int k = begin + team.lane; k < end; k += team.size) {
    const int other = p->colidx[k];
    double size = 0;
    if (other != node && bs == 1) size = magnitude(t->matrix.values[k]) * unit * (t->mode ? magnitude(t->mode[other]) : 1);
    else if (other != node) size = scaled_block_norm(t, node, k) * sqrt(own) * sqrt(diagonal_size(t, bs, other, 0));
    t->sizes[k] = (int)high_word(fmin(size, DBL_MAX));
    sum += size;
  }
  sum = team_sum(team, sum);
  if (team.lane == 0) t->shares[node] = sum == 0 ? 0 : (float)fmin(sum / own, 1.0);
}

ROW_FN bool takes_part(const Strength *t, int node)
{
  return t->shares[node] >= DOMINATED_SHARE;
}

ROW_KERNEL(find_strongest, Strength, node)
{
  const Pattern *p = &t->matrix.pattern;
  const int end = takes_part(t, node) ? p->rowptr[node + 1] : 0;
  int strongest = end ? NO_COUPLING : 0;
  for (int k = p->rowptr[node] + team.lane; k < end; k += team.size)
    if (takes_part(t, p->colidx[k])) strongest = larger(strongest, t->sizes[k]);
  strongest = team_max(team, strongest);
  if (team.lane == 0) t->strongest[node] = strongest;
}

/* `own` and `other` are the two nodes' strongest couplings. */
ROW_FN bool is_strong(double threshold, int size, int own, int other)
{
  return size && other &&
         from_high_word(size) / from_high_word(own) * from_high_word(size) >= threshold * threshold * from_high_word(other);
}

ROW_KERNEL(list_strong, StrongGraphTask, node)
{
  const Strength *s = &t->strength;
  const Pattern *p = &s->matrix.pattern;
  const int own = s->strongest[node], end = own ? p->rowptr[node + 1] : 0;
  int count = 0;
  for (int k = p->rowptr[node]; k < end; k++) {
    const int other = p->colidx[k];
    if (other != node && !is_strong(s->threshold, s->sizes[k], own, s->strongest[other])) {
      if (!s->strongest[other] || from_high_word(s->sizes[k]) < s->threshold * from_high_word(own)) continue;
      if (t->one_sided) {
        post_int(t->one_sided, 1);
        continue;
      }
    }
    if (t->graph.colidx) t->graph.colidx[t->graph.rowptr[node] + count] = other;
    count++;
  }
  if (!t->graph.colidx) t->graph.rowptr[node] = count;
}

/* The margins by which new values must miss the rules of aggregation before a node counts as a misfit. */
#define SHARE_MARGIN 3.0F
#define THRESHOLD_MARGIN 4.0

/* Counts the nodes that should no longer be, or should now be, left to the smoother, and those that nothing ties to their aggregate. */
ROW_KERNEL(count_misfits, MisfitTask, node)
{
  const Strength *s = &t->strength;
  const Pattern *p = &s->matrix.pattern;
  const int aggregate = t->aggregate[node], end = aggregate != NO_AGGREGATE && s->strongest[node] > NO_COUPLING ? p->rowptr[node + 1] : 0;
  int tied = 0;
  for (int k = p->rowptr[node] + team.lane; k < end; k += team.size)
    if (t->aggregate[p->colidx[k]] == aggregate)
      tied |= from_high_word(s->sizes[k]) > s->threshold / THRESHOLD_MARGIN * from_high_word(s->strongest[node]);
  tied = team_max(team, tied);
  const bool misfit = aggregate == NO_AGGREGATE ? s->shares[node] > DOMINATED_SHARE * SHARE_MARGIN
                      : end                     ? !tied
                                                : s->shares[node] < DOMINATED_SHARE / SHARE_MARGIN;
  if (misfit && team.lane == 0) atomic_add(t->misfits, 1);
}
