/* Kernels that choose the roots of the aggregates, and join the other nodes to them. */
#include "gpu/amg/aggregate_tasks.h"
#include "gpu/backends/kernel.h"

enum { BATCH = 8 };

/* Turns a node's number into its place in the order or, with the inverse multiplier, back. */
ROW_FN int permuted(int number, uint32_t multiplier)
{
  return (int)((uint32_t)number * multiplier & INT32_MAX);
}

ROW_FN void watch(const RootTask *t, int node, int place)
{
  t->next_watcher[node] = atomic_exchange(t->state + permuted(place, t->inverse), node);
}

ROW_KERNEL(forget_watchers, RootTask, node)
{
  t->state[node] = smaller(t->state[node], NO_WATCHER);
}

ROW_KERNEL(measure_distances, RootTask, first)
{
  unsigned long long count = 0, bits = 0;
  for (unsigned node = first; node < (unsigned)t->graph.rows; node += TALLY_ROWS) {
    const int begin = t->graph.rowptr[node];
    if (t->state[node] < NO_WATCHER || begin == t->graph.rowptr[node + 1] || t->graph.colidx[begin] >= (int)node) continue;
    count++;
    bits += ilogb((double)(node - t->graph.colidx[begin]));
  }
  atomic_add_long(&t->counts->distances, count);
  atomic_add_long(&t->counts->distance_bits, bits);
}

/* Before the first round, each undecided node watches the latest of its earlier undecided neighbours, or else is woken. A node
   without strong couplings takes no part. */
ROW_KERNEL(watch_neighbour, RootTask, node)
{
  const int begin = t->graph.rowptr[node], end = t->graph.rowptr[node + 1], own = permuted(node, t->multiplier);
  if (end - begin <= 1 || t->state[node] < NO_WATCHER) return;
  int latest = -1;
  for (int k = begin; k < end; k++) {
    const int other = t->graph.colidx[k], place = permuted(other, t->multiplier);
    if (place < own && t->state[other] >= NO_WATCHER) latest = larger(latest, place);
  }
  if (latest >= 0) watch(t, node, latest);
  else t->woken[atomic_add(&t->counts->woken[0], 1)] = node;
}

/* The place of the latest undecided neighbour of `middle` that comes before the place `own`, or -1. The loads of a batch overlap. */
ROW_FN int latest_undecided(const RootTask *t, int middle, int own)
{
  const int end = FETCH(t->graph.rowptr + middle + 1);
  int latest = -1;
  for (int first = FETCH(t->graph.rowptr + middle); first < end; first += BATCH) {
    int others[BATCH];
    UNROLL
    for (int k = 0; k < BATCH; k++) others[k] = FETCH(t->graph.colidx + smaller(first + k, end - 1));
    UNROLL
    for (int k = 0; k < BATCH; k++) {
      const int place = permuted(others[k], t->multiplier), state = t->state[others[k]];
      if (place < own && state >= NO_WATCHER) latest = larger(latest, place);
    }
  }
  return latest;
}

/* This kernel changes the heads of lists, but makes no node decided, so a round finds the same roots on every run. Two nodes within
   two couplings of each other cannot both be roots, since the later one sees the earlier one undecided. */
ROW_KERNEL(examine_woken, RootTask, own)
{
  const int parity = t->round % 2, count = t->counts->woken[parity];
  if (own == 0 && team.lane == 0) t->counts->woken[!parity] = 0;
  for (int i = own; warp_any(i < count); i += t->teams) {
    const int node = i < count ? t->woken[i] : 0;
    const bool undecided = i < count && t->state[node] >= NO_WATCHER;
    const int begin = FETCH(t->graph.rowptr + node), end = FETCH(t->graph.rowptr + node + 1), place = permuted(node, t->multiplier);
    int latest = -1;
    for (int k = begin + team.lane; undecided && k < end; k += team.size)
      latest = larger(latest, latest_undecided(t, FETCH(t->graph.colidx + k), place));
    latest = team_max(team, latest);
    if (!undecided || team.lane > 0) continue;
    if (latest >= 0) watch(t, node, latest);
    else t->roots[atomic_add(&t->counts->roots[parity], 1)] = node;
  }
}

