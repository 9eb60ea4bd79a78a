/* The near-null space: from the block size, from MatSetNearNullSpace(), and from PCSetCoordinates(). */
#include "solves.h"

/* Slender bodies bend, which takes the rotations. */
static const Lattice trusses[] = {{{90, 9}, .truss = PETSC_TRUE}, {{30, 4, 4}, .truss = PETSC_TRUE}};

/* The body lies `offset` from the origin along each axis. */
static PetscErrorCode SetCoordinates(PC pc, Lattice lattice, Mat A, double offset, PetscBool for_each_row)
{
  const int dimension = LatticeDimension(&lattice), rows_per_place = for_each_row ? 1 : LatticeBlockSize(&lattice);
  PetscInt first, end;
  PetscReal *places;

  PetscCall(MatGetOwnershipRange(A, &first, &end));
  const PetscInt count = (end - first) / rows_per_place;
  PetscCall(PetscMalloc1(count * dimension, &places));
  for (PetscInt k = 0; k < count * dimension; k++)
    places[k] =
        offset + LatticePlace(&lattice, (first + k / dimension * rows_per_place) / LatticeBlockSize(&lattice), (int)(k % dimension));
  PetscCall(PCSetCoordinates(pc, dimension, count, places));
  return PetscFree(places);
}

