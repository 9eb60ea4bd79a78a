/* The aggregates are those of a plain greedy loop, are connected, and follow the strong couplings. */
#include "gpu/amg/aggregate_tasks.h"
#include "levels.h"

/* A level's symmetrized pattern and its aggregates, on the host. */
typedef struct {
  Arena arena;
  int nodes, count;
  const int *rowptr, *colidx, *aggregate;
} Graph;

static Graph DownloadGraph(const Hierarchy *h, int l)
{
  const Level *level = &h->levels[l];
  Graph g = {{.device = h->arena.device}, level->pattern.rows, level[1].pattern.rows};
  const Pattern p = pattern_symmetrize(&g.arena, &level->pattern);

  g.rowptr = arena_download_ints(&g.arena, p.rowptr, (size_t)p.rows + 1);
  g.colidx = arena_download_ints(&g.arena, p.colidx, p.entries);
  g.aggregate = arena_download_ints(&g.arena, level->aggregate, p.rows);
  return g;
}

static int *HostZeros(Graph *g)
{
  return memset(ARENA_HOST(&g->arena, int, g->nodes), 0, sizeof(int) * g->nodes);
}

typedef enum { UNDECIDED, NEAR_ROOT, IS_ROOT } Decision;

/* Nodes without an aggregate are not in the graph. With a threshold of zero every other coupling is strong. */
static bool TakesPart(const Graph *g, int node)
{
  return g->aggregate[node] != NO_AGGREGATE;
}

static void MakeRoot(const Graph *g, int root, int decisions[])
{
  for (int k = g->rowptr[root]; k < g->rowptr[root + 1]; k++)
    for (int middle = g->colidx[k], q = g->rowptr[middle]; TakesPart(g, middle) && q < g->rowptr[middle + 1]; q++)
      decisions[g->colidx[q]] = NEAR_ROOT;
  decisions[root] = IS_ROOT;
}

static bool IsFirstUndecided(const Graph *g, int node, const int decisions[])
{
  for (int k = g->rowptr[node]; k < g->rowptr[node + 1]; k++)
    for (int middle = g->colidx[k], q = g->rowptr[middle]; TakesPart(g, middle) && q < g->rowptr[middle + 1]; q++)
      if (g->colidx[q] < node && decisions[g->colidx[q]] == UNDECIDED) return false;
  return true;
}

/* In a round of the natural order, each node that has no earlier undecided node within two couplings becomes a root. */
static void RunNaturalRound(const Graph *g, int decisions[], int roots[])
{
  int count = 0;

  for (int node = 0; node < g->nodes; node++)
    if (decisions[node] == UNDECIDED && IsFirstUndecided(g, node, decisions)) roots[count++] = node;
  for (int i = 0; i < count; i++) MakeRoot(g, roots[i], decisions);
}

/* The golden order is that of the nodes' numbers times the golden ratio, in 31 bits. */
static int CompareGolden(const void *a, const void *b)
{
  const int places[] = {(int)(*(const unsigned *)a * 0x4F1BBCDDU & INT32_MAX), (int)(*(const unsigned *)b * 0x4F1BBCDDU & INT32_MAX)};

  return compare_ints(&places[0], &places[1]);
}

/* Each root in turn, with its neighbours, must have the next aggregate. */
static bool AreTheRoots(const Graph *g, const int decisions[])
{
  int roots = 0;

  for (int node = 0; node < g->nodes; roots += decisions[node++] == IS_ROOT)
    for (int k = g->rowptr[node]; decisions[node] == IS_ROOT && k < g->rowptr[node + 1]; k++)
      if (TakesPart(g, g->colidx[k]) && g->aggregate[g->colidx[k]] != roots) return false;
  return roots == g->count;
}

/* After some rounds in natural order, a greedy loop in the golden order takes each node that has no root within two couplings. The
   number of those rounds is a tuning constant, so any will do. */
