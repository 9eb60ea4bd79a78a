/* Where gpuamg cannot help it says so on every rank, names a remedy, and works again once the matrix is mended. */
#include "solves.h"

static const Lattice plate = {{40, 36}, .seed = 1};
static const char *const methods[] = {CG, "-ksp_type gmres -ksp_pc_side right " AMG};

/* Two solves in a row fail at once, and the view holds both texts. */
static PetscErrorCode ExpectRefusal(KSP ksp, const char cause[], const char remedy[])
{
  KSPConvergedReason reason;
  PetscInt iterations;

  for (int repeat = 0; repeat < 2; repeat++) {
    PetscCall(Solve(ksp, NULL, &reason, &iterations, NULL));
    EXPECT(reason == KSP_DIVERGED_PC_FAILED && iterations <= 1, "ended by %s after %d iterations", KSPConvergedReasons[reason],
           (int)iterations);
  }
  PetscCall(ExpectInView(ksp, "%s", cause));
  return ExpectInView(ksp, "%s", remedy);
}

/* The entry is spoilt before the first set-up, and again before a refresh. */
static PetscErrorCode ExpectEntryRefused(Lattice lattice, PetscInt row, PetscInt col, PetscScalar value, const char cause[])
{
  for (int i = 0; i < COUNT(methods); i++) {
    Twins t;

    PetscCall(OpenLattice(lattice, methods[i], &t));
    for (int round = 0; round < 2; round++) {
      PetscCall(SetEntry(t.G, row, col, value));
      PetscCall(ExpectRefusal(t.ksp, cause, "pc_type gpuilu"));
      PetscCall(MatCopy(t.A, t.G, SAME_NONZERO_PATTERN));
      PetscCall(ExpectSolved(t.ksp, t.A, 13));
    }
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode a_zero_on_the_diagonal_is_named_by_its_row(void)
{
  PetscCall(ExpectEntryRefused(plate, 1234, 1234, 0, "zero on the diagonal in row 1234,"));
  PetscCall(ExpectEntryRefused((Lattice){{20, 18}, .bs = 3}, 1000, 1000, 0, "zero on the diagonal in row 1000,"));
  return 0;
}

/* The last rows have no diagonal entry at all. */
static PetscErrorCode a_saddle_point_is_sent_to_fieldsplit(void)
{
  enum { NODES = 300, CONSTRAINTS = 20, ROWS = NODES + CONSTRAINTS };
  static PetscReal values[ROWS][ROWS];
  Twins t = {0};

  for (int i = 0; i < NODES; i++) values[i][i] = 2;
  for (int i = 1; i < NODES; i++) values[i][i - 1] = values[i - 1][i] = -1;
  for (int i = 0; i < CONSTRAINTS; i++) values[NODES + i][10 * i] = values[10 * i][NODES + i] = 1;
  if (ranks > 1) values[NODES][NODES - 1] = values[NODES - 1][NODES] = 1; /* inside the last rank's block */
  PetscCall(DenseAsAIJ(ROWS, 1, &values[0][0], &t.A));
  PetscCall(NewKSP(t.A, &t.ksp, GMRES));
  PetscCall(ExpectRefusal(t.ksp, "zero on the diagonal in row 300,", "pc_type fieldsplit"));
  return TwinsDestroy(&t);
}

static PetscErrorCode values_that_are_not_finite_are_reported(void)
{
  const Lattice lattices[] = {{{20, 18}}, {{14, 12}, .bs = 2}, {{10, 8}}};

  for (int i = 0; i < COUNT(lattices); i++) {
    PetscCall(ExpectEntryRefused(lattices[i], 70, 71, NAN, "non-finite values"));
    PetscCall(ExpectEntryRefused(lattices[i], 70, 70, NAN, "non-finite values"));
    PetscCall(ExpectEntryRefused(lattices[i], 70, 71, INFINITY, "non-finite values"));
    PetscCall(ExpectEntryRefused(lattices[i], 70, 70, INFINITY, "non-finite values"));
  }
  return 0;
}

static PetscErrorCode a_near_null_space_that_is_not_finite_is_reported(void)
{
  MatNullSpace space;
  Vec mode;
  Twins t;

  SKIP_UNLESS(!PetscDefined(USE_DEBUG), "PETSc refuses the vector itself");
  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(MatCreateVecs(t.G, &mode, NULL));
  PetscCall(VecSet(mode, 1));
  PetscCall(VecNormalize(mode, NULL));
  PetscCall(VecSetValue(mode, 700, NAN, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(mode));
  PetscCall(VecAssemblyEnd(mode));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &mode, &space));
  PetscCall(MatSetNearNullSpace(t.G, space));
  PetscCall(ExpectRefusal(t.ksp, "non-finite values", "near-null space"));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&mode));
  return TwinsDestroy(&t);
}

