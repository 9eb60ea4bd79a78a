/* Kernels that compute the prolongator and the restriction. */
#include "gpu/amg/aggregate_tasks.h"
#include "gpu/amg/level_tasks.h"
#include "gpu/backends/kernel.h"

ROW_KERNEL(place_mode, PlaceModeTask, row)
{
  t->modes[(size_t)row * t->count + t->mode] = t->vector ? t->vector[row] : MAKE_SCALAR(1.0, 0.0);
}

/* A "row" is one element of an aggregate's Gram matrix. The restriction's row lists the aggregate's nodes, among others. */
ROW_KERNEL(sum_gram, ModesTask, element)
{
  const int count = t->count, aggregate = element / (count * count), u = element / count % count, v = element % count;
  Scalar sum = MAKE_SCALAR(0.0, 0.0);
  for (int k = t->restriction.rowptr[aggregate]; u <= v && k < t->restriction.rowptr[aggregate + 1]; k++) {
    const int node = t->restriction.colidx[k];
    const Scalar *modes = t->modes + (size_t)node * t->bs * count;
    for (int r = 0; t->aggregate[node] == aggregate && r < t->bs; r++) sum += conjugate(modes[r * count + u]) * modes[r * count + v];
  }
  t->coarse_modes[element] = sum;
}

/* On an aggregate, a mode depends on the earlier ones if they leave less than this share of its squared norm. */
#define DEPENDENT_SHARE 1e-12

/* A dependent mode gets a row of zeros in the factor, and a column of zeros in the inverse, so its coarse unknown has no effect. */
ROW_KERNEL(factor_gram, ModesTask, aggregate)
{
  const int count = t->count;
  Scalar *factor = t->coarse_modes + (size_t)aggregate * count * count, *inverse = t->inverses + (size_t)aggregate * count * count;
  for (int u = 0; u < count; u++) {
    const double whole = REAL_PART(factor[u * count + u]);
    for (int v = u; v < count; v++)
      for (int w = 0; w < u; w++) factor[u * count + v] -= conjugate(factor[w * count + u]) * factor[w * count + v];
    const double rest = REAL_PART(factor[u * count + u]), scale = rest > DEPENDENT_SHARE * whole ? 1 / sqrt(rest) : 0;
    for (int v = u; v < count; v++) factor[u * count + v] *= scale;
    for (int r = 0; r < count; r++) {
      Scalar sum = MAKE_SCALAR(r == u ? 1.0 : 0.0, 0.0);
      for (int w = r; w < u; w++) sum -= inverse[r * count + w] * factor[w * count + u];
      inverse[r * count + u] = sum * scale;
    }
  }
}

/* A node without an aggregate has an empty row in the prolongator, and its slots are never read. */
ROW_KERNEL(find_slots, SmoothingTask, node)
{
  const Pattern *a = &t->matrix.pattern, *p = &t->sums.pattern;
  const int first = p->rowptr[node], last = p->rowptr[node + 1], end = first < last ? a->rowptr[node + 1] : 0;
  const int own = find(p->colidx, first, last, t->aggregate[node]);
  for (int k = a->rowptr[node] + team.lane; k < end; k += team.size) {
    const int aggregate = t->aggregate[a->colidx[k]], place = find(p->colidx, first, last, aggregate);
    t->slots[k] = (uint16_t)(aggregate == NO_AGGREGATE ? NO_SLOT : (place < 0 ? own : place) - first);
  }
}

ROW_FN void smooth_row(const SmoothingTask *t, int bs, int count, const Scalar *modes, int node, Team team)
{
  const Pattern *a = &t->matrix.pattern, *p = &t->sums.pattern;
  const int begin = a->rowptr[node], length = a->rowptr[node + 1] - begin, across = (p->rowptr[node + 1] - p->rowptr[node]) * count;
  for (int q = team.lane; q < across * bs; q += team.size) {
    const int r = bs == 1 ? 0 : q / across, slot = (q - r * across) / count, c = (q - r * across) % count;
    const Scalar *row = t->matrix.values + ((size_t)begin * bs + (size_t)r * length) * bs;
    Scalar sum = MAKE_SCALAR(0.0, 0.0);
    for (int k = 0; k < length; k++) {
      if (FETCH(t->slots + begin + k) != slot) continue;
      const int other = FETCH(a->colidx + begin + k);
      Scalar term = modes ? MAKE_SCALAR(0.0, 0.0) : fetch_scalar(row + k * bs + c);
      for (int s = 0; modes && s < bs; s++)
        term += fetch_scalar(row + k * bs + s) * fetch_scalar(modes + ((size_t)other * bs + s) * count + c);
      sum += ((other == node) - t->omega) * term;
    }
    t->sums.values[(size_t)p->rowptr[node] * bs * count + q] = sum;
  }
}

ROW_KERNEL(smooth_modes, SmoothingTask, node)
{
  if (t->matrix.height == 1 && !t->modes) smooth_row(t, 1, 1, NULL, node, team);
  else smooth_row(t, t->matrix.height, t->sums.width, t->modes, node, team);
}

/* A "row" is a scalar row of the restriction. */
ROW_FN void transpose_row(const RestrictionTask *t, int bs, int count, int row, Team team)
{
  const Pattern *p = &t->prolongator.pattern, *r = &t->restriction.pattern;
  const int aggregate = row / count, c = row % count, begin = r->rowptr[aggregate], across = (r->rowptr[aggregate + 1] - begin) * bs;
  Scalar *to = t->restriction.values + (size_t)begin * bs * count + (size_t)c * across;
  double mass = 0;
  for (int q = team.lane; q < across; q += team.size) {
    const int node = FETCH(r->colidx + begin + q / bs), s = q % bs, first = FETCH(p->rowptr + node), last = FETCH(p->rowptr + node + 1);
    const size_t block = (size_t)first * bs + (size_t)s * (last - first) + (find(p->colidx, first, last, aggregate) - first);
    const Scalar value = fetch_scalar(t->prolongator.values + block * count + c);
    to[q] = conjugate(value);
    mass += REAL_PART(value * conjugate(value)) * FETCH(t->mass + (size_t)node * bs + s);
  }
  mass = team_sum(team, mass);
  if (team.lane == 0) t->coarse_mass[row] = mass;
}

ROW_KERNEL(transpose_prolongator, RestrictionTask, row)
{
  if (t->prolongator.height == 1 && t->prolongator.width == 1) transpose_row(t, 1, 1, row, team);
  else transpose_row(t, t->prolongator.height, t->prolongator.width, row, team);
}

/* A "row" is one of `to`. */
ROW_KERNEL(split_blocks, SplitTask, row)
{
  const int begin = t->from.rowptr[row / t->down], length = (t->from.rowptr[row / t->down + 1] - begin) * t->across;
  const int first = begin * t->down * t->across + row % t->down * length;
  for (int k = team.lane; k < length; k += team.size)
    t->to.colidx[first + k] = t->from.colidx[begin + k / t->across] * t->across + k % t->across;
  if (team.lane == 0) t->to.rowptr[row + 1] = first + length;
}
