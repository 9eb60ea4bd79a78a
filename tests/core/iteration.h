/* The device work of a typical iteration, made from gpu/ alone: a product, both kinds of factor, a multigrid cycle in each direction, and a
 * vector pass with dot products. */
#pragma once
#include "gpu/amg/hierarchy.h"
#include "gpu/direct/cholesky.h"
#include "gpu/ilu/factor.h"
#include "gpu/vector/tasks.h"
#include "support.h"

enum { EDGE = 20, ROWS = EDGE * EDGE * EDGE };

/* The results lie in one array: six vectors, and then the slots of the vector pass, of which the first holds one. */
enum {
  MULTIPLIED = 0,
  PRECONDITIONED = ROWS,
  SOLVED = 2 * ROWS,
  UPDATED = 3 * ROWS,
  CYCLED = 4 * ROWS,
  SLOTS = 6 * ROWS,
  RESULTS = SLOTS + 3
};

typedef struct {
  Arena arena;
  Product product;
  Factor factor;
  Cholesky cholesky;
  Hierarchy hierarchy;
  Scalar *input, *results, *host_slots;
} Iteration;

/* The 7-point Laplacian on a cube. */
static Matrix Laplacian(Arena *arena)
{
  static int rowptr[ROWS + 1], colidx[7 * ROWS];
  static Scalar values[7 * ROWS];
  const int steps[] = {-EDGE * EDGE, -EDGE, -1, 0, 1, EDGE, EDGE * EDGE};
  int entries = 0;

  for (int row = 0; row < ROWS; rowptr[++row] = entries)
    for (int k = 0; k < COUNT(steps); k++) {
      if (steps[k] && row / abs(steps[k]) % EDGE == (steps[k] < 0 ? 0 : EDGE - 1)) continue;
      colidx[entries] = row + steps[k];
      values[entries++] = steps[k] ? -1 : 6;
    }
  const Matrix matrix = matrix_new(arena, pattern_upload(arena, ROWS, ROWS, rowptr, colidx), 1, STORE_DOUBLE);
  device_upload(arena->device, matrix.values, values, sizeof(Scalar) * entries);
  return matrix;
}

static PetscErrorCode IterationOpen(Iteration *it, Device *device)
{
  const Pivoting pivoting = {.type = SHIFT_NONE, .zero_pivot = 1e-12};

  *it = (Iteration){.arena.device = device};
  const Matrix matrix = Laplacian(&it->arena);
  it->product = product_plan(&it->arena, &matrix);
  factor_analyse(&it->factor, device, &matrix.pattern, &(FactorOptions){.bs = 1});
  EXPECT(!factor_compute(&it->factor, &matrix, pivoting).failed, "the incomplete factorization failed");
  factor_prepare(&it->factor, false, 1);
  const SymmetryReport symmetry = cholesky_inspect(device, &matrix, 1, false, 0);
  EXPECT(cholesky_analyse(&it->cholesky, device, &matrix, NULL), "the Cholesky factor does not fit");
  EXPECT(cholesky_compute(&it->cholesky, &matrix, &symmetry, pivoting).verdict == PIVOTS_PASSED, "the Cholesky factorization failed");
  const AmgOptions options = {.threshold = 0.25, .coarsest_rows = 100, .steps = 2, .visits = 1};
  EXPECT(hierarchy_build(&it->hierarchy, device, &matrix, 1, (Modes){0}, &options).verdict == AMG_READY, "multigrid's set-up failed");
  hierarchy_prepare(&it->hierarchy, true);
  it->input = ARENA_NEW(&it->arena, Scalar, ROWS);
  it->results = ARENA_NEW(&it->arena, Scalar, RESULTS);
  it->host_slots = arena_allocate(&it->arena, MEMORY_PINNED, sizeof(Scalar) * (RESULTS - SLOTS));
  EXPECT(!device->status, "%s", device->message);
  return 0;
}

static void IterationClose(Iteration *it)
{
  hierarchy_free(&it->hierarchy);
  cholesky_free(&it->cholesky);
  factor_free(&it->factor);
  arena_release(&it->arena);
}

/* Uploads a new input, and clears the results. */
static void IterationReset(Iteration *it, int seed)
{
  static Scalar input[ROWS];
  const Scalar one = 1;

  for (int row = 0; row < ROWS; row++) input[row] = Uniform(seed, row, 0);
  device_upload(it->arena.device, it->input, input, sizeof input);
  device_fill(it->arena.device, it->results, 0, sizeof(Scalar) * RESULTS);
  device_upload(it->arena.device, it->results + SLOTS, &one, sizeof one);
}

/* Queues the work, and does not wait for it. */
static void IterationQueue(Iteration *it)
{
  Scalar *multiplied = it->results + MULTIPLIED, *preconditioned = it->results + PRECONDITIONED, *solved = it->results + SOLVED;
  VectorTask pass = {.first_slot = 1, .length = ROWS, .slots = it->results + SLOTS, .host_slots = it->host_slots};

  pass.updates[0].to = it->results + UPDATED;
  pass.updates[0].terms[0] = (Term){{.constant = 2}, solved};
  pass.updates[0].terms[1] = (Term){{.constant = -1}, preconditioned};
  pass.dots[0].a = pass.dots[0].b = pass.dots[1].a = it->results + UPDATED;
  pass.dots[1].b = multiplied;
  product_apply(it->arena.device, &it->product, it->input, NULL, multiplied);
  factor_apply(&it->factor, (Application){0}, 1, (Columns){multiplied, ROWS}, (Columns){preconditioned, ROWS});
  cholesky_solve(&it->cholesky, false, 1, (Columns){multiplied, ROWS}, (Columns){solved, ROWS});
  hierarchy_apply(&it->hierarchy, false, multiplied, it->results + CYCLED);
  hierarchy_apply(&it->hierarchy, true, multiplied, it->results + CYCLED + ROWS);
  DEVICE_LAUNCH(it->arena.device, vector_pass, &pass);
}

/* Downloads the results, and checks that they come from this seed's input: the exact solve undoes the product. */
static PetscErrorCode IterationRead(Iteration *it, int seed, Scalar results[RESULTS])
{
  Device *device = it->arena.device;

  device_download(device, results, it->results, sizeof(Scalar) * RESULTS);
  EXPECT(!device->status, "%s", device->message);
  for (int row = 0; row < ROWS; row++) EXPECT(magnitude(results[SOLVED + row] - Uniform(seed, row, 0)) < 1e-10, "row %d is wrong", row);
  EXPECT(REAL_PART(results[SLOTS + 1]) > 0 && it->host_slots[1] == results[SLOTS + 1], "the dot product has not arrived");
  return 0;
}
