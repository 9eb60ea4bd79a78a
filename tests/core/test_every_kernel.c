/* One small run through each kind of kernel, for compute-sanitizer, under which the other tests take too long. */
#include "coloring.h"
#include "columns.h"
#include "compare.h"
#include "deep_matrices.h"
#include "exact.h"
#include "gpuaij.h"
#include "lattices.h"

static PetscErrorCode products_and_incomplete_factors(void)
{
  const Shape shapes[] = {
      {.rows = 1500, .long_rows = 1}, {.rows = 100, .bs = 3}, {.rows = 60, .bs = 4, .holes = 0.05}, {.rows = 12, .bs = 18}};

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < COUNT(shapes); i++) {
    Twins t = {0};

    PetscCall(RandomMatrix(shapes[i], &t.A));
    PetscCall(Twin(t.A, MATGPUAIJ, &t.G));
    PetscCall(ExpectSameProducts(t.G, t.A));
    PetscCall(CompareOn(t.A, (Comparison){.pc = "ilu"}));
    PetscCall(CompareOn(t.A, (Comparison){.pc = "ilu", .our_options = "-pc_gpuilu_precision single", .tolerance = 1e-5}));
    PetscCall(NewKSP(t.G, &t.ksp, "-ksp_type preonly -pc_type gpuilu"));
    PetscCall(ExpectColumns(t.ksp, t.A, 1e-12));
    PetscCall(TwinsDestroy(&t));
  }
  PetscCall(Compare((Shape){.rows = 200, .hermitian = PETSC_TRUE}, (Comparison){.pc = "icc", .options = "-pc_factor_levels 1"}));
  return 0;
}