static PetscErrorCode rigid_body_modes_save_iterations(void)
{
  for (int i = 0; i < COUNT(trusses); i++) {
    const int dimension = LatticeDimension(&trusses[i]);
    PetscInt without;
    Twins t = {0};

    PetscCall(LatticeMatrix(trusses[i], &t.A));
    PetscCall(NewKSP(t.A, &t.ksp, CG));
    PetscCall(ExpectSolved(t.ksp, t.A, 76));
    PetscCall(ExpectInView(t.ksp, "near-null space: %d constant modes", dimension));
    PetscCall(KSPGetIterationNumber(t.ksp, &without));
    PetscCall(AttachRigidBodyModes(trusses[i], t.A));
    PetscCall(MatScale(t.A, 2));
    PetscCall(ExpectSolved(t.ksp, t.A, (int)(2 * without / 3)));
    PetscCall(ExpectInView(t.ksp, "near-null space: %d given modes", dimension * (dimension + 1) / 2));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* Both sets of modes span the same space on each aggregate. */
static PetscErrorCode coordinates_do_what_rigid_body_modes_do(void)
{
  for (int i = 0; i < 3 * COUNT(trusses); i++) {
    PetscInt iterations;
    KSP ksp;
    Twins t;

    PetscCall(OpenLattice(trusses[i / 3], CG, &t));
    PetscCall(ExpectSolved(t.ksp, t.A, 26));
    PetscCall(KSPGetIterationNumber(t.ksp, &iterations));
    PetscCall(NewKSP(t.A, &ksp, CG));
    if (i % 3 == 1) PetscCall(KSPSetUp(ksp));
    PetscCall(SetCoordinates(PCOf(ksp), trusses[i / 3], t.A, i % 3 == 1 ? 1e9 : 0, (PetscBool)(i % 3 == 2)));
    PetscCall(ExpectSolved(ksp, t.A, (int)iterations + 1));
    PetscCall(ExpectInView(ksp, "given modes"));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode coordinates_change_nothing_for_one_unknown(void)
{
  const Lattice plate = {{24, 20}};
  KSP ksp;
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(NewKSP(t.G, &ksp, CG));
  PetscCall(SetCoordinates(PCOf(ksp), plate, t.A, 0, PETSC_FALSE));
  PetscCall(ExpectSameCycle(t.ksp, ksp, 1, 0));
  PetscCall(KSPDestroy(&ksp));
  return TwinsDestroy(&t);
}

/* Blocks would be a quarter full. The fields are numbered node by node, and each is a plate of its own. */
static PetscErrorCode unknowns_that_are_not_coupled_are_nodes_of_their_own(void)
{
  Mat plate, fields;
  Twins t = {0};

  PetscCall(LatticeMatrix((Lattice){{24, 20}}, &plate));
  PetscCall(MatCreateMAIJ(plate, 4, &fields));
  PetscCall(Twin(fields, MATAIJ, &t.A));
  PetscCall(MatSetBlockSize(t.A, 4));
  PetscCall(NewKSP(t.A, &t.ksp, CG));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(ExpectInView(t.ksp, "unknowns of a node: 1;"));
  PetscCall(MatDestroy(&fields));
  PetscCall(MatDestroy(&plate));
  return TwinsDestroy(&t);
}

/* The matrix is S A S for a random diagonal S, so the vector without energy is that of S^-1, and not the constant. */
static PetscErrorCode a_given_mode_undoes_a_scaling_of_the_unknowns(void)
{
  MatNullSpace space;
  PetscScalar *values;
  PetscInt first, end;
  Vec scale;
  Mat A;

  PetscCall(LatticeMatrix((Lattice){{40, 36}}, &A));
  PetscCall(MatCreateVecs(A, &scale, NULL));
  PetscCall(VecGetOwnershipRange(scale, &first, &end));
  PetscCall(VecGetArrayWrite(scale, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = (Uniform(1, row, 0) < 0.5 ? -1 : 1) * pow(10, 2 * Uniform(2, row, 0));
  PetscCall(VecRestoreArrayWrite(scale, &values));
  PetscCall(MatDiagonalScale(A, scale, scale));
  PetscCall(VecReciprocal(scale));
  PetscCall(VecNormalize(scale, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 1, &scale, &space));
  PetscCall(MatSetNearNullSpace(A, space));
  PetscCall(ExpectSolvedWith(A, CG, 14));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&scale));
  return MatDestroy(&A);
}

/* The given vector is constant on each half of the plate, so on most aggregates it repeats the constant. */
static PetscErrorCode modes_may_depend_on_each_other_on_an_aggregate(void)
{
  const Lattice plate = {{40, 36}};
  MatNullSpace space;
  PetscScalar *values;
  PetscInt first, end;
  Vec step;
  Twins t;

  PetscCall(OpenLattice(plate, CG, &t));
  PetscCall(MatCreateVecs(t.G, &step, NULL));
  PetscCall(VecGetOwnershipRange(step, &first, &end));
  PetscCall(VecGetArrayWrite(step, &values));
  for (PetscInt row = first; row < end; row++) values[row - first] = LatticePlace(&plate, row, 0) < 20 ? -1 : 1;
  PetscCall(VecRestoreArrayWrite(step, &values));
  PetscCall(VecNormalize(step, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 1, &step, &space));
  PetscCall(MatSetNearNullSpace(t.G, space));
  PetscCall(ExpectSolved(t.ksp, t.A, 13));
  PetscCall(ExpectInView(t.ksp, "2 given modes"));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&step));
  return TwinsDestroy(&t);
}

static PetscErrorCode bad_coordinates_are_refused(void)
{
  PetscReal places[12] = {0};
  Twins t;

  PetscCall(OpenLattice(trusses[0], CG, &t));
  EXPECT_ERROR(PCSetCoordinates(PCOf(t.ksp), 4, 3, places), "1, 2 or 3 dimensions");
  PetscCall(PCSetCoordinates(PCOf(t.ksp), 2, 6, places));
  EXPECT_ERROR(PCSetUp(PCOf(t.ksp)), "gave 6 nodes");
  PetscCall(SetCoordinates(PCOf(t.ksp), trusses[0], t.A, 0, PETSC_FALSE));
  PetscCall(ExpectSolved(t.ksp, t.A, 26));
  return TwinsDestroy(&t);
}

MAIN(CASE(rigid_body_modes_save_iterations), CASE(coordinates_do_what_rigid_body_modes_do),
     CASE(coordinates_change_nothing_for_one_unknown), CASE(a_given_mode_undoes_a_scaling_of_the_unknowns),
     CASE(modes_may_depend_on_each_other_on_an_aggregate), CASE(unknowns_that_are_not_coupled_are_nodes_of_their_own),
     CASE(bad_coordinates_are_refused))
