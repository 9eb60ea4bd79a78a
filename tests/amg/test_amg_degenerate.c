/* Matrices that are singular, negative, in extreme units, diagonal, tiny or empty. */
#include "solves.h"

static const Lattice floating[] = {{{50, 45}, .boundary = FLOATING},
                                   {{14, 13, 12}, .boundary = FLOATING, .seed = 1},
                                   {{9, 8}, .boundary = FLOATING, .seed = 2},
                                   {{45, 45}, .boundary = FLOATING, .jump = 1e4, .seed = 3},
                                   {{20, 20}, .boundary = FLOATING, .bs = 3, .seed = 4},
                                   {{6, 450}, .boundary = FLOATING, .part_rows = 3, .seed = 5},
                                   {{30, 24}, .boundary = FLOATING, .truss = PETSC_TRUE, .seed = 6},
                                   {{8, 7, 6}, .boundary = FLOATING, .truss = PETSC_TRUE, .seed = 7}};
enum { WITH_ONLY_CONSTANTS = 4 }; /* in the null spaces of so many first lattices */

static PetscErrorCode singular_systems_need_no_attached_null_space(void)
{
  for (int i = 0; i < COUNT(floating); i++) {
    Twins t;

    PetscCall(OpenLattice(floating[i], CG, &t));
    PetscCall(ExpectConsistentSolved(t.ksp, t.A, 16));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode singular_systems_take_a_factor_as_the_smoother(void)
{
  for (int i = 0; i < COUNT(floating); i++) {
    Twins t;

    PetscCall(OpenLattice(floating[i], CG " -mg_levels_pc_type icc", &t));
    PetscCall(ExpectConsistentSolved(t.ksp, t.A, 12));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode an_attached_null_space_is_removed_from_the_solution(void)
{
  for (int i = 0; i < 2 * WITH_ONLY_CONSTANTS; i++) {
    MatNullSpace constants;
    Vec wanted, x;
    Twins t;

    PetscCall(OpenLattice(floating[i / 2], i % 2 ? CG : "-ksp_type cg " AMG, &t));
    PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &constants));
    PetscCall(MatSetNullSpace(t.G, constants));
    PetscCall(MatCreateVecs(t.A, &wanted, NULL));
    PetscCall(FillVector(wanted, 1));
    PetscCall(MatNullSpaceRemove(constants, wanted));
    PetscCall(SolveFor(t.ksp, t.A, wanted, 15, &x));
    PetscCall(ExpectClose(x, wanted, floating[i / 2].jump > 0 ? 1e-2 : 1e-5));
    PetscCall(MatNullSpaceDestroy(&constants));
    PetscCall(VecDestroy(&wanted));
    PetscCall(VecDestroy(&x));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode empty_rows_are_left_alone(void)
{
  for (int bs = 1; bs <= 2; bs++) {
    Twins t = {0};

    PetscCall(RandomMatrix((Shape){.rows = 1200, .bs = bs, .band = 20, .empty_every = 17}, &t.A));
    PetscCall(NewKSP(t.A, &t.ksp, GMRES));
    PetscCall(ExpectConsistentSolved(t.ksp, t.A, 23));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* Even powers of two change no digit, not even of a square root. The largest is about 1e200. */
static PetscErrorCode the_cycle_follows_any_scale_and_sign(void)
{
  const Lattice lattices[] = {{{40, 36}, .seed = 1, .twist = 0.1}, {{20, 18}, .bs = 3, .wind = 1}, {{24, 20}, .truss = PETSC_TRUE}};
  const char *const smoothers[] = {"jacobi", "ilu"};
  const double scales[] = {-1, 0x1p-664, 0x1p664, -0x1p-50};

  for (int i = 0; i < COUNT(lattices) * COUNT(smoothers); i++) {
    Twins t, scaled;

    PetscCall(LatticeTwins(lattices[i / 2], &t));
    PetscCall(NewKSP(t.G, &t.ksp, AMG " -mg_levels_pc_type %s", smoothers[i % 2]));
    for (int k = 0; k < COUNT(scales); k++) {
      PetscCall(LatticeTwins(lattices[i / 2], &scaled));
      PetscCall(MatScale(scaled.G, scales[k]));
      PetscCall(NewKSP(scaled.G, &scaled.ksp, AMG " -mg_levels_pc_type %s", smoothers[i % 2]));
      PetscCall(ExpectSameCycle(t.ksp, scaled.ksp, 1 / scales[k], i % 2 ? 1e-4 : 1e-12));
      PetscCall(TwinsDestroy(&scaled));
    }
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode negative_and_extremely_scaled_systems_are_solved(void)
{
  const double scales[] = {-1, 1e-200, 1e200, -1e100};

  for (int k = 0; k < 2 * COUNT(scales); k++) {
    Mat A;

    PetscCall(LatticeMatrix((Lattice){{40, 36}, .seed = 1}, &A));
    PetscCall(MatScale(A, scales[k / 2]));
    PetscCall(ExpectSolvedWith(A, k % 2 ? CG " -mg_levels_pc_type icc" : CG, 13));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* The boundary's rows have a one on the diagonal, whatever the sign and the units of the others. */
static PetscErrorCode identity_rows_may_differ_in_sign_and_size(void)
{
  enum { EDGE = 40 };
  const double scales[] = {-1, 1e-6, -1e6};

  for (int k = 0; k < COUNT(scales); k++) {
    PetscInt rows[EDGE];
    Mat A;

    PetscCall(LatticeMatrix((Lattice){{EDGE, EDGE}}, &A));
    PetscCall(MatScale(A, scales[k]));
    for (int i = 0; i < EDGE; i++) rows[i] = i;
    PetscCall(MatZeroRowsColumns(A, EDGE, rows, 1, NULL, NULL));
    PetscCall(ExpectSolvedWith(A, GMRES, 13));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* Each field has units of its own, as a pressure and a temperature do. */
static PetscErrorCode the_units_of_a_field_do_not_matter(void)
{
  const PetscScalar units[] = {1, 0x1p-40, 0x1p30};
  PetscScalar *values;
  PetscInt length;
  Vec scale, b, x, wanted;
  Twins t, scaled;

  PetscCall(OpenLattice((Lattice){{24, 20}, .bs = 3, .seed = 1}, AMG, &t));
  PetscCall(OpenLattice((Lattice){{24, 20}, .bs = 3, .seed = 1}, AMG, &scaled));
  PetscCall(MatCreateVecs(t.G, &scale, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(VecGetLocalSize(scale, &length));
  PetscCall(VecGetArrayWrite(scale, &values));
  for (PetscInt i = 0; i < length; i++) values[i] = units[i % 3];
  PetscCall(VecRestoreArrayWrite(scale, &values));
  PetscCall(MatDiagonalScale(scaled.G, scale, scale));
  PetscCall(CycleOn(t.ksp, 1, PETSC_FALSE, &wanted));
  PetscCall(FillVector(b, 1));
  PetscCall(VecPointwiseMult(b, b, scale));
  PetscCall(PCApply(PCOf(scaled.ksp), b, x));
  PetscCall(VecPointwiseMult(x, x, scale));
  PetscCall(ExpectClose(x, wanted, 1e-10));
  for (Vec *all[] = {&scale, &b, &x, &wanted, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  PetscCall(TwinsDestroy(&scaled));
  return TwinsDestroy(&t);
}

static PetscErrorCode diagonal_matrices_take_one_iteration(void)
{
  for (int bs = 1; bs <= 3; bs += 2) {
    Twins t = {0};
    Vec diagonal;

    PetscCall(LatticeMatrix((Lattice){{1, 600}, .part_rows = 1, .bs = bs}, &t.A));
    PetscCall(MatCreateVecs(t.A, &diagonal, NULL));
    PetscCall(FillVector(diagonal, 1));
    PetscCall(MatDiagonalSet(t.A, diagonal, INSERT_VALUES));
    PetscCall(VecDestroy(&diagonal));
    PetscCall(NewKSP(t.A, &t.ksp, GMRES));
    PetscCall(ExpectSolved(t.ksp, t.A, 2));
    PetscCall(ExpectInView(t.ksp, "grid complexity 1.000"));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The smoother alone solves a matrix whose diagonal dominates by far, as in a short time step. */
static PetscErrorCode nearly_diagonal_matrices_need_no_coarse_level(void)
{
  Twins t;

  PetscCall(OpenLattice((Lattice){{40, 36}}, CG, &t));
  PetscCall(MatShift(t.A, 100));
  PetscCall(MatShift(t.G, 100));
  PetscCall(ExpectSolved(t.ksp, t.A, 6));
  PetscCall(ExpectInView(t.ksp, "grid complexity 1.000"));
  return TwinsDestroy(&t);
}

static PetscErrorCode tiny_matrices_are_solved_exactly(void)
{
  for (int rows = 1; rows <= 4; rows++) PetscCall(ExpectLatticeSolved((Lattice){{rows}, .bs = 1 + rows % 2}, CG, 1));
  PetscCall(ExpectLatticeSolved((Lattice){{3, 3}}, CG " -pc_gpuamg_coarse_eq_limit 1", 8));
  PetscCall(ExpectLatticeSolved((Lattice){{4, 3, 3}, .truss = PETSC_TRUE}, CG " -pc_gpuamg_coarse_eq_limit 1", 11));
  return 0;
}

static PetscErrorCode a_matrix_without_rows_is_accepted(void)
{
  const char *const methods[] = {CG, "-ksp_type cg " AMG, GMRES " -mg_levels_pc_type ilu"};

  for (int i = 0; i < COUNT(methods); i++) {
    KSPConvergedReason reason;
    Twins t;

    PetscCall(OpenLattice((Lattice){{0}}, methods[i], &t));
    for (int solve = 0; solve < 2; solve++) {
      PetscCall(Solve(t.ksp, NULL, &reason, NULL, NULL));
      EXPECT(reason > 0, "ended by %s", KSPConvergedReasons[reason]);
      PetscCall(ExpectSameCycle(t.ksp, t.ksp, 1, 0));
      PetscCall(MatScale(t.G, 2));
    }
    PetscCall(ExpectInView(t.ksp, "type: gpuamg"));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode a_rank_may_have_no_rows(void)
{
  SKIP_UNLESS(ranks > 1, "there is only one rank");
  for (int truss = 0; truss < 2; truss++) {
    Twins t;

    PetscCall(OpenLattice((Lattice){{24, 20}, .truss = (PetscBool)truss, .idle_rank = PETSC_TRUE}, CG, &t));
    PetscCall(ExpectSolved(t.ksp, t.A, 0));
    PetscCall(MatScale(t.A, 2));
    PetscCall(MatScale(t.G, 2));
    PetscCall(ExpectSolved(t.ksp, t.A, 0));
    PetscCall(ExpectSetUps(t.ksp, 1, 1));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* Every row depends strongly on the first unknown, which must not gather the whole mesh into one aggregate. */
static PetscErrorCode a_dense_column_joins_no_aggregate(void)
{
  PetscInt first, end;
  double coarse_rows;
  Twins t = {0};

  PetscCall(LatticeMatrix((Lattice){{50, 50}}, &t.A));
  PetscCall(MatSetOption(t.A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatGetOwnershipRange(t.A, &first, &end));
  for (PetscInt row = first; row < end; row++) PetscCall(MatSetValue(t.A, row, 0, -0.5, ADD_VALUES));
  PetscCall(Assemble(t.A));
  PetscCall(MatShift(t.A, 0.5));
  PetscCall(NewKSP(t.A, &t.ksp, GMRES));
  PetscCall(ExpectSolved(t.ksp, t.A, 15));
  PetscCall(NumberInView(t.ksp, "level 1:", &coarse_rows));
  EXPECT(coarse_rows > 300, "the second level has %g rows", coarse_rows);
  return TwinsDestroy(&t);
}

MAIN(CASE(singular_systems_need_no_attached_null_space), CASE(singular_systems_take_a_factor_as_the_smoother),
     CASE(an_attached_null_space_is_removed_from_the_solution), CASE(empty_rows_are_left_alone), CASE(the_cycle_follows_any_scale_and_sign),
     CASE(negative_and_extremely_scaled_systems_are_solved), CASE(identity_rows_may_differ_in_sign_and_size),
     CASE(the_units_of_a_field_do_not_matter), CASE(diagonal_matrices_take_one_iteration),
     CASE(nearly_diagonal_matrices_need_no_coarse_level), CASE(tiny_matrices_are_solved_exactly), CASE(a_matrix_without_rows_is_accepted),
     CASE(a_rank_may_have_no_rows), CASE(a_dense_column_joins_no_aggregate))
