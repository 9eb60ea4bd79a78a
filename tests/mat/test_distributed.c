/* A distributed matrix, its halo and a factorization, all made from plain arrays without a Mat.

   The matrix is tridiagonal, with the rows (-1, 4, -2). Each rank has ROWS rows, except that the second has none. */
#include "gpu/ilu/factor.h"
#include "plugin/mat/distributed.h"
#include "support.h"

enum { ROWS = 6, MOST_ENTRIES = 3 * ROWS };
static const double stencil[] = {-1, 4, -2};

typedef struct {
  Arena arena;
  PetscLayout layout;
  int rows, first, total; /* this rank's rows, the global number of the first, and the rows of all ranks */
  PetscInt colmap[2];
  int ghosts;
  Matrix blocks[2];
  Halo halo;
} Problem;

static Scalar *UploadScalars(Arena *arena, const Scalar host[], int count)
{
  Scalar *values = ARENA_NEW(arena, Scalar, count);

  device_upload(arena->device, values, host, sizeof *host * count);
  return values;
}

static Matrix MakeBlock(Problem *p, bool diagonal)
{
  int rowptr[ROWS + 1] = {0}, colidx[MOST_ENTRIES] = {0}, entries = 0;
  Scalar values[MOST_ENTRIES] = {0};

  for (int row = 0; row < p->rows; row++) {
    for (int col = row - 1; col <= row + 1; col++) {
      if (p->first + col < 0 || p->first + col >= p->total || (col >= 0 && col < p->rows) != diagonal) continue;
      colidx[entries] = diagonal ? col : col < 0 ? 0 : p->ghosts - 1;
      values[entries++] = stencil[col - row + 1];
    }
    rowptr[row + 1] = entries;
  }
  const Pattern pattern = pattern_upload(&p->arena, p->rows, diagonal ? p->rows : p->ghosts, rowptr, colidx);
  const Matrix block = matrix_new(&p->arena, pattern, 1, STORE_DOUBLE);
  device_upload(p->arena.device, block.values, values, sizeof *values * entries);
  return block;
}

static PetscErrorCode ProblemCreate(Problem *p)
{
  *p = (Problem){.rows = rank == 1 ? 0 : ROWS};
  PetscCall(GpuaijInitializePackage());
  PetscCall(DeviceGet(&p->arena.device));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_WORLD, p->rows, PETSC_DETERMINE, 1, &p->layout));
  p->first = (int)p->layout->rstart;
  p->total = (int)p->layout->N;
  if (p->rows && p->first > 0) p->colmap[p->ghosts++] = p->first - 1;
  if (p->rows && p->first + p->rows < p->total) p->colmap[p->ghosts++] = p->first + p->rows;
  for (int i = 0; i < 2; i++) p->blocks[i] = MakeBlock(p, i == 0);
  PetscCall(HaloSetUp(&p->halo, p->layout, p->ghosts, 1, p->colmap));
  return 0;
}

static PetscErrorCode ProblemDestroy(Problem *p)
{
  PetscCall(DeviceCheck(PETSC_COMM_WORLD, "testing"));
  PetscCall(HaloReset(&p->halo));
  PetscCall(PetscLayoutDestroy(&p->layout));
  arena_release(&p->arena);
  return 0;
}

/* Entry i of the vector that the cases use. Its products are exact. */
static double Known(PetscInt i)
{
  return (double)(i * i + 1);
}

/* A row of the product with that vector, over the global columns from `begin` to `end`. */
static double KnownProduct(int row, int begin, int end)
{
  double sum = 0;

  for (int col = PetscMax(row - 1, begin); col < PetscMin(row + 2, end); col++) sum += stencil[col - row + 1] * Known(col);
  return sum;
}

static Scalar *UploadKnown(Problem *p)
{
  Scalar host[ROWS] = {0};

  for (int i = 0; i < p->rows; i++) host[i] = Known(p->first + i);
  return UploadScalars(&p->arena, host, p->rows);
}

/* Each entry is its own global number. */
static int *UploadNumbers(Problem *p)
{
  int host[ROWS] = {0};

  for (int i = 0; i < p->rows; i++) host[i] = p->first + i;
  return arena_upload_ints(&p->arena, host, p->rows);
}

/* The ghosts of this halo are the first and the last row of all, on every rank. So each goes to several ranks, the empty one among them. */
static PetscErrorCode SetUpEnds(const Problem *p, Halo *ends)
{
  *ends = (Halo){0};
  return HaloSetUp(ends, p->layout, 2, 1, (PetscInt[]){0, p->total - 1});
}

static PetscErrorCode ExpectEnds(Problem *p, const Halo *ends)
{
  const int *got = arena_download_ints(&p->arena, ends->ghosts.device, 2);

  EXPECT(got && got[0] == 0 && got[1] == p->total - 1, "the ghosts do not hold their owners' integers");
  return 0;
}

