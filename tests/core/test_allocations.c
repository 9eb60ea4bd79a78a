/* Each allocation on the device fails in turn: the error is clear, the objects work afterwards, and nothing leaks. Work that is
   repeated allocates nothing.

   This program holds the library's own objects, so that it can stand between them and the executor. */
#include "iteration.h"
#include "plugin/sys/device.h"
#include "support.h"

static struct {
  const Executor *real;
  Executor spy;
  int countdown; /* the allocation that brings this to zero fails */
  int live, made;
} watch;

static void *Allocate(Device *device, Memory memory, size_t bytes)
{
  void *pointer = --watch.countdown == 0 ? NULL : watch.real->allocate(device, memory, bytes);
  watch.made++;
  watch.live += pointer != NULL;
  return pointer;
}

static void Release(Device *device, Memory memory, void *pointer)
{
  watch.live--;
  watch.real->release(device, memory, pointer);
}

static PetscErrorCode StartWatching(void)
{
  Device *device;

  if (watch.real) return 0;
  PetscCall(GpuaijInitializePackage());
  PetscCall(DeviceGet(&device));
  watch.real = device->executor;
  watch.spy = *watch.real;
  watch.spy.allocate = Allocate;
  watch.spy.release = Release;
  device->executor = &watch.spy;
  return 0;
}

typedef struct {
  Twins t;
  Mat made;
  Vec b, x;
  MatColoring colorer;
} Objects;

typedef struct {
  PetscErrorCode (*run)(Objects *); /* leaves its result in x */
  Shape shape;
  MatType type;
  const char *options;
  PetscBool on_first_rank; /* where gpucholesky works; otherwise the last rank fails */
} Work;

static PetscErrorCode Multiply(Objects *o)
{
  PetscCall(MatMult(o->t.G, o->b, o->x));
  PetscCall(MatMultTransposeAdd(o->t.G, o->b, o->x, o->x));
  return 0;
}

static PetscErrorCode MultiplySparse(Objects *o)
{
  PetscCall(MatDestroy(&o->made));
  PetscCall(MatPtAP(o->t.G, o->t.G, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &o->made));
  PetscCall(MatMult(o->made, o->b, o->x));
  return 0;
}

/* A new entry gives the reused product another pattern. After a failure it is formed again in the same matrix. */
static PetscErrorCode MultiplySparseAgain(Objects *o)
{
  if (!o->made) {
    const int countdown = watch.countdown;

    watch.countdown = 0;
    PetscCall(MatPtAP(o->t.G, o->t.G, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &o->made));
    PetscCall(MatSetOption(o->t.G, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
    PetscCall(SetEntry(o->t.G, 0, 30, 1));
    PetscCall(Assemble(o->t.G));
    watch.countdown = countdown;
  }
  PetscCall(MatPtAP(o->t.G, o->t.G, MAT_REUSE_MATRIX, PETSC_DEFAULT, &o->made));
  PetscCall(MatMult(o->made, o->b, o->x));
  return 0;
}

/* With the same patterns, a product that fails leaves the result as it was. */
static PetscErrorCode MultiplySparseInPlace(Objects *o)
{
  const int countdown = watch.countdown;
  PetscReal before, after;

  watch.countdown = 0;
  if (!o->made) PetscCall(MatPtAP(o->t.G, o->t.G, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &o->made));
  PetscCall(MatNorm(o->made, NORM_1, &before));
  watch.countdown = countdown;
  const PetscErrorCode error = MatPtAP(o->t.G, o->t.G, MAT_REUSE_MATRIX, PETSC_DEFAULT, &o->made);
  PetscCall(MatNorm(o->made, NORM_1, &after));
  EXPECT(after == before, "the norm was %g and is %g", (double)before, (double)after);
  PetscCall(error);
  PetscCall(MatMult(o->made, o->b, o->x));
  return 0;
}

static PetscErrorCode Precondition(Objects *o)
{
  PetscCall(PCSetUp(PCOf(o->t.ksp)));
  PetscCall(PCSetUpOnBlocks(PCOf(o->t.ksp)));
  PetscCall(PCApplyTranspose(PCOf(o->t.ksp), o->b, o->x));
  return 0;
}

/* The nodes lie on a parabola. */
static PetscErrorCode PreconditionWithModes(Objects *o)
{
  PetscReal places[60];
  PetscInt rows;

  PetscCall(VecGetLocalSize(o->b, &rows));
  for (int i = 0; i < rows; i++) places[i] = i % 2 ? i * i : i;
  PetscCall(PCSetCoordinates(PCOf(o->t.ksp), 2, rows / 2, places));
  return Precondition(o);
}

/* Three columns need more room than the factor has kept for one. */
static PetscErrorCode PreconditionColumns(Objects *o)
{
  PetscInt rows;
  Mat B, X;

  PetscCall(PCSetUp(PCOf(o->t.ksp)));
  PetscCall(PCSetUpOnBlocks(PCOf(o->t.ksp)));
  PetscCall(VecGetLocalSize(o->b, &rows));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, 3, NULL, &B));
  PetscCall(MatSetRandom(B, NULL));
  PetscCall(MatDuplicate(B, MAT_DO_NOT_COPY_VALUES, &X));
  const PetscErrorCode error = PCMatApply(PCOf(o->t.ksp), B, X);
  if (!error) PetscCall(MatGetColumnVector(X, o->x, 2));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&X));
  return error;
}

