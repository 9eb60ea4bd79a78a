/* The steps of a cycle against PETSc's products, and a whole cycle against a two-level calculation on the host. */
#include "gpu/amg/step.h"
#include "levels.h"

static PetscErrorCode RandomOnDevice(Arena *arena, Vec v, int seed, Scalar **copy)
{
  const PetscScalar *values;
  PetscInt length;

  PetscCall(FillVector(v, seed));
  PetscCall(VecGetSize(v, &length));
  PetscCall(VecGetArrayRead(v, &values));
  *copy = ARENA_NEW(arena, Scalar, length);
  device_upload(arena->device, *copy, values, sizeof(Scalar) * length);
  return VecRestoreArrayRead(v, &values);
}

/* Checks y = scale * (2 y - 3 b + factor M x), with the factor that gives all three terms a like size. */
static PetscErrorCode ExpectStep(Device *device, const Product *product)
{
  Arena scratch = {.device = device};
  Scalar *on_x, *on_y, *on_b, *on_scale;
  Vec x, y, other;
  PetscScalar *values;
  PetscReal norm;
  Mat M;

  if (!product->matrix.pattern.rowptr) return 0;
  PetscCall(DownloadMatrix(device, &product->matrix, &M));
  PetscCall(MatNorm(M, NORM_INFINITY, &norm));
  PetscCall(MatCreateVecs(M, &x, &y));
  PetscCall(VecDuplicate(y, &other));
  PetscCall(RandomOnDevice(&scratch, x, 1, &on_x));
  PetscCall(MatMult(M, x, y));
  PetscCall(RandomOnDevice(&scratch, other, 2, &on_y));
  PetscCall(VecAXPBY(y, 2, 1 / norm, other));
  PetscCall(RandomOnDevice(&scratch, other, 3, &on_b));
  PetscCall(VecAXPY(y, -3, other));
  PetscCall(RandomOnDevice(&scratch, other, 4, &on_scale));
  PetscCall(VecPointwiseMult(y, y, other));

  step_apply(device, product, on_x, (StepTask){.factor = 1 / norm, .terms = {{2, on_y}, {-3, on_b}}, .scale = on_scale}, on_y);
  PetscCall(VecGetArrayWrite(other, &values));
  device_download(device, values, on_y, sizeof(Scalar) * product->matrix.pattern.rows * product->matrix.bs);
  PetscCall(VecRestoreArrayWrite(other, &values));
  PetscCall(ExpectClose(other, y, 1e-13));
  for (Vec *all[] = {&x, &y, &other, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  arena_release(&scratch);
  return MatDestroy(&M);
}

static PetscErrorCode ExpectSteps(Lattice lattice, const char options[])
{
  Inside in;

  PetscCall(InsideLattice(lattice, options, &in));
  hierarchy_prepare(in.h, true);
  for (int i = 0; i < 2 * in.h->count; i++) {
    const Operators *o = i % 2 ? &in.h->levels[i / 2].transposed : &in.h->levels[i / 2].forward;

    for (const Product *all[] = {&o->matrix, &o->restriction, &o->prolongator, &o->inverse, NULL}, **product = all; *product; product++)
      PetscCall(ExpectStep(in.h->arena.device, *product));
  }
  return InsideClose(&in);
}

static PetscErrorCode each_step_matches_petscs_product(void)
{
  const Lattice lattices[] = {{{150, 140}, .hubs = 2, .seed = 1, .twist = 0.1},
                              {{50, 40}, .bs = 2, .hubs = 1},
                              {{8, 7, 6}, .truss = PETSC_TRUE},
                              {{25, 24}, .truss = PETSC_TRUE},
                              {{20, 19}, .bs = 4, .wind = 1},
                              {{14, 13}, .bs = 10, .wind = 1}};

  for (int i = 0; i < 2 * COUNT(lattices); i++) PetscCall(ExpectSteps(lattices[i / 2], i % 2 ? "-pc_gpuamg_precision double" : ""));
  return 0;
}

static PetscErrorCode steps_that_fill_a_gpu_match_petscs_product(void)
{
  SKIP_UNLESS(OnGPU(), "only a GPU has other kernels for large matrices");
  PetscCall(ExpectSteps((Lattice){{66, 65, 64}, .corners = PETSC_TRUE, .seed = 1}, ""));
  PetscCall(ExpectSteps((Lattice){{36, 35, 34}, .truss = PETSC_TRUE, .seed = 1}, ""));
  return 0;
}

typedef struct {
  Mat A, P, R;
  KSP smoother, coarse;
  Vec b;
} TwoLevels;

/* With Jacobi's smoother the cycle keeps D P. */
static PetscErrorCode DownloadTransfers(const Hierarchy *h, TwoLevels *t)
{
  Mat scaled, inverse;

  PetscCall(DownloadMatrix(h->arena.device, &h->levels[0].forward.restriction.matrix, &t->R));
  PetscCall(DownloadMatrix(h->arena.device, &h->levels[0].forward.prolongator.matrix, &t->P));
  if (h->options.smoother != SMOOTHER_JACOBI) return 0;
  scaled = t->P;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &inverse));
  PetscCall(MatSetType(inverse, MATAIJ));
  PetscCall(MatInvertBlockDiagonalMat(t->A, inverse));
  PetscCall(MatMatMult(inverse, scaled, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &t->P));
  PetscCall(MatDestroy(&scaled));
  return MatDestroy(&inverse);
}