static PetscErrorCode the_product_is_the_known_one(void)
{
  Scalar got[ROWS] = {0};
  Problem p;

  PetscCall(ProblemCreate(&p));
  const DistributedMatrix A = DistributedMatrixFromBlocks(&p.arena, &p.blocks[0], &p.blocks[1], &p.halo);
  Scalar *y = ARENA_NEW(&p.arena, Scalar, p.rows);
  PetscCall(DistributedMultiply(&A, UploadKnown(&p), NULL, y));
  device_download(p.arena.device, got, y, sizeof *y * p.rows);
  for (int i = 0; i < p.rows; i++) EXPECT(got[i] == KnownProduct(p.first + i, 0, p.total), "row %d is wrong", p.first + i);
  PetscCall(ProblemDestroy(&p));
  return 0;
}

static PetscErrorCode integers_are_fetched_and_returned(void)
{
  const int sent[] = {1, -rank};
  Problem p;
  Halo ends;

  PetscCall(ProblemCreate(&p));
  PetscCall(SetUpEnds(&p, &ends));
  HaloFetchBegin(&ends, HALO_INTS, ends.shared_places, UploadNumbers(&p));
  PetscCall(HaloFetchEnd(&ends));
  PetscCall(ExpectEnds(&p, &ends));

  device_upload(p.arena.device, ends.ghosts.device, sent, sizeof sent);
  HaloReturnBegin(&ends, HALO_INTS);
  PetscCall(HaloReturnEnd(&ends, NULL, NULL));
  const int count = ends.shared.count;
  const int *places = arena_download_ints(&p.arena, ends.shared_places, count),
            *sums = arena_download_ints(&p.arena, ends.shared.device, count);
  EXPECT(count == (rank == 0) + (p.rows && p.first + p.rows == p.total), "%d entries are shared", count);
  for (int i = 0; i < count; i++)
    EXPECT(sums[i] == (p.first + places[i] == 0 ? ranks : -ranks * (ranks - 1) / 2), "row %d got the sum %d", p.first + places[i], sums[i]);
  PetscCall(HaloReset(&ends));
  PetscCall(ProblemDestroy(&p));
  return 0;
}

static PetscErrorCode two_halos_are_under_way_at_once(void)
{
  Scalar got[2] = {0};
  Problem p;
  Halo ends;

  PetscCall(ProblemCreate(&p));
  PetscCall(SetUpEnds(&p, &ends));
  const Scalar *x = UploadKnown(&p);
  const int *numbers = UploadNumbers(&p);
  HaloFetchBegin(&p.halo, HALO_SCALARS, p.halo.shared_places, x);
  HaloFetchBegin(&ends, HALO_INTS, ends.shared_places, numbers);
  PetscCall(HaloFetchEnd(&ends));
  PetscCall(HaloFetchEnd(&p.halo));
  PetscCall(ExpectEnds(&p, &ends));
  device_download(p.arena.device, got, p.halo.ghosts.device, sizeof *got * p.ghosts);
  for (int i = 0; i < p.ghosts; i++) EXPECT(got[i] == Known(p.colmap[i]), "ghost %d is wrong", i);
  PetscCall(HaloReset(&ends));
  PetscCall(ProblemDestroy(&p));
  return 0;
}

/* ILU(0) of a tridiagonal matrix is exact. */
static PetscErrorCode a_factorization_needs_no_mirror(void)
{
  Scalar host[ROWS] = {0};
  Factor factor = {0};
  Problem p;

  PetscCall(ProblemCreate(&p));
  for (int i = 0; i < p.rows; i++) host[i] = KnownProduct(p.first + i, p.first, p.first + p.rows);
  Scalar *b = UploadScalars(&p.arena, host, p.rows), *x = ARENA_NEW(&p.arena, Scalar, p.rows);
  factor_analyse(&factor, p.arena.device, &p.blocks[0].pattern, &(FactorOptions){.bs = 1});
  EXPECT(!factor_compute(&factor, &p.blocks[0], (Pivoting){0}).failed, "a pivot failed");
  factor_apply(&factor, (Application){0}, 1, (Columns){b}, (Columns){x});
  device_download(p.arena.device, host, x, sizeof *x * p.rows);
  for (int i = 0; i < p.rows; i++) EXPECT(PetscAbsScalar(host[i] / Known(p.first + i) - 1) < 1e-13, "row %d is wrong", p.first + i);
  factor_free(&factor);
  PetscCall(ProblemDestroy(&p));
  return 0;
}

MAIN(CASE(the_product_is_the_known_one), CASE(integers_are_fetched_and_returned), CASE(two_halos_are_under_way_at_once),
     CASE(a_factorization_needs_no_mirror))
