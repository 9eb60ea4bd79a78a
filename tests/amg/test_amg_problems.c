/* With no further option, gpuamg solves the problems that trouble multigrid in few iterations. */
#include "problems.h"
#include "solves.h"

static PetscErrorCode ExpectProblemSolved(const char name[], const char options[], int most)
{
  Problem problem;
  Mat A;

  PetscCall(ProblemParse(name, &problem));
  PetscCall(ProblemMatrix(&problem, &A));
  PetscCall(ExpectSolvedWith(A, options, most));
  return MatDestroy(&A);
}

static PetscErrorCode iterations_hardly_grow_with_the_size(void)
{
  const Lattice pairs[][2] = {{{{40, 40}}, {{200, 200}}}, {{{12, 12, 12}, .seed = 1}, {{34, 34, 34}, .seed = 1}}};

  for (int i = 0; i < COUNT(pairs); i++) {
    PetscInt iterations;
    Twins t;

    PetscCall(OpenLattice(pairs[i][0], CG, &t));
    PetscCall(ExpectSolved(t.ksp, t.A, 16));
    PetscCall(KSPGetIterationNumber(t.ksp, &iterations));
    PetscCall(TwinsDestroy(&t));
    PetscCall(ExpectLatticeSolved(pairs[i][1], CG, (int)(3 * iterations / 2)));
  }
  return 0;
}

static PetscErrorCode anisotropy_along_any_axis(void)
{
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .stretch = {1e3, 1}}, CG, 17));
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .stretch = {1, 1e3}}, CG, 17));
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .stretch = {1, 10}, .seed = 1}, CG, 16));
  PetscCall(ExpectLatticeSolved((Lattice){{16, 16, 16}, .stretch = {1, 1, 1e4}}, CG, 12));
  PetscCall(ExpectLatticeSolved((Lattice){{16, 16, 16}, .stretch = {100, 100, 1}}, CG, 12));
  PetscCall(ExpectLatticeSolved((Lattice){{50, 50}, .bs = 2, .stretch = {1, 100}}, CG, 12));
  PetscCall(ExpectProblemSolved("reservoir:24", CG, 17));
  return 0;
}

/* The solution is made of whole numbers and is constant in each stiff inclusion, so the right-hand side has no rounding error. */
static PetscErrorCode ExpectInclusionsSolved(Lattice lattice, int most)
{
  PetscScalar *values;
  Vec wanted, x;
  Twins t;

  PetscCall(OpenLattice(lattice, CG, &t));
  PetscCall(MatCreateVecs(t.A, &wanted, NULL));
  PetscCall(VecGetArrayWrite(wanted, &values));
  for (int node = 0; node < LatticeNodes(&lattice); node++)
    values[node] = IsStiff(&lattice, node) ? 1 + LatticePlace(&lattice, node, 0) / JUMP_EDGE : node % 7;
  PetscCall(VecRestoreArrayWrite(wanted, &values));
  PetscCall(SolveFor(t.ksp, t.A, wanted, most, &x));
  PetscCall(ExpectClose(x, wanted, fmax(1e-5, 1e-14 * lattice.jump)));
  PetscCall(VecDestroy(&wanted));
  PetscCall(VecDestroy(&x));
  return TwinsDestroy(&t);
}

/* At twelve decades the energy of an inclusion that moves as a whole is near the rounding error of its entries. */
static PetscErrorCode jumps_in_the_coefficient(void)
{
  for (int decades = 4; decades <= 12; decades += 4) {
    PetscCall(ExpectInclusionsSolved((Lattice){{75, 75}, .jump = pow(10, decades)}, decades < 12 ? 15 : 28));
    PetscCall(ExpectInclusionsSolved((Lattice){{25, 25, 15}, .jump = pow(10, decades)}, decades < 12 ? 16 : 43));
  }
  PetscCall(ExpectLatticeSolved((Lattice){{45, 45}, .jump = 1e4, .truss = PETSC_TRUE}, CG, 20));
  PetscCall(ExpectLatticeSolved((Lattice){{75, 75}, .jump = 1e-3}, CG, 15));
  PetscCall(ExpectProblemSolved("jumps:15", CG, 8));
  PetscCall(ExpectProblemSolved("strata:20", CG, 15));
  return 0;
}

static PetscErrorCode convection_of_any_strength(void)
{
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .wind = 0.1}, GMRES, 15));
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .wind = 1}, GMRES, 21));
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .wind = 1e4}, GMRES, 36));
  PetscCall(ExpectLatticeSolved((Lattice){{100, 100}, .wind = 10}, GMRES, 25));
  PetscCall(ExpectLatticeSolved((Lattice){{16, 16, 16}, .wind = 10}, BCGS, 8));
  PetscCall(ExpectProblemSolved("block7:11", GMRES, 13));
  return 0;
}

/* With central differences a coupling is 1 + p upstream and 1 - p downstream, for the cell's Peclet number p. */
static PetscErrorCode convection_by_central_differences(void)
{
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .stretch = {0.5, 0.75}, .wind = 1}, GMRES, 21));
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .stretch = {-0.2, 0.4}, .wind = 2.4}, GMRES, 30));
  return 0;
}

