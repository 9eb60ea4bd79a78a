/* The options of gpuamg, and its view. Every solver here has a prefix. */
#include "solves.h"

static const Lattice plate = {{60, 55}, .seed = 1};

static PetscErrorCode IterationsWith(Lattice lattice, const char options[], const char view[], int most, PetscInt *iterations)
{
  Twins t;

  PetscCall(OpenLattice(lattice, options, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, most));
  PetscCall(ExpectInView(t.ksp, "%s", view));
  PetscCall(KSPGetIterationNumber(t.ksp, iterations));
  return TwinsDestroy(&t);
}

static PetscErrorCode more_smoothing_takes_fewer_iterations(void)
{
  const int steps[] = {1, 2, 5};
  PetscInt iterations = 26;

  for (int i = 0; i < COUNT(steps); i++) {
    char options[200], view[50];

    (void)snprintf(options, sizeof options, CG " -mg_levels_ksp_type chebyshev -mg_levels_ksp_max_it %d", steps[i]);
    (void)snprintf(view, sizeof view, "degree %d with", steps[i]);
    PetscCall(IterationsWith(plate, options, view, (int)iterations - 1, &iterations));
  }
  return IterationsWith(plate, CG " -mg_levels_ksp_max_it 16", "degree 16 with", (int)iterations + 1, &iterations);
}

static PetscErrorCode a_w_cycle_takes_fewer_iterations(void)
{
  const Lattice chain = {{2000}};
  PetscInt iterations;

  PetscCall(IterationsWith(chain, CG " -mg_levels_ksp_max_it 1 -pc_gpuamg_coarse_eq_limit 10", "V-cycle", 45, &iterations));
  return IterationsWith(chain, CG " -mg_levels_ksp_max_it 1 -pc_gpuamg_coarse_eq_limit 10 -pc_mg_cycle_type w", "W-cycle",
                        (int)iterations - 1, &iterations);
}

static PetscErrorCode a_factor_smooths_better_than_the_diagonal(void)
{
  const struct {
    Lattice lattice;
    const char *method, *smoother, *view;
  } cases[] = {{plate, CG, "icc", "with icc"},
               {{{30, 24}, .truss = PETSC_TRUE}, CG, "gpuicc", "with icc"},
               {{{60, 55}, .wind = 10}, GMRES, "ilu", "with ilu"},
               {{{24, 20}, .bs = 3, .wind = 10}, GMRES, "gpuilu", "with ilu"}};

  for (int i = 0; i < COUNT(cases); i++) {
    PetscInt iterations = 61;
    char options[200];

    for (int factor = 0; factor < 2; factor++) {
      (void)snprintf(options, sizeof options, "%s -mg_levels_ksp_max_it 1 -mg_levels_pc_type %s", cases[i].method,
                     factor ? cases[i].smoother : "jacobi");
      PetscCall(IterationsWith(cases[i].lattice, options, factor ? cases[i].view : "with jacobi", (int)iterations - 1, &iterations));
    }
  }
  return 0;
}

static PetscErrorCode four_bytes_converge_as_eight_do(void)
{
  PetscInt iterations;

  PetscCall(IterationsWith(plate, CG " -pc_gpuamg_precision double", "stored in eight bytes", 16, &iterations));
  return IterationsWith(plate, CG, "stored in four bytes", (int)iterations + 1, &iterations);
}

/* Its condition number is about 1e12, which would amplify the rounding to four bytes too much. */
static PetscErrorCode an_ill_conditioned_matrix_gets_eight_bytes(void)
{
  Twins t;

  PetscCall(OpenLattice((Lattice){{40, 36}, .boundary = FLOATING, .seed = 1}, CG, &t));
  PetscCall(MatShift(t.A, 1e-12));
  PetscCall(MatShift(t.G, 1e-12));
  PetscCall(ExpectConsistentSolved(t.ksp, t.A, 12));
  PetscCall(ExpectInView(t.ksp, "stored in eight bytes"));
  return TwinsDestroy(&t);
}

static PetscErrorCode a_threshold_of_zero_ignores_anisotropy(void)
{
  const Lattice stretched = {{40, 40}, .stretch = {1, 100}};
  PetscInt blind, iterations;

  PetscCall(IterationsWith(stretched, CG " -pc_gpuamg_threshold 0", "threshold 0.", 84, &blind));
  PetscCall(IterationsWith(stretched, CG " -pc_gpuamg_threshold 0.3", "threshold 0.3;", (int)blind / 2, &iterations));
  return IterationsWith(plate, CG " -pc_gpuamg_threshold 0.9", "threshold 0.9;", 26, &iterations);
}