static PetscErrorCode ExpectGreedy(const Hierarchy *h)
{
  enum { MOST_ROUNDS = 256 };
  Graph g = DownloadGraph(h, 0);
  int *natural = HostZeros(&g), *decisions = HostZeros(&g), *order = HostZeros(&g), *roots = HostZeros(&g);
  bool matched = false;

  for (int node = 0; node < g.nodes; node++) order[node] = node, natural[node] = TakesPart(&g, node) ? UNDECIDED : NEAR_ROOT;
  qsort(order, g.nodes, sizeof *order, CompareGolden);
  for (int round = 0; !matched && round <= MOST_ROUNDS; round++) {
    memcpy(decisions, natural, sizeof(int) * g.nodes);
    for (int i = 0; i < g.nodes; i++)
      if (decisions[order[i]] == UNDECIDED) MakeRoot(&g, order[i], decisions);
    matched = AreTheRoots(&g, decisions);
    RunNaturalRound(&g, natural, roots);
  }
  EXPECT(matched, "the %d aggregates of %d nodes are not the greedy loop's", g.count, g.nodes);
  arena_release(&g.arena);
  return 0;
}

/* A search that stays inside an aggregate must start once for each. */
static PetscErrorCode ExpectConnected(const Hierarchy *h)
{
  EXPECT(h->count > 1, "there is only one level");
  for (int l = 0; l < h->count - 1; l++) {
    Graph g = DownloadGraph(h, l);
    int *seen = HostZeros(&g), *started = HostZeros(&g), *stack = HostZeros(&g), searches = 0;

    for (int start = 0; start < g.nodes; start++) {
      const int aggregate = g.aggregate[start];

      if (seen[start] || aggregate == NO_AGGREGATE) continue;
      EXPECT(aggregate >= 0 && aggregate < g.count && !started[aggregate], "aggregate %d of level %d is in pieces", aggregate, l);
      started[aggregate] = seen[start] = 1;
      stack[0] = start;
      searches++;
      for (int depth = 1; depth > 0;)
        for (int node = stack[--depth], k = g.rowptr[node]; k < g.rowptr[node + 1]; k++)
          if (g.aggregate[g.colidx[k]] == aggregate && !seen[g.colidx[k]]++) stack[depth++] = g.colidx[k];
    }
    EXPECT(searches == g.count, "level %d has %d aggregates with nodes, of %d", l, searches, g.count);
    arena_release(&g.arena);
  }
  return 0;
}

static const Lattice lattices[] = {{{30, 29, 28}},
                                   {{160, 150}, .seed = 1},
                                   {{17, 16, 15}, .corners = PETSC_TRUE},
                                   {{60, 50}, .hubs = 2},
                                   {{40, 40}, .boundary = PENALTY, .part_rows = 7},
                                   {{30, 20}, .bs = 2},
                                   {{9, 8, 7}, .truss = PETSC_TRUE},
                                   {{12, 11}, .bs = 10}};
static const Shape shapes[] = {{.rows = 21000, .band = 40}, {.rows = 3000, .per_row = 3}, {.rows = 1500, .per_row = 30, .band = 100}};

static PetscErrorCode OnEveryMatrix(const char options[], PetscBool greedy)
{
  for (int i = 0; i < COUNT(lattices) + COUNT(shapes); i++) {
    Inside in;

    PetscCall(i < COUNT(lattices) ? InsideLattice(lattices[i], options, &in) : InsideRandom(shapes[i - COUNT(lattices)], options, &in));
    PetscCall(ExpectConnected(in.h));
    if (greedy) PetscCall(ExpectGreedy(in.h));
    PetscCall(InsideClose(&in));
  }
  return 0;
}

static PetscErrorCode the_roots_are_those_of_a_greedy_loop(void)
{
  return OnEveryMatrix("-pc_gpuamg_threshold 0", PETSC_TRUE);
}

static PetscErrorCode each_aggregate_is_connected(void)
{
  return OnEveryMatrix("", PETSC_FALSE);
}

/* In natural order a chain takes a round for each root, so most of this one is left to another order. That must
   still pack the roots densely. */
static PetscErrorCode a_long_chain_is_cut_into_short_pieces(void)
{
  enum { NODES = 30000 };
  Inside in;

  PetscCall(InsideLattice((Lattice){{NODES}}, "-pc_gpuamg_threshold 0", &in));
  PetscCall(ExpectConnected(in.h));
  Graph g = DownloadGraph(in.h, 0);
  int *sizes = HostZeros(&g);

  EXPECT(g.count > 0.95 * NODES / 3, "only %d aggregates", g.count);
  for (int node = 0; node < NODES; node++) {
    EXPECT(g.aggregate[node] != NO_AGGREGATE, "node %d has no aggregate", node);
    sizes[g.aggregate[node]]++;
  }
  for (int i = 0; i < g.count; i++)
    EXPECT(sizes[i] >= (i == 0 || i == g.count - 1 ? 2 : 3) && sizes[i] <= 5, "aggregate %d has %d nodes", i, sizes[i]);
  arena_release(&g.arena);
  return InsideClose(&in);
}

