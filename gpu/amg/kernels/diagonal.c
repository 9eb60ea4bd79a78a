/* Kernels on a level's block diagonal: inverting it, scaling by it, and weighing the power method's vector with it. */
#include "sample.h"
#include "gpu/amg/level_tasks.h"
#include "gpu/sparse/kernels/access.h"

ROW_FN Scalar *diagonal_block(const Panels *m, int node, int *down)
{
  const int begin = m->pattern.rowptr[node], end = m->pattern.rowptr[node + 1], place = find(m->pattern.colidx, begin, end, node);
  *down = (end - begin) * m->width;
  return place < 0 ? NULL : m->values + (size_t)begin * m->height * m->width + (size_t)(place - begin) * m->width;
}

/* Whether a scalar row has a nonzero off the diagonal. */
ROW_FN bool is_coupled(const Panels *m, int node, int r)
{
  const int bs = m->height, begin = m->pattern.rowptr[node], width = (m->pattern.rowptr[node + 1] - begin) * bs;
  const Scalar *row = m->values + (size_t)begin * bs * bs + (size_t)r * width;
  for (int q = 0; q < width; q++)
    if (magnitude(row[q]) != 0 && (m->pattern.colidx[begin + q / bs] != node || q % bs != r)) return true;
  return false;
}

/* One Gauss-Jordan step, in place. */
ROW_FN void eliminate(int bs, Scalar *block, int pivot)
{
  const Scalar inverse = 1.0 / block[pivot * bs + pivot];
  block[pivot * bs + pivot] = 1;
  for (int c = 0; c < bs; c++) block[pivot * bs + c] *= inverse;
  for (int r = 0; r < bs; r++) {
    if (r == pivot) continue;
    const Scalar factor = block[r * bs + pivot];
    block[r * bs + pivot] = 0;
    for (int c = 0; c < bs; c++) block[r * bs + c] -= factor * block[pivot * bs + c];
  }
}

ROW_FN void invert_block(const BlockDiagonalTask *t, int bs, int node)
{
  int down;
  const Scalar *from = diagonal_block(&t->matrix, node, &down);
  Scalar *diagonal = t->diagonal + (size_t)node * bs * bs, *inverse = t->inverse + (size_t)node * bs * bs;
  double *mass = t->mass + (size_t)node * bs;
  for (int e = 0; e < bs * bs; e++) diagonal[e] = inverse[e] = from ? from[e / bs * down + e % bs] : MAKE_SCALAR(0.0, 0.0);
  for (int r = 0; r < bs; r++) {
    const Scalar own = diagonal[r * bs + r], pivot = inverse[r * bs + r];
    if (t->is_first) mass[r] = copysign(magnitude(own), REAL_PART(own));
    if (t->is_first && mass[r] == 0 && is_coupled(&t->matrix, node, r)) atomic_max(&t->report->zero_row, INT32_MAX - (node * bs + r));
    if (!isfinite(magnitude(pivot))) atomic_max(&t->report->softest, INT32_MAX);
    if (magnitude(pivot) <= NULL_PIVOT * fabs(mass[r])) {
      inverse[r * bs + r] = mass[r] == 0 ? 1 : mass[r];
      diagonal[r * bs + r] += inverse[r * bs + r] - pivot;
    } else if (!t->is_first) {
      atomic_max(&t->report->softest, (int)high_word(fabs(mass[r]) / magnitude(pivot)));
      if ((REAL_PART(own) < 0) != (mass[r] < 0)) atomic_add(&t->report->wrong_signs, 1);
    }
    eliminate(bs, inverse, r);
  }
}

ROW_KERNEL(invert_diagonal, BlockDiagonalTask, node)
{
  if (t->matrix.height == 1) invert_block(t, 1, node);
  else invert_block(t, t->matrix.height, node);
}

/* A "row" is a sample, which is a node drawn from its share of all nodes. Only the first unknowns of two nodes are compared. A neighbour
   whose row has only its diagonal is a boundary condition: it may have either sign, and its column need not be zero. */