static PetscErrorCode Iterate(Objects *o)
{
  return KSPSolve(o->t.ksp, o->b, o->x);
}

static PetscErrorCode Color(Objects *o)
{
  ISColoring coloring;
  PetscInt colors;

  if (!o->colorer) PetscCall(MatColoringCreate(o->t.G, &o->colorer));
  PetscCall(MatColoringSetType(o->colorer, MATCOLORINGGPU));
  PetscCall(MatColoringApply(o->colorer, &coloring));
  PetscCall(ISColoringGetColors(coloring, NULL, &colors, NULL));
  PetscCall(ISColoringDestroy(&coloring));
  PetscCall(VecSet(o->x, (PetscReal)colors));
  return 0;
}

static PetscErrorCode AssembleOnDevice(Objects *o)
{
  PetscInt rows[] = {0, 59, 59, 30}, cols[] = {59, 0, 0, 30};
  const PetscScalar values[] = {1, 2, 3, 4};

  PetscCall(MatSetPreallocationCOO(o->t.G, COUNT(rows), rows, cols));
  PetscCall(MatSetValuesCOO(o->t.G, values, INSERT_VALUES));
  PetscCall(MatMult(o->t.G, o->b, o->x));
  return 0;
}

static PetscErrorCode CreateFromArrays(Objects *o)
{
  PetscInt rows, start[61], col[2000];
  PetscScalar values[3600] = {1, 2};

  PetscCall(MatGetLocalSize(o->t.A, &rows, NULL));
  PetscCall(MatDestroy(&o->made));
  PetscCall(MatCreateGpuaijFromDense(PETSC_COMM_WORLD, GPUAIJ_ROW_MAJOR, rows, rows, 60, 60, values, 60, 0, &o->made));
  PetscCall(MatDestroy(&o->made));
  PetscCall(MatGpuaijGetCSR(o->t.G, 1, start, col, values));
  PetscCall(MatCreateGpuaijFromCSR(PETSC_COMM_WORLD, rows, rows, 60, 60, 1, start, col, values, &o->made));
  PetscCall(MatGpuaijSetValues(o->made, values));
  PetscCall(MatMult(o->made, o->b, o->x));
  return 0;
}

/* PETSc leaves the vectors of a call that failed locked. */
static PetscErrorCode RunWork(const Work *work, Objects *o, PetscErrorCode *error)
{
  PetscCall(VecDestroy(&o->b));
  PetscCall(VecDestroy(&o->x));
  PetscCall(MatCreateVecs(o->t.G, &o->x, &o->b));
  PetscCall(FillVector(o->b, 1));
  PetscCall(CatchErrors());
  *error = work->run(o);
  if (*error) PetscCall(ExpectCaught(*error, "memory: "));
  else PetscCall(PetscPopErrorHandler());
  return 0;
}

