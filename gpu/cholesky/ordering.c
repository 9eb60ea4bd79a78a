/* A fill-reducing ordering, by Scotch's nested dissection. */
#include "ordering.h"
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include <scotch.h>

/* Each separator is the smaller of two: a multilevel one, and a level set, which costs little and halves the work on some
   grids. The level set is not refined: on a tree it is huge, and refining it takes quadratic time. Longer refinement of
   the other would save a twentieth of the factor, and take a quarter more time. Below a thousand vertices minimum fill
   is nearly as good as dissection, and much faster. */
#define SEPARATE "m{rat=0.7,vert=100,low=h{pass=4},asc=f{bal=0.2,pass=2,move=50}}|g{pass=2}"
#define DISSECTION "n{sep=/(vert>1000)?(" SEPARATE ");,ole=f{cmin=0,cmax=100000,frat=0},ose=s}"

/* Scotch hands half of its threads to each half of a graph, and its random choices follow the threads. So their number
   depends on the graph alone, and the system spreads them over whatever cores the rank may use. */
enum { MOST_THREADS = 32, VERTICES_PER_THREAD = 5000 };

typedef struct {
  SCOTCH_Context context;
  sem_t gate; /* opens once the context knows how many threads there are */
} Crew;

typedef struct {
  Crew *crew;
  int number;
  pthread_t thread;
} Worker;

static void *work(void *argument)
{
  const Worker *worker = argument;
  while (sem_wait(&worker->crew->gate)) continue;
  (void)SCOTCH_contextThreadImport2(&worker->crew->context, worker->number);
  return NULL;
}

/* The threads are our own because Scotch pins those that it starts, and ranks that share cores would pin theirs alike. */
static bool order_with_threads(SCOTCH_Graph *graph, SCOTCH_Strat *strategy, int threads, SCOTCH_Num *order)
{
  Worker workers[MOST_THREADS];
  Crew crew;
  int started = 1; /* the caller is one */
  SCOTCH_Graph bound;
  if (sem_init(&crew.gate, 0, 0) || SCOTCH_contextInit(&crew.context)) return false;
  for (; started < threads; started++) {
    workers[started] = (Worker){&crew, started};
    if (pthread_create(&workers[started].thread, NULL, work, &workers[started])) break;
  }
  bool failed = SCOTCH_contextThreadImport1(&crew.context, started);
  for (int i = 1; i < started; i++) (void)sem_post(&crew.gate);
  failed = failed || SCOTCH_contextThreadImport2(&crew.context, 0);
  failed =
      failed || SCOTCH_contextOptionSetNum(&crew.context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) || SCOTCH_contextRandomClone(&crew.context);
  if (!failed) SCOTCH_contextRandomSeed(&crew.context, 1);
  (void)SCOTCH_graphInit(&bound);
  failed =
      failed || SCOTCH_contextBindGraph(&crew.context, graph, &bound) || SCOTCH_graphOrder(&bound, strategy, NULL, order, NULL, NULL, NULL);
  SCOTCH_graphExit(&bound);
  SCOTCH_contextExit(&crew.context);
  for (int i = 1; i < started; i++) (void)pthread_join(workers[i].thread, NULL);
  (void)sem_destroy(&crew.gate);
  return !failed;
}

static int thread_count(int vertices)
{
  int threads = 1;
  while (threads < MOST_THREADS && 2 * threads * VERTICES_PER_THREAD <= vertices) threads *= 2;
  return threads;
}

/* Scotch takes no loops. */
static bool order_graph(Arena *scratch, const Pattern *from, const char *how, SCOTCH_Num *order)
{
  SCOTCH_Num *start = ARENA_HOST(scratch, SCOTCH_Num, from->rows + 1), *neighbours = ARENA_HOST(scratch, SCOTCH_Num, from->entries);
  if (!start || !neighbours) return false;
  SCOTCH_Num count = start[0] = 0;
  for (int row = 0; row < from->rows; row++) {
    for (int k = from->start[row]; k < from->start[row + 1]; k++)
      if (from->col[k] != row) neighbours[count++] = from->col[k];
    start[row + 1] = count;
  }
  SCOTCH_Graph graph;
  SCOTCH_Strat strategy;
  if (SCOTCH_graphInit(&graph) || SCOTCH_stratInit(&strategy)) return false;
  const bool done = !SCOTCH_graphBuild(&graph, 0, from->rows, start, NULL, NULL, NULL, count, neighbours, NULL) &&
                    !SCOTCH_stratGraphOrder(&strategy, how) && order_with_threads(&graph, &strategy, thread_count(from->rows), order);
  SCOTCH_stratExit(&strategy);
  SCOTCH_graphExit(&graph);
  return done;
}

int *ordering_dissect(Arena *arena, const Pattern *graph, bool find_blocks)
{
  Arena scratch = {.device = arena->device};
  if (SCOTCH_numSizeof() != sizeof(SCOTCH_Num))
    device_fail(arena->device, DEVICE_FAULT, "the Scotch in this process has %d-bit integers, and gpuaij was built for one with %d-bit",
                8 * SCOTCH_numSizeof(), 8 * (int)sizeof(SCOTCH_Num));
  int *order = ARENA_HOST(arena, int, graph->rows);
  SCOTCH_Num *wide = ARENA_HOST(&scratch, SCOTCH_Num, graph->rows);
  if (wide && graph->rows) {
    const char *how = find_blocks ? "c{rat=0.7,cpr=" DISSECTION ",unc=" DISSECTION "}" : DISSECTION;
    if (order_graph(&scratch, graph, how, wide))
      for (int i = 0; i < graph->rows; i++) order[i] = (int)wide[i];
    else device_fail(arena->device, DEVICE_FAULT, "Scotch could not order a graph of %d vertices; its own message says why", graph->rows);
  }
  arena_release(&scratch);
  return order;
}