static PetscErrorCode aggregates_lie_along_the_strong_axis(void)
{
  for (int axis = 0; axis < 3; axis++) {
    Lattice lattice = {{14, 13, 12}, .bs = axis + 1};
    Inside in;

    lattice.stretch[axis] = 1000;
    PetscCall(InsideLattice(lattice, "", &in));
    Graph g = DownloadGraph(in.h, 0);

    for (int node = 0; node < g.nodes; node++)
      for (int k = g.rowptr[node]; k < g.rowptr[node + 1]; k++) {
        const int other = g.colidx[k];

        EXPECT(other == node || g.aggregate[other] != g.aggregate[node] ||
                   LatticePlace(&lattice, node, axis) != LatticePlace(&lattice, other, axis),
               "nodes %d and %d are weakly coupled, and share an aggregate", node, other);
      }
    arena_release(&g.arena);
    PetscCall(InsideClose(&in));
  }
  return 0;
}

static PetscErrorCode only_boundary_conditions_and_dense_rows_have_no_aggregate(void)
{
  for (Boundary boundary = HELD; boundary <= PENALTY; boundary++) {
    const Lattice lattice = {{50, 40}, .boundary = boundary, .hubs = 2};
    Inside in;

    PetscCall(InsideLattice(lattice, "", &in));
    Graph g = DownloadGraph(in.h, 0);

    for (int node = 0; node < g.nodes; node++) {
      const bool alone = node >= LatticeNodes(&lattice) || (boundary >= IDENTITY_ROWS && LatticePlace(&lattice, node, 0) == 0);

      EXPECT((g.aggregate[node] == NO_AGGREGATE) == alone, "node %d is in aggregate %d", node, g.aggregate[node]);
    }
    arena_release(&g.arena);
    PetscCall(InsideClose(&in));
  }
  return 0;
}

/* An aggregate that held part of a stiff inclusion and part of another would tie their two values together, and no smoother could undo
   that. An inclusion that has shrunk to one node is like any other node. */
static PetscErrorCode inclusions_stay_apart_until_each_is_one_node(void)
{
  enum { EDGE = 75, ACROSS = EDGE / JUMP_EDGE / 2, INCLUSIONS = ACROSS * ACROSS, STIFF = JUMP_EDGE * JUMP_EDGE };
  int nodes[INCLUSIONS][STIFF];
  Inside in;

  PetscCall(InsideLattice((Lattice){{EDGE, EDGE}, .jump = 1e6}, "", &in));
  for (int i = 0; i < INCLUSIONS; i++)
    for (int k = 0; k < STIFF; k++)
      nodes[i][k] = ((2 * (i / ACROSS) + 1) * JUMP_EDGE + k / JUMP_EDGE) * EDGE + (2 * (i % ACROSS) + 1) * JUMP_EDGE + k % JUMP_EDGE;
  for (int l = 0; l < in.h->count - 1; l++) {
    Graph g = DownloadGraph(in.h, l);
    int *owner = HostZeros(&g); /* of each aggregate: one more than the number of an inclusion that is still in pieces */

    for (int i = 0; i < INCLUSIONS; i++) {
      bool in_pieces = false;

      for (int k = 0; k < STIFF; k++) in_pieces |= nodes[i][k] != nodes[i][0];
      for (int k = 0; k < STIFF; k++) {
        const int aggregate = nodes[i][k] = nodes[i][k] == NO_AGGREGATE ? NO_AGGREGATE : g.aggregate[nodes[i][k]];

        if (!in_pieces || aggregate == NO_AGGREGATE) continue;
        EXPECT(!owner[aggregate] || owner[aggregate] == i + 1, "level %d joins the inclusions %d and %d", l, owner[aggregate] - 1, i);
        owner[aggregate] = i + 1;
      }
    }
    arena_release(&g.arena);
  }
  return InsideClose(&in);
}

MAIN(CASE(inclusions_stay_apart_until_each_is_one_node), CASE(the_roots_are_those_of_a_greedy_loop), CASE(each_aggregate_is_connected),
     CASE(a_long_chain_is_cut_into_short_pieces), CASE(aggregates_lie_along_the_strong_axis),
     CASE(only_boundary_conditions_and_dense_rows_have_no_aggregate))