/* Fails one rank's allocation of that number; 0 fails none. `result` is NULL the first time. */
static PetscErrorCode Trial(const Work *work, int number, Vec *result, PetscBool *reached)
{
  PetscErrorCode error;
  Objects o = {0};
  int failed;

  PetscCall(RandomMatrix(work->shape, &o.t.A));
  PetscCall(Twin(o.t.A, work->type ? work->type : MATGPUAIJ, &o.t.G));
  PetscCall(NewKSP(o.t.G, &o.t.ksp, "%s", work->options ? work->options : ""));
  watch.countdown = rank == (work->on_first_rank ? 0 : ranks - 1) ? number : 0;
  PetscCall(RunWork(work, &o, &error));
  failed = error != 0;
  watch.countdown = 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  EXPECT(failed == 0 || (failed == ranks && error == PETSC_ERR_MEM), "allocation %d: error %d, on %d ranks", number, (int)error, failed);
  *reached = (PetscBool)(failed > 0);
  if (failed && number % 2) PetscCall(RunWork(work, &o, &error));
  if (!failed || number % 2) {
    EXPECT(!error, "after allocation %d failed, a second attempt fails too", number);
    if (*result) PetscCall(ExpectIdentical(o.x, *result));
    else PetscCall(PetscObjectReference((PetscObject)(*result = o.x)));
  }
  PetscCall(VecDestroy(&o.b));
  PetscCall(VecDestroy(&o.x));
  if (o.colorer) PetscCall(MatColoringDestroy(&o.colorer));
  PetscCall(MatDestroy(&o.made));
  PetscCall(TwinsDestroy(&o.t));
  return 0;
}

static PetscErrorCode FailEachAllocation(Work work)
{
  PetscBool reached;
  Vec result = NULL;
  int number = 0;

  PetscCall(StartWatching());
  work.shape.rows = 60 / PetscMax(work.shape.bs, 1);
  PetscCall(Trial(&work, 0, &result, &reached));
  const int live = watch.live;
  do {
    PetscCall(Trial(&work, ++number, &result, &reached));
    EXPECT(watch.live == live, "%d allocations were left behind when number %d failed", watch.live - live, number);
  } while (reached);
  EXPECT(number > 3, "only %d allocations were failed", number - 1);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d allocations: %s\n", number - 1, work.options ? work.options : ""));
  PetscCall(VecDestroy(&result));
  return 0;
}

static PetscErrorCode in_products(void)
{
  PetscCall(FailEachAllocation((Work){Multiply}));
  PetscCall(FailEachAllocation((Work){Multiply, {.bs = 3, .holes = 0.05}}));
  return 0;
}

static PetscErrorCode in_products_of_sparse_matrices(void)
{
  SKIP_UNLESS(ranks == 1, "parallel products run on the host");
  PetscCall(FailEachAllocation((Work){MultiplySparse, {.bs = 2, .band = 1}}));
  PetscCall(FailEachAllocation((Work){MultiplySparse, {.bs = 3, .holes = 0.05}}));
  PetscCall(FailEachAllocation((Work){MultiplySparseAgain, {.band = 1}}));
  PetscCall(FailEachAllocation((Work){MultiplySparseInPlace, {.band = 1}}));
  return 0;
}

static PetscErrorCode in_incomplete_factors(void)
{
  PetscCall(FailEachAllocation((Work){Precondition, .options = "-pc_type gpuilu"}));
  PetscCall(FailEachAllocation((Work){PreconditionColumns, .options = "-pc_type gpuilu"}));
  PetscCall(
      FailEachAllocation((Work){Precondition, {.bs = 2}, MATBAIJ, "-pc_type gpuilu -pc_factor_levels 1 -pc_gpuilu_precision single"}));
  PetscCall(FailEachAllocation((Work){Precondition, {.hermitian = PETSC_TRUE}, NULL, "-pc_type gpuicc -pc_factor_mat_ordering_type rcm"}));
  return 0;
}

static PetscErrorCode in_cholesky(void)
{
  PetscCall(FailEachAllocation((Work){Precondition, {.hermitian = PETSC_TRUE}, NULL, "-pc_type gpucholesky", PETSC_TRUE}));
  PetscCall(FailEachAllocation((Work){PreconditionColumns, {.hermitian = PETSC_TRUE}, NULL, "-pc_type gpucholesky", PETSC_TRUE}));
  PetscCall(FailEachAllocation((Work){Iterate, {.hermitian = PETSC_TRUE}, NULL, "-ksp_type gpucg -pc_type gpucholesky"}));
  return 0;
}

static PetscErrorCode in_multigrid(void)
{
  PetscCall(FailEachAllocation((Work){Precondition, {.band = 3}, NULL, "-pc_type gpuamg -pc_gpuamg_coarse_eq_limit 15"}));
  PetscCall(FailEachAllocation((Work){PreconditionWithModes,
                                      {.bs = 2, .band = 3, .hermitian = PETSC_TRUE},
                                      NULL,
                                      "-pc_type gpuamg -pc_gpuamg_coarse_eq_limit 24 -mg_levels_pc_type icc"}));
  return 0;
}

