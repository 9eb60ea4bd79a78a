/* New values reuse the aggregates while those serve, a new pattern does not, and a lagged hierarchy outlives its matrix. */
#include "solves.h"

static const Lattice plate = {{40, 36}, .seed = 1};

/* Gives both twins the values of another lattice with the same pattern. */
static PetscErrorCode Become(Twins *t, Lattice lattice)
{
  PetscCall(MatDestroy(&t->A));
  PetscCall(LatticeMatrix(lattice, &t->A));
  return MatCopy(t->A, t->G, SAME_NONZERO_PATTERN);
}

static PetscErrorCode ExpectAsIfNew(const Twins *t, const char options[])
{
  KSP fresh;

  PetscCall(NewKSP(t->G, &fresh, "%s", options));
  PetscCall(ExpectSameCycle(fresh, t->ksp, 1, 0));
  return KSPDestroy(&fresh);
}

static PetscErrorCode new_values_reuse_the_aggregates(void)
{
  const struct {
    Lattice lattice;
    const char *options;
  } cases[] = {{plate, CG},
               {plate, CG " -mg_levels_pc_type icc"},
               {{{20, 18}, .bs = 3, .wind = 1, .seed = 1}, "-ksp_type gmres -ksp_pc_side right " AMG},
               {{{8, 7, 6}, .truss = PETSC_TRUE, .seed = 1}, CG}};

  for (int i = 0; i < COUNT(cases); i++) {
    Lattice lattice = cases[i].lattice;
    Twins t;

    PetscCall(OpenLattice(lattice, cases[i].options, &t));
    PetscCall(ExpectSolved(t.ksp, t.A, 15));
    for (lattice.seed = 2; lattice.seed <= 3; lattice.seed++) {
      PetscCall(Become(&t, lattice));
      PetscCall(ExpectSolved(t.ksp, t.A, 15));
    }
    PetscCall(Become(&t, cases[i].lattice));
    PetscCall(ExpectAsIfNew(&t, cases[i].options));
    PetscCall(ExpectSetUps(t.ksp, 1, 3));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode the_same_matrix_is_set_up_once(void)
{
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  for (int solve = 0; solve < 3; solve++) PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(ExpectSetUps(t.ksp, 1, 0));
  return TwinsDestroy(&t);
}

static PetscErrorCode a_turned_anisotropy_gets_new_aggregates_at_once(void)
{
  Twins t;

  PetscCall(OpenLattice((Lattice){{40, 36}, .stretch = {1000, 1}}, CG, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(Become(&t, (Lattice){{40, 36}, .stretch = {1, 1000}}));
  PetscCall(ExpectSolved(t.ksp, t.A, 12));
  PetscCall(ExpectSetUps(t.ksp, 2, 0));
  PetscCall(ExpectAsIfNew(&t, CG));
  return TwinsDestroy(&t);
}

/* Whichever way gpuamg notices, the second solve after the change is nearly as quick as that of a new solver. */
static PetscErrorCode a_drastic_change_costs_at_most_one_slow_solve(void)
{
  const Lattice changes[][2] = {{{{40, 36}}, {{40, 36}, .stretch = {1, 1000}}}, {{{40, 36}}, {{40, 36}, .stretch = {30, 1}}},
                                {{{40, 36}}, {{40, 36}, .jump = 1e4}},          {{{40, 36}}, {{40, 36}, .wind = 100}},
                                {{{40, 36}, .wind = 100}, {{40, 36}}},          {{{40, 36}}, {{40, 36}, .boundary = PENALTY}},
                                {{{40, 36}, .boundary = PENALTY}, {{40, 36}}}};

  SKIP_UNLESS(ranks == 1, "block Jacobi hides the decay");
  for (int i = 0; i < COUNT(changes); i++) {
    PetscInt iterations;
    KSP fresh;
    Twins t;

    PetscCall(OpenLattice(changes[i][0], GMRES, &t));
    PetscCall(ExpectSolved(t.ksp, t.A, 24));
    PetscCall(Become(&t, changes[i][1]));
    PetscCall(NewKSP(t.G, &fresh, GMRES));
    PetscCall(ExpectSolved(fresh, t.A, 24));
    PetscCall(KSPGetIterationNumber(fresh, &iterations));
    PetscCall(ExpectSolved(t.ksp, t.A, 24));
    PetscCall(ExpectSolved(t.ksp, t.A, (int)(2 * iterations)));
    PetscCall(KSPDestroy(&fresh));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The stretch is too mild to make the one level of aggregates look wrong, so only the slow solve shows that they are. */
static PetscErrorCode a_slow_solve_brings_new_aggregates(void)
{
  PetscInt slow;
  Twins t;

  SKIP_UNLESS(ranks == 1, "block Jacobi hides the decay");
  PetscCall(OpenLattice((Lattice){{24, 21}, .stretch = {100, 1}}, CG " -pc_gpuamg_coarse_eq_limit 200", &t));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(Become(&t, (Lattice){{24, 21}, .stretch = {1, 8}}));
  PetscCall(ExpectSolved(t.ksp, t.A, 40));
  PetscCall(ExpectSetUps(t.ksp, 1, 1));
  PetscCall(KSPGetIterationNumber(t.ksp, &slow));
  PetscCall(ExpectSolved(t.ksp, t.A, (int)(2 * slow / 3)));
  PetscCall(ExpectSetUps(t.ksp, 2, 1));
  return TwinsDestroy(&t);
}

/* The time step grows, so the diagonal dominates less and less, and at first there is no coarse level. */
static PetscErrorCode growing_time_steps_keep_converging(void)
{
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  for (int step = 0; step < 8; step++) {
    PetscCall(Become(&t, plate));
    PetscCall(MatShift(t.A, 100 * pow(0.25, step)));
    PetscCall(MatShift(t.G, 100 * pow(0.25, step)));
    PetscCall(ExpectSolved(t.ksp, t.A, 16));
  }
  return TwinsDestroy(&t);
}

static PetscErrorCode a_new_pattern_gets_a_new_hierarchy(void)
{
  Twins t;

  PetscCall(OpenLattice(plate, GMRES, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(SetEntry(t.A, 3, 200, -0.5));
  PetscCall(SetEntry(t.G, 3, 200, -0.5));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(ExpectSetUps(t.ksp, 2, 0));
  PetscCall(ExpectAsIfNew(&t, GMRES));
  return TwinsDestroy(&t);
}

static PetscErrorCode a_solver_takes_another_matrix(void)
{
  const Lattice others[] = {{{36, 40}}, {{30, 24}, .truss = PETSC_TRUE}, {{9, 8}}};
  Twins t, next;

  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  for (int i = 0; i < COUNT(others); i++) {
    PetscCall(LatticeTwins(others[i], &next));
    if (i > 0) PetscCall(KSPReset(t.ksp));
    PetscCall(KSPSetOperators(t.ksp, next.G, next.G));
    next.ksp = t.ksp;
    t.ksp = NULL;
    PetscCall(TwinsDestroy(&t));
    t = next;
    PetscCall(ExpectSolved(t.ksp, t.A, 17));
    PetscCall(ExpectAsIfNew(&t, CG));
  }
  return TwinsDestroy(&t);
}

/* The transposed cycle is first asked for when the matrix has long been destroyed. */
static PetscErrorCode a_lagged_hierarchy_outlives_its_matrix(void)
{
  const char *const variants[] = {GMRES, GMRES " -mg_levels_pc_type ilu"};

  for (int i = 0; i < 2 * COUNT(variants); i++) {
    const Lattice lattice = {{24, 20}, .bs = 1 + i % 2, .wind = 1};
    Twins t, unchanged;

    PetscCall(OpenLattice(lattice, variants[i / 2], &unchanged));
    PetscCall(OpenLattice(lattice, variants[i / 2], &t));
    PetscCall(KSPSetUp(t.ksp));
    PetscCall(KSPSetReusePreconditioner(t.ksp, PETSC_TRUE));
    for (int change = 0; change < 3; change++) {
      for (Mat all[] = {t.A, t.G, NULL}, *M = all; *M; M++) PetscCall(change == 1 ? SetEntry(*M, 3, 100, -0.5) : MatShift(*M, 0.01));
      if (change == 2) {
        PetscCall(MatDestroy(&t.G));
        PetscCall(Twin(t.A, "gpuaij", &t.G));
        PetscCall(KSPSetOperators(t.ksp, t.G, t.G));
      }
      PetscCall(ExpectSolved(t.ksp, t.A, 13));
    }
    PetscCall(ExpectSameCycle(unchanged.ksp, t.ksp, 1, 0));
    PetscCall(ExpectSetUps(t.ksp, 1, 0));
    PetscCall(KSPSetReusePreconditioner(t.ksp, PETSC_FALSE));
    PetscCall(ExpectAsIfNew(&t, variants[i / 2]));
    PetscCall(TwinsDestroy(&unchanged));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The first level's aggregates still fit, but the coarser levels' nodes were left to the smoother. No solve takes place in between. */
static PetscErrorCode coarser_levels_follow_a_longer_time_step(void)
{
  const Lattice large = {{90, 90}};
  Twins t;

  PetscCall(OpenLattice(large, CG, &t));
  PetscCall(MatShift(t.G, 2));
  PetscCall(KSPSetUp(t.ksp));
  PetscCall(Become(&t, large));
  PetscCall(ExpectSolved(t.ksp, t.A, 16));
  return TwinsDestroy(&t);
}

static PetscErrorCode modes_that_come_after_a_solve_are_used(void)
{
  const Lattice truss = {{24, 20}, .truss = PETSC_TRUE};
  Twins t;

  PetscCall(OpenLattice(truss, CG, &t));
  PetscCall(MatSetNearNullSpace(t.G, NULL));
  PetscCall(ExpectSolved(t.ksp, t.A, 100));
  PetscCall(AttachRigidBodyModes(truss, t.G));
  PetscCall(ExpectSolved(t.ksp, t.A, 20));
  PetscCall(ExpectInView(t.ksp, "3 given modes"));
  return TwinsDestroy(&t);
}

MAIN(CASE(new_values_reuse_the_aggregates), CASE(the_same_matrix_is_set_up_once), CASE(a_turned_anisotropy_gets_new_aggregates_at_once),
     CASE(a_drastic_change_costs_at_most_one_slow_solve), CASE(a_slow_solve_brings_new_aggregates),
     CASE(growing_time_steps_keep_converging), CASE(a_new_pattern_gets_a_new_hierarchy), CASE(a_solver_takes_another_matrix),
     CASE(a_lagged_hierarchy_outlives_its_matrix), CASE(coarser_levels_follow_a_longer_time_step),
     CASE(modes_that_come_after_a_solve_are_used))