/* Decides the nodes within two couplings of each new root, the root included, and wakes their watchers. */
ROW_KERNEL(cover_neighbours, RootTask, own)
{
  const int parity = t->round % 2, count = t->counts->roots[parity];
  if (own == 0 && team.lane == 0) t->counts->roots[!parity] = 0;
  for (int i = own / t->parts; i < count; i += t->teams / t->parts) {
    const int root = t->roots[i];
    for (int k = FETCH(t->graph.rowptr + root) + own % t->parts; k < FETCH(t->graph.rowptr + root + 1); k += t->parts) {
      const int middle = FETCH(t->graph.colidx + k);
      for (int q = FETCH(t->graph.rowptr + middle) + team.lane; q < FETCH(t->graph.rowptr + middle + 1); q += team.size) {
        const int node = FETCH(t->graph.colidx + q);
        if (t->state[node] < NO_WATCHER) continue;
        int watcher = atomic_exchange(t->state + node, node == root ? ROOT : COVERED);
        for (; watcher >= 0; watcher = t->next_watcher[watcher])
          if (t->state[watcher] >= NO_WATCHER) t->woken[atomic_add(&t->counts->woken[!parity], 1)] = watcher;
      }
    }
  }
}

ROW_FN bool is_alone(const JoinTask *t, int node)
{
  return t->graph.rowptr[node + 1] - t->graph.rowptr[node] == 1;
}

/* A follower has couplings, but no strong one. */
ROW_FN bool is_follower(const JoinTask *t, int node)
{
  return is_alone(t, node) && t->strength.strongest[node] > NO_COUPLING;
}

/* A node without any coupling to follow is an aggregate by itself. */
ROW_KERNEL(flag_roots, JoinTask, node)
{
  if (is_alone(t, node) && !is_follower(t, node)) t->state[node] = ROOT;
  t->number[node] = t->state[node] == ROOT;
}

/* A node has at most one root among its neighbours and itself. */
ROW_KERNEL(join_root, JoinTask, node)
{
  int aggregate = NO_AGGREGATE;
  for (int k = t->graph.rowptr[node] + team.lane; k < t->graph.rowptr[node + 1]; k += team.size)
    if (t->state[t->graph.colidx[k]] == ROOT) aggregate = t->number[t->graph.colidx[k]];
  aggregate = team_max(team, aggregate);
  if (team.lane == 0) t->first[node] = aggregate;
}

/* The other nodes of the graph follow their most strongly coupled neighbour that has joined a root. The matrix may lack that coupling,
   if only its transpose made it strong. */
ROW_KERNEL(join_neighbour, JoinTask, node)
{
  const Pattern *p = &t->strength.matrix.pattern;
  const int end = t->first[node] == NO_AGGREGATE ? t->graph.rowptr[node + 1] : 0;
  int aggregate = t->first[node], strongest = -1;
  for (int k = t->graph.rowptr[node]; k < end; k++) {
    const int other = t->graph.colidx[k];
    if (t->first[other] == NO_AGGREGATE) continue;
    const int place = find(p->colidx, p->rowptr[node], p->rowptr[node + 1], other), size = place < 0 ? 0 : t->strength.sizes[place];
    if (size > strongest) strongest = size, aggregate = t->first[other];
  }
  t->aggregate[node] = aggregate;
}

/* A follower joins its most strongly coupled neighbour. That coupling is not strong, so the neighbour's strongest is stronger still,
   and a chain of followers ends. */
ROW_KERNEL(follow_strongest, JoinTask, node)
{
  const Strength *s = &t->strength;
  int leader = node;
  while (is_follower(t, leader)) {
    int k = s->matrix.pattern.rowptr[leader];
    while (s->sizes[k] != s->strongest[leader] || !s->strongest[s->matrix.pattern.colidx[k]]) k++;
    leader = s->matrix.pattern.colidx[k];
  }
  if (leader != node) t->aggregate[node] = t->aggregate[leader];
}