/* Checks the levels' sizes and both complexities against each other, and gives the last level's rows. */
static PetscErrorCode ExpectConsistentView(KSP ksp, Mat A, double *coarsest, double *finer)
{
  double sums[2] = {0, 0}, complexities[2], entries;
  const char *view;
  PetscInt rows;
  MatInfo info;

  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  PetscCall(ExpectInView(ksp, "level 0: %d rows, %.0f nonzeros", (int)rows, info.nz_used));
  PetscCall(NumberInView(ksp, "grid complexity", &complexities[0]));
  PetscCall(NumberInView(ksp, "operator complexity", &complexities[1]));
  PetscCall(ViewOf(ksp, &view));
  *coarsest = *finer = 0;
  for (char *line = strstr(view, "  level "); line; line = strstr(line, "  level ")) {
    *finer = *coarsest;
    sums[0] += *coarsest = strtod(strchr(line, ':') + 1, &line);
    sums[1] += entries = strtod(line + strlen(" rows,"), &line);
    EXPECT(entries >= *coarsest && entries <= *coarsest * *coarsest, "%g nonzeros in %g rows", entries, *coarsest);
  }
  EXPECT(fabs(complexities[0] - sums[0] / (double)rows) < 1e-3 && fabs(complexities[1] - sums[1] / info.nz_used) < 1e-3,
         "complexities of %g and %g", complexities[0], complexities[1]);
  return 0;
}

static PetscErrorCode coarsening_ends_at_the_first_level_within_the_limit(void)
{
  for (int limit = 3; limit <= 300; limit *= 10) {
    double coarsest, finer;
    Twins t;

    PetscCall(LatticeTwins(plate, &t));
    PetscCall(NewKSP(t.G, &t.ksp, CG " -pc_gpuamg_coarse_eq_limit %d", limit));
    PetscCall(ExpectSolved(t.ksp, t.A, 17));
    PetscCall(ExpectConsistentView(t.ksp, t.A, &coarsest, &finer));
    EXPECT(coarsest <= limit && finer > limit, "the last levels have %g and %g rows, for a limit of %d", finer, coarsest, limit);
    PetscCall(ExpectInView(t.ksp, "dense inverse"));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode SetOption(KSP ksp, const char option[], const char value[])
{
  const char *prefix;
  char name[200];

  PetscCall(KSPGetOptionsPrefix(ksp, &prefix));
  (void)snprintf(name, sizeof name, "-%s%s", prefix, option);
  return PetscOptionsSetValue(NULL, name, value);
}

static PetscErrorCode a_changed_option_takes_effect_in_the_next_solve(void)
{
  KSP fresh;
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(ExpectInView(t.ksp, "V-cycle"));
  for (int solve = 0; solve < 3; solve++) {
    if (solve == 2) PetscCall(SetOption(t.ksp, "mg_levels_pc_type", "icc"));
    PetscCall(KSPSetFromOptions(t.ksp));
    PetscCall(ExpectSolved(t.ksp, t.A, 16));
    PetscCall(ExpectSetUps(t.ksp, 1 + solve / 2, 0));
  }
  PetscCall(NewKSP(t.G, &fresh, CG " -mg_levels_pc_type icc"));
  PetscCall(ExpectSameCycle(fresh, t.ksp, 1, 0));
  PetscCall(KSPDestroy(&fresh));
  return TwinsDestroy(&t);
}

static PetscErrorCode bad_values_are_refused_and_change_nothing(void)
{
  const struct {
    const char *option, *bad, *text;
  } cases[] = {{"pc_gpuamg_threshold", "-0.1", "between 0 and"},
               {"pc_gpuamg_threshold", "1.5", "between 0 and"},
               {"pc_gpuamg_coarse_eq_limit", "0", "between 1 and"},
               {"pc_gpuamg_coarse_eq_limit", "100000", "dense matrix"},
               {"mg_levels_ksp_max_it", "-3", "must lie between"},
               {"mg_levels_ksp_max_it", "1000", "must lie between"},
               {"pc_gpuamg_precision", "half", "half"},
               {"pc_mg_cycle_type", "zigzag", "zigzag"},
               {"mg_levels_pc_type", "sor", "sor"},
               {"mg_levels_ksp_type", "gmres", "gmres"}};

  for (int i = 0; i < COUNT(cases); i++) {
    Twins t;

    PetscCall(OpenLattice((Lattice){{20, 18}}, CG, &t));
    PetscCall(SetOption(t.ksp, cases[i].option, cases[i].bad));
    EXPECT_ERROR(PCSetFromOptions(PCOf(t.ksp)), cases[i].text);
    PetscCall(ExpectSolved(t.ksp, t.A, 11));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(more_smoothing_takes_fewer_iterations), CASE(a_w_cycle_takes_fewer_iterations), CASE(a_factor_smooths_better_than_the_diagonal),
     CASE(four_bytes_converge_as_eight_do), CASE(an_ill_conditioned_matrix_gets_eight_bytes), CASE(a_threshold_of_zero_ignores_anisotropy),
     CASE(coarsening_ends_at_the_first_level_within_the_limit), CASE(a_changed_option_takes_effect_in_the_next_solve),
     CASE(bad_values_are_refused_and_change_nothing))