static PetscErrorCode sweeps_by_pencils(void)
{
  PetscCall(GpuaijInitializePackage());
  for (int bs = 1; bs <= 4; bs += 3) {
    Mat A;

    PetscCall(BoxMatrix((Box){{150, 6, 6}, bs}, &A));
    PetscCall(CompareOn(A, (Comparison){.pc = "ilu", .view = "in pencil order"}));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* The dense matrix needs more colours than a word holds. */
static PetscErrorCode colourings_and_krylov_methods(void)
{
  const char *const solvers[] = {"gpucg -pc_type jacobi", "gpubcgs -pc_type gpuilu -pc_factor_mat_ordering_type levelcolor",
                                 "gpugmres -pc_type gpuilu -pc_gpuilu_variant dilu -pc_factor_mat_ordering_type multicolor",
                                 "gpugmres -pc_type none"};

  PetscCall(GpuaijInitializePackage());
  for (int dense = 0; dense < 2; dense++) {
    Twins t = {0};

    PetscCall(RandomMatrix((Shape){.rows = 90, .per_row = dense ? 900 : 4, .hermitian = PETSC_TRUE}, &t.A));
    PetscCall(Twin(t.A, MATGPUAIJ, &t.G));
    for (int distance = 1; distance <= 2; distance++) PetscCall(ExpectGoodColoring(t.G, t.A, distance, &(PetscInt){0}));
    for (int i = 0; !dense && i < COUNT(solvers); i++) {
      KSPConvergedReason reason;
      PetscReal residual;

      PetscCall(KSPDestroy(&t.ksp));
      PetscCall(NewKSP(t.G, &t.ksp, "-ksp_type %s", solvers[i]));
      PetscCall(Solve(t.ksp, t.A, &reason, NULL, &residual));
      EXPECT(reason > 0 && residual < 2e-5, "%s ended at %g", solvers[i], (double)residual);
    }
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* A penalty row has the rows weighted, and a tolerance below rounding brings in the product of magnitudes. */
static PetscErrorCode checks_of_solutions(void)
{
  const Shape shapes[] = {{.rows = 1500, .long_rows = 1}, {.rows = 40, .bs = 3}, {.rows = 8, .bs = 18}};

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < COUNT(shapes); i++) {
    KSPConvergedReason reason;
    PetscReal residual;
    Twins t = {0};

    PetscCall(RandomMatrix(shapes[i], &t.A));
    PetscCall(SetEntry(t.A, 7, 7, 1e20));
    PetscCall(NewKSP(t.A, &t.ksp, "-ksp_type gpubcgs -ksp_rtol 1e-18 -pc_type gpuilu"));
    PetscCall(Solve(t.ksp, t.A, &reason, NULL, &residual));
    EXPECT(reason > 0 && residual < 1e-13, "ended by %s at %g", KSPConvergedReasons[reason], (double)residual);
    PetscCall(ExpectInView(t.ksp, "rounding allows no less"));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* Rows that sum to zero, a saddle point with rounding on one side, and a diagonal entry that is only rounding. */
static PetscErrorCode checks_of_factors(void)
{
  const struct {
    PetscReal values[9];
    const char *options, *text;
  } cases[] = {{{1, -1, 0, -1, 2, -1, 0, -1, 1}, DIRECT " -pc_factor_shift_type inblocks", "has no solution"},
               {{0, 1, 1e-19, 1, 2, 0, 0, 0, 2}, DIRECT, "indefinite"},
               {{1e-19, 1, 0, 1, 2, 0, 0, 0, 2}, "-pc_type gpuilu", "zero pivot in row 0"}};

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < COUNT(cases); i++) {
    Twins t = {0};

    PetscCall(DenseAsAIJ(3, 1, cases[i].values, &t.A));
    PetscCall(NewKSP(t.A, &t.ksp, "%s", cases[i].options));
    PetscCall(ExpectFailure(t.ksp, cases[i].text));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The kernel matrix's diagonal tiles are not inverted. */
static PetscErrorCode cholesky(void)
{
  PetscCall(GpuaijInitializePackage());
  for (int kernel = 0; kernel < 2; kernel++) {
    Twins t = {0};

    PetscCall(kernel ? KernelMatrix(100, &t.A) : GridMatrix(11, 27, &t.A));
    PetscCall(Twin(t.A, MATGPUAIJ, &t.G));
    PetscCall(NewKSP(t.G, &t.ksp, DIRECT));
    PetscCall(ExpectExact(t.ksp, t.A));
    PetscCall(ExpectColumns(t.ksp, t.A, kernel ? 1e-2 : 1e-12));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* A hub has a long row, the truss has given modes, and the chain outlasts the rounds of the natural order. Each hierarchy gets new
   values, and is applied in both directions. */
static PetscErrorCode multigrid(void)
{
  const struct {
    Lattice lattice;
    const char *options;
  } cases[] = {{{{60, 55}, .hubs = 1, .jump = 100}, ""},
               {{{6, 5, 4}, .truss = PETSC_TRUE}, "-pc_gpuamg_precision double"},
               {{{12, 11}, .bs = 2, .wind = 1}, "-mg_levels_pc_type ilu -pc_gpuamg_coarse_eq_limit 20"},
               {{{6, 5}, .bs = 10}, "-pc_mg_cycle_type w -pc_gpuamg_coarse_eq_limit 30"},
               {{{400}}, ""}};

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < COUNT(cases); i++) {
    Twins t = {0};
    Vec b, x;

    PetscCall(LatticeMatrix(cases[i].lattice, &t.A));
    if (cases[i].lattice.truss) PetscCall(AttachRigidBodyModes(cases[i].lattice, t.A));
    PetscCall(NewKSP(t.A, &t.ksp, "-ksp_type gpugmres -ksp_rtol 1e-3 -ksp_max_it 15 -pc_type gpuamg %s", cases[i].options));
    PetscCall(KSPSetErrorIfNotConverged(t.ksp, PETSC_TRUE));
    PetscCall(MatCreateVecs(t.A, &x, &b));
    PetscCall(FillVector(b, 1));
    PetscCall(KSPSolve(t.ksp, b, x));
    PetscCall(MatScale(t.A, 2));
    PetscCall(KSPSolveTranspose(t.ksp, b, x));
    PetscCall(ExpectInView(t.ksp, "1 with new values only"));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The reused product keeps an entry that it does not fill. */
static PetscErrorCode products_of_sparse_matrices(void)
{
  Twins t = {0}, product = {0};

  PetscCall(GpuaijInitializePackage());
  PetscCall(RandomMatrix((Shape){.rows = 60, .bs = 2, .band = 2}, &t.A));
  PetscCall(Twin(t.A, MATGPUAIJ, &t.G));
  PetscCall(MatPtAP(t.A, t.A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product.A));
  PetscCall(MatPtAP(t.G, t.G, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &product.G));
  PetscCall(SetEntry(product.G, 0, 60, 1));
  PetscCall(MatPtAP(t.G, t.G, MAT_REUSE_MATRIX, PETSC_DEFAULT, &product.G));
  PetscCall(ExpectSameProducts(product.G, product.A));
  PetscCall(TwinsDestroy(&product));
  return TwinsDestroy(&t);
}

static PetscErrorCode assembly_and_edits(void)
{
  enum { ROWS = 70 };
  static PetscScalar dense[ROWS * ROWS];
  PetscInt rows[] = {0, 69, 69, 30}, cols[] = {69, 0, 0, 30};
  Twins t = {0};
  Vec scale;

  PetscCall(GpuaijInitializePackage());
  for (int k = 0; k < ROWS * ROWS; k++) dense[k] = k % (ROWS + 1) == 0 || k % 13 == 0 ? 1 + k : 0;
  for (int order = GPUAIJ_COLUMN_MAJOR; order <= GPUAIJ_ROW_MAJOR; order++) {
    PetscCall(MatCreateGpuaijFromDense(PETSC_COMM_SELF, (GpuaijOrder)order, ROWS, ROWS, ROWS, ROWS, dense, ROWS, 0, &t.G));
    PetscCall(Twin(t.G, MATAIJ, &t.A));
    PetscCall(MatCreateVecs(t.A, &scale, NULL));
    PetscCall(FillVector(scale, 1));
    for (int step = 0; step < 8; step++) {
      Mat M = step % 2 ? t.A : t.G;

      if (step / 2 == 0) PetscCall(MatDiagonalScale(M, scale, scale));
      if (step / 2 == 1) PetscCall(MatShift(M, 2));
      if (step / 2 == 2) PetscCall(MatScale(M, 3));
      if (step / 2 == 3) PetscCall(MatSetPreallocationCOO(M, COUNT(rows), rows, cols));
      if (step / 2 == 3) PetscCall(MatSetValuesCOO(M, dense, INSERT_VALUES));
      if (step % 2) PetscCall(ExpectSameProducts(t.G, t.A));
    }
    PetscCall(VecDestroy(&scale));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(products_and_incomplete_factors), CASE(sweeps_by_pencils), CASE(colourings_and_krylov_methods), CASE(cholesky), CASE(multigrid),
     CASE(checks_of_solutions), CASE(checks_of_factors), CASE(products_of_sparse_matrices), CASE(assembly_and_edits))