static PetscErrorCode identity_and_penalty_rows(void)
{
  for (Boundary boundary = IDENTITY_ROWS; boundary <= PENALTY; boundary++) {
    const char *method = boundary == PENALTY ? CG : GMRES;

    PetscCall(ExpectLatticeSolved((Lattice){{50, 50}, .boundary = boundary}, method, 17));
    PetscCall(ExpectLatticeSolved((Lattice){{30, 30}, .bs = 3, .boundary = boundary}, method, 13));
    PetscCall(ExpectLatticeSolved((Lattice){{40, 30}, .truss = PETSC_TRUE, .boundary = boundary}, method, 19));
  }
  return 0;
}

/* Only the displacements along x are fixed on one side, so those nodes have rows of both kinds. */
static PetscErrorCode a_boundary_condition_on_one_unknown_of_a_node(void)
{
  enum { EDGE = 36 };
  const double diagonals[] = {1, 1e-9, 1e30};

  for (int i = 0; i < COUNT(diagonals); i++) {
    const Lattice lattice = {{EDGE, EDGE}, .truss = PETSC_TRUE};
    PetscInt rows[EDGE];
    Mat A;

    PetscCall(LatticeMatrix(lattice, &A));
    for (int k = 0; k < EDGE; k++) rows[k] = 2 * (k * EDGE + EDGE - 1);
    PetscCall(MatZeroRowsColumns(A, EDGE, rows, diagonals[i], NULL, NULL));
    PetscCall(AttachRigidBodyModes(lattice, A));
    PetscCall(ExpectSolvedWith(A, CG, 21));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* The second matrix has more parts than the coarsest level has rows. */
static PetscErrorCode disconnected_parts(void)
{
  PetscCall(ExpectLatticeSolved((Lattice){{50, 50}, .part_rows = 23}, CG, 16));
  PetscCall(ExpectLatticeSolved((Lattice){{12, 600}, .part_rows = 2}, CG, 11));
  PetscCall(ExpectLatticeSolved((Lattice){{2, 3000}, .part_rows = 1}, CG, 4));
  PetscCall(ExpectLatticeSolved((Lattice){{8, 240}, .part_rows = 4, .truss = PETSC_TRUE}, CG, 12));
  return 0;
}

static PetscErrorCode a_few_dense_rows(void)
{
  double complexity;
  Twins t;

  PetscCall(OpenLattice((Lattice){{90, 90}, .hubs = 4}, CG, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, 16));
  PetscCall(NumberInView(t.ksp, "operator complexity", &complexity));
  EXPECT(complexity < 1.6, "an operator complexity of %g", complexity);
  PetscCall(TwinsDestroy(&t));
  PetscCall(ExpectLatticeSolved((Lattice){{45, 45}, .bs = 2, .hubs = 2}, CG, 15));
  PetscCall(ExpectProblemSolved("hubs:16", CG, 17));
  return 0;
}

static PetscErrorCode high_order_elements_and_irregular_graphs(void)
{
  PetscCall(ExpectProblemSolved("cubic:5", CG, 11));
  PetscCall(ExpectProblemSolved("quartic:3", CG, 11));
  PetscCall(ExpectProblemSolved("irregular:16", CG, 10));
  return 0;
}

static PetscErrorCode random_graphs(void)
{
  const Shape shapes[] = {{.rows = 5000}, {.rows = 5000, .band = 20, .hermitian = PETSC_TRUE}, {.rows = 500, .bs = 4, .long_rows = 2}};

  for (int i = 0; i < COUNT(shapes); i++) {
    Mat A;

    PetscCall(RandomMatrix(shapes[i], &A));
    PetscCall(ExpectSolvedWith(A, shapes[i].hermitian ? CG : GMRES, 15));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

static PetscErrorCode any_block_size(void)
{
  const int sizes[] = {2, 3, 4, 5, 6, 7, 10};

  for (int i = 0; i < COUNT(sizes); i++) PetscCall(ExpectLatticeSolved((Lattice){{20, 18}, .bs = sizes[i], .seed = 1}, CG, 12));
  return 0;
}

static PetscErrorCode elasticity_up_to_nearly_incompressible(void)
{
  PetscCall(ExpectProblemSolved("beam:8", CG, 24));
  PetscCall(ExpectProblemSolved("rubber:6", CG, 62));
  return 0;
}

static PetscErrorCode hermitian_matrices(void)
{
  SKIP_UNLESS(PetscDefined(USE_COMPLEX), "scalars are real");
  PetscCall(ExpectLatticeSolved((Lattice){{60, 60}, .twist = 0.02, .seed = 1}, CG, 17));
  PetscCall(ExpectLatticeSolved((Lattice){{14, 14, 14}, .bs = 2, .twist = 0.05}, CG, 11));
  return 0;
}

MAIN(CASE(iterations_hardly_grow_with_the_size), CASE(anisotropy_along_any_axis), CASE(jumps_in_the_coefficient),
     CASE(convection_of_any_strength), CASE(convection_by_central_differences), CASE(identity_and_penalty_rows),
     CASE(a_boundary_condition_on_one_unknown_of_a_node), CASE(disconnected_parts), CASE(a_few_dense_rows),
     CASE(high_order_elements_and_irregular_graphs), CASE(random_graphs), CASE(any_block_size),
     CASE(elasticity_up_to_nearly_incompressible), CASE(hermitian_matrices))