static PetscErrorCode in_krylov_methods(void)
{
  PetscCall(FailEachAllocation((Work){Iterate, .options = "-ksp_type gpugmres -pc_type gpuilu -pc_factor_mat_ordering_type multicolor"}));
  PetscCall(FailEachAllocation((Work){Iterate, .options = "-ksp_type gpubcgs -pc_type gpuilu -pc_factor_mat_ordering_type levelcolor"}));
  PetscCall(FailEachAllocation((Work){Iterate, {.hermitian = PETSC_TRUE}, NULL, "-ksp_type gpucg -pc_type jacobi"}));
  return 0;
}

/* The first transposed application allocates. Ranks that did not fail can only name the operation. */
static PetscErrorCode in_petscs_krylov_methods(void)
{
  Objects o = {0};

  PetscCall(StartWatching());
  PetscCall(RandomMatrix((Shape){.rows = 60}, &o.t.A));
  PetscCall(NewKSP(o.t.A, &o.t.ksp, "-ksp_type gmres -pc_type gpuilu"));
  PetscCall(MatCreateVecs(o.t.A, &o.x, &o.b));
  PetscCall(FillVector(o.b, 1));
  PetscCall(KSPSolve(o.t.ksp, o.b, o.x));
  watch.countdown = rank == ranks - 1;
  EXPECT_ERROR(KSPSolveTranspose(o.t.ksp, o.b, o.x), "while applying a factor");
  PetscCall(VecDestroy(&o.b));
  PetscCall(VecDestroy(&o.x));
  PetscCall(TwinsDestroy(&o.t));
  return 0;
}

static PetscErrorCode in_colouring(void)
{
  return FailEachAllocation((Work){Color});
}

static PetscErrorCode in_assembly(void)
{
  PetscCall(FailEachAllocation((Work){AssembleOnDevice}));
  PetscCall(FailEachAllocation((Work){CreateFromArrays}));
  return 0;
}

static PetscErrorCode applications_allocate_nothing(void)
{
  static Scalar results[RESULTS];
  Device *device;
  Iteration it;

  PetscCall(StartWatching());
  PetscCall(DeviceGet(&device));
  PetscCall(IterationOpen(&it, device));
  watch.made = 0;
  IterationReset(&it, 1);
  IterationQueue(&it);
  PetscCall(IterationRead(&it, 1, results));
  EXPECT(watch.made == 0, "%d allocations were made", watch.made);
  IterationClose(&it);
  return 0;
}

static PetscErrorCode SolveTwice(const char pc_type[])
{
  KSPConvergedReason reason;
  Objects o = {0};

  PetscCall(StartWatching());
  PetscCall(GridMatrix(8, 7, &o.t.A));
  PetscCall(Twin(o.t.A, MATGPUAIJ, &o.t.G));
  PetscCall(NewKSP(o.t.G, &o.t.ksp, "-ksp_type gpucg -pc_type %s", pc_type));
  PetscCall(MatCreateVecs(o.t.G, &o.x, &o.b));
  for (int solve = 1; solve <= 2; solve++) {
    PetscCall(FillVector(o.b, solve));
    watch.made = 0;
    PetscCall(KSPSolve(o.t.ksp, o.b, o.x));
    PetscCall(KSPGetConvergedReason(o.t.ksp, &reason));
    EXPECT(reason > 0 && (watch.made > 0) == (solve == 1), "solve %d made %d allocations, and ended for reason %d", solve, watch.made,
           reason);
  }
  PetscCall(VecDestroy(&o.b));
  PetscCall(VecDestroy(&o.x));
  PetscCall(TwinsDestroy(&o.t));
  return 0;
}

static PetscErrorCode a_second_solve_allocates_nothing(void)
{
  PetscCall(SolveTwice(PCGPUILU));
  PetscCall(SolveTwice(PCGPUAMG));
  return 0;
}

MAIN(CASE(in_products), CASE(in_products_of_sparse_matrices), CASE(in_incomplete_factors), CASE(in_cholesky), CASE(in_multigrid),
     CASE(in_krylov_methods), CASE(in_petscs_krylov_methods), CASE(in_colouring), CASE(in_assembly), CASE(applications_allocate_nothing),
     CASE(a_second_solve_allocates_nothing))