/* Helmholtz's equation, with from ten to three nodes for each wave. */
static PetscErrorCode a_strongly_indefinite_matrix_is_refused(void)
{
  const double shifts[] = {-0.4, -1.5, -3.7};

  for (int i = 0; i < COUNT(shifts); i++) {
    Twins t;

    PetscCall(OpenLattice((Lattice){{90, 90}}, GMRES, &t));
    PetscCall(MatShift(t.G, shifts[i]));
    PetscCall(ExpectRefusal(t.ksp, "strongly indefinite", "pc_type gpuilu"));
    PetscCall(MatCopy(t.A, t.G, SAME_NONZERO_PATTERN));
    if (i == 0) PetscCall(ExpectSolved(t.ksp, t.A, 16));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode a_few_negative_eigenvalues_are_left_to_the_krylov_method(void)
{
  Mat A;

  SKIP_UNLESS(ranks == 1, "block Jacobi converges too slowly");
  PetscCall(LatticeMatrix(plate, &A));
  PetscCall(MatShift(A, -0.02));
  PetscCall(ExpectSolvedWith(A, GMRES, 23));
  return MatDestroy(&A);
}

static PetscErrorCode a_failure_is_an_error_if_that_is_asked_for(void)
{
  Twins t;

  PetscCall(OpenLattice(plate, CG " -ksp_error_if_not_converged", &t));
  PetscCall(SetEntry(t.G, 1234, 1234, 0));
  for (int repeat = 0; repeat < 2; repeat++) EXPECT_ERROR(KSPSetUp(t.ksp), "zero on the diagonal in row 1234,");
  PetscCall(MatCopy(t.A, t.G, SAME_NONZERO_PATTERN));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  return TwinsDestroy(&t);
}

static PetscErrorCode the_remedy_has_the_solvers_prefix(void)
{
  const char *prefix;
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(SetEntry(t.G, 0, 0, 0));
  PetscCall(KSPSetUp(t.ksp));
  PetscCall(KSPGetOptionsPrefix(t.ksp, &prefix));
  PetscCall(ExpectInView(t.ksp, "-%spc_type gpuilu", prefix));
  return TwinsDestroy(&t);
}

static PetscErrorCode a_rectangular_or_dense_matrix_is_refused(void)
{
  Twins t = {0};

  PetscCall(RandomMatrix((Shape){.rows = 300, .cols = 240}, &t.A));
  PetscCall(NewKSP(t.A, &t.ksp, AMG));
  EXPECT_ERROR(PCSetUp(PCOf(t.ksp)), "square");
  PetscCall(TwinsDestroy(&t));
  PetscCall(RandomMatrix((Shape){.rows = 30}, &t.A));
  PetscCall(Twin(t.A, MATDENSE, &t.G));
  PetscCall(NewKSP(t.G, &t.ksp, AMG));
  EXPECT_ERROR(PCSetUp(PCOf(t.ksp)), "dense");
  return TwinsDestroy(&t);
}

MAIN(CASE(a_zero_on_the_diagonal_is_named_by_its_row), CASE(a_saddle_point_is_sent_to_fieldsplit),
     CASE(values_that_are_not_finite_are_reported), CASE(a_strongly_indefinite_matrix_is_refused),
     CASE(a_few_negative_eigenvalues_are_left_to_the_krylov_method), CASE(a_failure_is_an_error_if_that_is_asked_for),
     CASE(the_remedy_has_the_solvers_prefix), CASE(a_rectangular_or_dense_matrix_is_refused),
     CASE(a_near_null_space_that_is_not_finite_is_reported))
