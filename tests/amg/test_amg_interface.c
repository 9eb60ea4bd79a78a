/* gpuamg takes every matrix type, serves every Krylov method, and is a linear operator with an exact transpose. */
#include "solves.h"

static const Lattice plate = {{40, 36}, .seed = 1}, windy_blocks = {{20, 18}, .bs = 3, .wind = 1};

static PetscErrorCode every_matrix_type_gives_the_same_cycle(void)
{
  const MatType types[] = {MATAIJ, MATBAIJ, MATSBAIJ};

  for (int bs = 1; bs <= 3; bs += 2) {
    Twins t;

    PetscCall(OpenLattice((Lattice){{24, 21}, .bs = bs, .seed = 1}, CG, &t));
    PetscCall(MatSetOption(t.A, MAT_SYMMETRIC, PETSC_TRUE));
    for (int i = 0; i < COUNT(types); i++) {
      KSP ksp;
      Mat M;

      PetscCall(Twin(t.A, types[i], &M));
      PetscCall(NewKSP(M, &ksp, CG));
      PetscCall(ExpectSameCycle(t.ksp, ksp, 1, 0));
      PetscCall(ExpectSolved(ksp, t.A, 12));
      PetscCall(ExpectInView(ksp, "unknowns of a node: %d;", bs));
      PetscCall(KSPDestroy(&ksp));
      PetscCall(MatDestroy(&M));
    }
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode the_gpu_methods_keep_their_vectors_on_the_device(void)
{
  const char *const methods[] = {CG, GMRES, BCGS};

  for (int i = 0; i < COUNT(methods); i++) {
    Twins t = {0};

    PetscCall(LatticeMatrix(plate, &t.A));
    PetscCall(NewKSP(t.A, &t.ksp, "%s", methods[i]));
    PetscCall(ExpectSolved(t.ksp, t.A, 13));
    const int copies = Events("GpuaijVecIn") + Events("GpuaijVecOut");
    PetscCall(ExpectSolved(t.ksp, t.A, 13));
    EXPECT(Events("GpuaijVecIn") + Events("GpuaijVecOut") <= copies + 2, "vectors crossed the bus during the solve");
    PetscCall(ExpectInView(t.ksp, "preconditioner: on the device"));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode petscs_methods_converge(void)
{
  PetscCall(ExpectLatticeSolved(plate, "-ksp_type cg -ksp_norm_type unpreconditioned " AMG, 13));
  PetscCall(ExpectLatticeSolved(windy_blocks, "-ksp_type gmres -ksp_pc_side right " AMG, 12));
  PetscCall(ExpectLatticeSolved(windy_blocks, "-ksp_type bicg -ksp_norm_type unpreconditioned " AMG, 13));
  if (ranks == 1) PetscCall(ExpectLatticeSolved(plate, "-ksp_type richardson -ksp_norm_type unpreconditioned " AMG, 28));
  return 0;
}

static PetscErrorCode it_is_a_block_of_petscs_preconditioners(void)
{
  const char *const outer[] = {"fieldsplit -fieldsplit_0_pc_type gpuamg -fieldsplit_1_pc_type gpuamg -fieldsplit_2_pc_type gpuamg",
                               "bjacobi -sub_pc_type gpuamg", "asm -sub_pc_type gpuamg"};

  for (int i = 0; i < COUNT(outer); i++) {
    Twins t;

    PetscCall(LatticeTwins(windy_blocks, &t));
    PetscCall(NewKSP(t.G, &t.ksp, GMRES " -pc_type %s", outer[i]));
    PetscCall(ExpectSolved(t.ksp, t.A, 13));
    const int patterns = Events("GpuaijPattern");
    PetscCall(MatShift(t.A, 0.1));
    PetscCall(MatShift(t.G, 0.1));
    PetscCall(ExpectSolved(t.ksp, t.A, 12));
    /* Newer releases of PETSc give the submatrices of a parallel matrix new patterns, which are mirrored and coarsened anew. */
    const PetscBool new_blocks = (PetscBool)(ranks > 1 && Events("GpuaijPattern") > patterns);
    PetscCall(new_blocks ? ExpectSetUps(t.ksp, 2, 0) : ExpectSetUps(t.ksp, 1, 1));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* Compares v^T (M u) with (M^T v)^T u, or for a Hermitian matrix v^H (M u) with (M v)^H u. */
static PetscErrorCode ExpectAdjoint(KSP ksp, PetscBool hermitian, double tolerance)
{
  PetscErrorCode (*dot)(Vec, Vec, PetscScalar *) = hermitian ? VecDot : VecTDot;
  PetscScalar forward, backward, energy;
  Vec u, v, Mu, Mv;

  PetscCall(CycleOn(ksp, 1, PETSC_FALSE, &Mu));
  PetscCall(CycleOn(ksp, 2, (PetscBool)!hermitian, &Mv));
  PetscCall(VecDuplicate(Mu, &u));
  PetscCall(VecDuplicate(Mu, &v));
  PetscCall(FillVector(u, 1));
  PetscCall(FillVector(v, 2));
  PetscCall(dot(Mu, v, &forward));
  PetscCall(dot(u, Mv, &backward));
  PetscCall(VecDot(Mu, u, &energy));
  EXPECT(!hermitian || PetscRealPart(energy) > 0, "the cycle is not positive definite");
  EXPECT(PetscAbsScalar(forward - backward) <= tolerance * PetscAbsScalar(energy), "the two sides differ by %g of the energy",
         (double)PetscAbsScalar((forward - backward) / energy));
  for (Vec *all[] = {&u, &v, &Mu, &Mv, NULL}, **w = all; *w; w++) PetscCall(VecDestroy(*w));
  return 0;
}

/* The last variant is only for Hermitian matrices. */
static const char *const variants[] = {"", "-pc_mg_cycle_type w -pc_gpuamg_coarse_eq_limit 10", "-mg_levels_ksp_max_it 2",
                                       "-mg_levels_ksp_max_it 3 -mg_levels_pc_type ilu", "-mg_levels_pc_type icc"};

static PetscErrorCode the_transposed_cycle_is_the_cycles_adjoint(void)
{
  const Lattice lattices[] = {{{40, 36}, .wind = 2, .boundary = IDENTITY_ROWS, .twist = 0.1, .hubs = 1},
                              windy_blocks,
                              {{7, 6, 5}, .truss = PETSC_TRUE, .wind = 0.2},
                              {{7, 6}, .bs = 2, .wind = 1}};

  for (int i = 0; i < COUNT(lattices); i++)
    for (int k = 0; k < COUNT(variants) - 1; k++) {
      Twins t;

      PetscCall(LatticeTwins(lattices[i], &t));
      PetscCall(NewKSP(t.G, &t.ksp, AMG " %s", variants[k]));
      PetscCall(ExpectAdjoint(t.ksp, PETSC_FALSE, 1e-12));
      PetscCall(MatShift(t.G, 0.1));
      PetscCall(ExpectAdjoint(t.ksp, PETSC_FALSE, 1e-12));
      PetscCall(TwinsDestroy(&t));
    }
  return 0;
}

/* Values of four bytes are rounded after they are scaled, so they keep the symmetry to their own precision. */
static PetscErrorCode the_cycle_of_a_hermitian_matrix_is_hermitian(void)
{
  const Lattice lattices[] = {{{40, 36}, .twist = 0.1, .hubs = 1, .seed = 1}, {{20, 18}, .bs = 2}, {{7, 6, 5}, .truss = PETSC_TRUE}};

  for (int i = 0; i < COUNT(lattices); i++)
    for (int k = 0; k < 2 * COUNT(variants); k++) {
      Twins t;

      PetscCall(LatticeTwins(lattices[i], &t));
      PetscCall(NewKSP(t.G, &t.ksp, AMG " %s -pc_gpuamg_precision %s", variants[k / 2], k % 2 ? "double" : "auto"));
      PetscCall(ExpectAdjoint(t.ksp, PETSC_TRUE, k % 2 ? 1e-12 : 1e-5));
      PetscCall(TwinsDestroy(&t));
    }
  return 0;
}

static PetscErrorCode transposed_systems_are_solved(void)
{
  const char *const methods[] = {GMRES, "-ksp_type gmres " AMG};

  for (int i = 0; i < 2 * COUNT(methods); i++) {
    Vec wanted, b, x;
    Twins t;

    PetscCall(OpenLattice(i % 2 ? windy_blocks : (Lattice){{40, 36}, .wind = 1}, methods[i / 2], &t));
    PetscCall(MatCreateVecs(t.G, &x, &b));
    PetscCall(VecDuplicate(x, &wanted));
    PetscCall(FillVector(wanted, 1));
    PetscCall(MatMultTranspose(t.A, wanted, b));
    PetscCall(KSPSolveTranspose(t.ksp, b, x));
    PetscCall(ExpectIterations(t.ksp, 16));
    PetscCall(ExpectClose(x, wanted, 1e-5));
    for (Vec *all[] = {&wanted, &b, &x, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode two_set_ups_give_the_same_bits(void)
{
  const Lattice lattices[] = {{{29, 28, 27}, .seed = 1, .hubs = 1}, {{10, 9, 8}, .truss = PETSC_TRUE, .seed = 2}, {{12000}}};

  for (int i = 0; i < COUNT(lattices); i++) {
    KSP second;
    Twins t;

    PetscCall(OpenLattice(lattices[i], AMG, &t));
    PetscCall(NewKSP(t.G, &second, AMG));
    PetscCall(ExpectSameCycle(t.ksp, second, 1, 0));
    PetscCall(KSPDestroy(&second));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(every_matrix_type_gives_the_same_cycle), CASE(the_gpu_methods_keep_their_vectors_on_the_device), CASE(petscs_methods_converge),
     CASE(it_is_a_block_of_petscs_preconditioners), CASE(the_transposed_cycle_is_the_cycles_adjoint),
     CASE(the_cycle_of_a_hermitian_matrix_is_hermitian), CASE(transposed_systems_are_solved), CASE(two_set_ups_give_the_same_bits))