ROW_KERNEL(sample_couplings, BlockDiagonalTask, sample)
{
  const Pattern *p = &t->matrix.pattern;
  const int bs = t->matrix.height, share = (p->rows - 1) / SAMPLED_NODES + 1, node = sampled_node(sample, share);
  const int begin = node < p->rows ? p->rowptr[node] : 0, end = node < p->rows ? smaller(p->rowptr[node + 1], begin + STRETCH_ENTRIES) : 0;
  const Matrix matrix = {*p, bs, t->matrix.values};
  const Lookup transposed = {NULL, NULL, true, READ_WHOLE};
  double skew = 0, sum = 0;
  int opposed = 0;
  for (int k = begin + team.lane; k < end; k += team.size) {
    const int other = p->colidx[k];
    const Scalar value = t->matrix.values[(size_t)begin * bs * bs + (size_t)(k - begin) * bs];
    const Scalar back = look_up(&matrix, &transposed, node * bs, other * bs);
    if (other == node || (magnitude(back) == 0 && !is_coupled(&t->matrix, other, 0))) continue;
    skew += magnitude(value - conjugate(back));
    sum += magnitude(value) + magnitude(back);
    opposed |= magnitude(value) != 0 && (t->mass[(size_t)other * bs] < 0) != (t->mass[(size_t)node * bs] < 0);
  }
  skew = team_sum(team, skew), sum = team_sum(team, sum), opposed = team_max(team, opposed);
  if (team.lane > 0 || !(sum > 0 && isfinite(sum))) return;
  atomic_add_long(&t->report->skew, (unsigned long long)(skew / sum * SKEW_UNITS));
  atomic_add_long(&t->report->sampled, 1);
  if (opposed && t->is_first) atomic_add(&t->report->wrong_signs, share * bs);
}

/* Gives the matrix the pivots that replaced null ones. */
ROW_KERNEL(store_diagonal, BlockDiagonalTask, node)
{
  const int bs = t->matrix.height;
  int down;
  Scalar *to = diagonal_block(&t->matrix, node, &down);
  for (int r = 0; to && r < bs; r++) to[r * down + r] = t->diagonal[((size_t)node * bs + r) * bs + r];
}

ROW_FN void scale_stretch(const ScaleBlocksTask *t, int height, int width, Stretch stretch, Team team)
{
  const Pattern *p = &t->from.pattern;
  const int begin = p->rowptr[stretch.row], across = (p->rowptr[stretch.row + 1] - begin) * width;
  const size_t panel = (size_t)begin * height * width;
  for (int q = (stretch.begin - begin) * width + team.lane; q < (stretch.end - begin) * width; q += team.size) {
    const int c = q % width;
    const Scalar *right = t->right ? t->right + (size_t)FETCH(p->colidx + begin + q / width) * width * width + c : NULL;
    for (int r = 0; r < height; r++) {
      Scalar sum = MAKE_SCALAR(0.0, 0.0);
      for (int s = t->left ? 0 : r; s < (t->left ? height : r + 1); s++) {
        const Scalar *from = t->from.values + panel + (size_t)s * across + (q - c);
        Scalar part = right ? MAKE_SCALAR(0.0, 0.0) : fetch_scalar(from + c);
        for (int u = 0; right && u < width; u++) part += fetch_scalar(from + u) * fetch_scalar(right + u * width);
        sum += t->left ? fetch_scalar(t->left + ((size_t)stretch.row * height + r) * height + s) * part : part;
      }
      store_value(&t->to, panel + (size_t)r * across + q, sum);
    }
  }
}

ROW_KERNEL(scale_blocks, ScaleBlocksTask, row)
{
  FOR_EACH_STRETCH (s, &t->from.pattern, row) {
    if (t->from.height == 1 && t->from.width == 1) scale_stretch(t, 1, 1, s, team);
    else if (t->from.height == 3 && t->from.width == 3) scale_stretch(t, 3, 3, s, team);
    else scale_stretch(t, t->from.height, t->from.width, s, team);
  }
}

ROW_FN double power_weight(const PowerTask *t, unsigned row)
{
  return sqrt(magnitude(t->diagonal[(size_t)row * t->bs + row % t->bs]));
}

ROW_KERNEL(start_power, PowerTask, row)
{
  t->vector[row] = power_weight(t, row) * ((double)scrambled(row) / UINT32_MAX - 0.5);
}

/* The maximum norm notices an eigenvector that lives in a small part of the mesh many steps sooner than the Euclidean norm does. */
ROW_KERNEL(measure_power, PowerTask, first)
{
  int largest = 0;
  for (unsigned row = first; row < (unsigned)t->rows; row += TALLY_ROWS)
    largest = larger(largest, (int)(high_word(magnitude(t->vector[row]) / power_weight(t, row)) & INT32_MAX));
  atomic_max(t->magnitude, largest);
}