/* Smooths once with the weight, solves on the coarse level, and smooths again. */
static PetscErrorCode TwoLevelCycle(const TwoLevels *t, double weight, Vec *x)
{
  Vec r, correction, coarse;

  PetscCall(MatCreateVecs(t->P, &coarse, x));
  PetscCall(MatCreateVecs(t->A, &correction, &r));
  for (int stage = 0; stage < 3; stage++) {
    PetscCall(MatResidual(t->A, t->b, *x, r));
    if (stage == 1) {
      PetscCall(MatMult(t->R, r, coarse));
      PetscCall(KSPSolve(t->coarse, coarse, coarse));
      PetscCall(MatMultAdd(t->P, coarse, *x, *x));
    } else {
      PetscCall(KSPSolve(t->smoother, r, correction));
      PetscCall(VecAXPY(*x, weight, correction));
    }
  }
  for (Vec *all[] = {&r, &correction, &coarse, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  return 0;
}

/* The cycle's result is c + w u + w^2 v for the weight w. This finds w by least squares, so that the test holds no tuning constant. */
static PetscErrorCode FitWeight(const TwoLevels *t, Vec x, double *weight)
{
  PetscScalar along;
  Vec c, u, v;

  PetscCall(TwoLevelCycle(t, 0, &c));
  PetscCall(TwoLevelCycle(t, 1, &u));
  PetscCall(TwoLevelCycle(t, -1, &v));
  PetscCall(VecAXPBY(u, -0.5, 0.5, v));
  PetscCall(VecAXPBYPCZ(v, 1, -1, 1, u, c));
  PetscCall(VecAYPX(c, -1, x));
  PetscCall(VecNormalize(v, NULL));
  PetscCall(VecDot(u, v, &along));
  PetscCall(VecAXPY(u, -along, v));
  PetscCall(VecDot(c, u, &along));
  PetscCall(VecDotRealPart(u, u, weight));
  *weight = PetscRealPart(along) / *weight;
  for (Vec *all[] = {&c, &u, &v, NULL}, **w = all; *w; w++) PetscCall(VecDestroy(*w));
  return 0;
}

static PetscErrorCode ExpectTwoLevelCycle(Lattice lattice, const char smoother[], const char precision[], double tolerance)
{
  char options[200];
  double weight;
  Vec x, wanted;
  Mat coarse;
  Inside in;

  (void)snprintf(options, sizeof options, "-pc_gpuamg_coarse_eq_limit 180 -mg_levels_ksp_max_it 1 -mg_levels_pc_type %s %s", smoother,
                 precision);
  PetscCall(InsideLattice(lattice, options, &in));
  EXPECT(in.h->count == 2 && in.h->inverted, "there are %d levels", in.h->count);
  TwoLevels t = {in.A};

  PetscCall(DownloadTransfers(in.h, &t));
  PetscCall(MatMatMatMult(t.R, t.A, t.P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &coarse));
  PetscCall(NewKSP(coarse, &t.coarse, "-ksp_type preonly -pc_type lu"));
  PetscCall(NewKSP(t.A, &t.smoother, "-ksp_type preonly -pc_type %s", smoother));
  PetscCall(MatCreateVecs(t.A, &x, &t.b));
  PetscCall(FillVector(t.b, 1));
  PetscCall(PCApply(PCOf(in.ksp), t.b, x));
  PetscCall(FitWeight(&t, x, &weight));
  const double reach = weight * in.h->levels[0].radius;
  EXPECT(reach > 0.9 && reach < 2, "the weight is %g over the spectral radius", reach);
  PetscCall(TwoLevelCycle(&t, weight, &wanted));
  PetscCall(ExpectClose(x, wanted, tolerance));

  for (Vec *all[] = {&x, &wanted, &t.b, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  for (Mat *all[] = {&t.P, &t.R, &coarse, NULL}, **M = all; *M; M++) PetscCall(MatDestroy(*M));
  PetscCall(KSPDestroy(&t.smoother));
  PetscCall(KSPDestroy(&t.coarse));
  return InsideClose(&in);
}

static PetscErrorCode a_cycle_matches_a_two_level_calculation(void)
{
  const Lattice lattices[] = {{{25, 24}, .seed = 1, .twist = 0.1},
                              {{9, 8, 7}, .wind = 2, .boundary = IDENTITY_ROWS},
                              {{15, 14}, .bs = 2, .wind = 1},
                              {{18, 12}, .truss = PETSC_TRUE},
                              {{6, 6, 5}, .truss = PETSC_TRUE},
                              {{10, 9}, .bs = 4},
                              {{9, 8}, .bs = 6},
                              {{7, 6}, .bs = 10}};

  for (int i = 0; i < COUNT(lattices); i++) {
    PetscCall(ExpectTwoLevelCycle(lattices[i], "pbjacobi", "-pc_gpuamg_precision double", 1e-10));
    PetscCall(ExpectTwoLevelCycle(lattices[i], "pbjacobi", "", 1e-3));
    PetscCall(ExpectTwoLevelCycle(lattices[i], "ilu", "-pc_gpuamg_precision double", 1e-10));
  }
  return 0;
}

/* On a lattice of seven points, the nodes' alternating signs show that D^-1 A has a spectral radius of 2. */
static PetscErrorCode the_spectral_radius_is_estimated_closely(void)
{
  const Lattice lattices[] = {{{11000}}, {{150, 140}, .seed = 1}, {{20, 19, 18}, .jump = 1e6}, {{30, 30}, .bs = 3}};

  for (int i = 0; i < COUNT(lattices); i++) {
    Inside in;

    PetscCall(InsideLattice(lattices[i], "", &in));
    EXPECT(fabs(in.h->levels[0].radius - 2) < 0.25, "lattice %d has an estimate of %g", i, in.h->levels[0].radius);
    PetscCall(InsideClose(&in));
  }
  return 0;
}

MAIN(CASE(each_step_matches_petscs_product), CASE(steps_that_fill_a_gpu_match_petscs_product),
     CASE(a_cycle_matches_a_two_level_calculation), CASE(the_spectral_radius_is_estimated_closely))
