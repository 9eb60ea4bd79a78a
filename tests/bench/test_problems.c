/* The benchmark's generators make matrices with the stated row lengths and symmetry and physics, and refine and reorder a mesh correctly.
 */
#include "problems.h"
#include "support.h"

static PetscErrorCode Make(const char text[], Mat *A)
{
  Problem problem;

  PetscCall(ProblemParse(text, &problem));
  return ProblemMatrix(&problem, A);
}

static PetscErrorCode ExpectRows(const char text[], PetscInt rows, PetscInt shortest, PetscInt longest)
{
  PetscInt size, first, end, local[2] = {PETSC_MAX_INT, 0}, range[2];
  Mat A;

  PetscCall(Make(text, &A));
  PetscCall(MatGetSize(A, &size, NULL));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first, length; row < end; row++) {
    PetscCall(MatGetRow(A, row, &length, NULL, NULL));
    local[0] = PetscMin(local[0], length);
    local[1] = PetscMax(local[1], length);
    PetscCall(MatRestoreRow(A, row, &length, NULL, NULL));
  }
  PetscCall(PetscGlobalMinMaxInt(PETSC_COMM_WORLD, local, range));
  EXPECT(size == rows && range[0] == shortest && range[1] == longest, "%s has %d rows of %d to %d entries", text, (int)size, (int)range[0],
         (int)range[1]);
  return MatDestroy(&A);
}

static PetscErrorCode RowsHaveTheStatedLengths(void)
{
  PetscCall(ExpectRows("diffusion7@1000", 1000, 4, 7));
  PetscCall(ExpectRows("convection5@900", 900, 3, 5));
  PetscCall(ExpectRows("block7::5@625", 625, 20, 35));
  PetscCall(ExpectRows("reservoir@250", 250, 4, 7));
  PetscCall(ExpectRows("strata@1728", 1728, 4, 7));
  PetscCall(ExpectRows("beam@648", 648, 24, 81));
  PetscCall(ExpectRows("jumps@1000", 1000, 8, 27));
  PetscCall(ExpectRows("hubs:10", 1004, 4, 101));
  PetscCall(ExpectRows("cubic@1300", 1331, 27, 343));
  PetscCall(ExpectRows("quartic:4", 3375, 64, 729));
  /* The file has a cube of six cells. */
  PetscCall(ExpectRows("mesh:0", 8, 5, 8));
  return 0;
}

static PetscErrorCode AreSymmetricAndSolvedByCG(void)
{
  const char *const names[] = {"reservoir:8", "hubs:9", "cubic:3", "quartic:2", "mesh:3", "mesh_rcm:3", "strata:8", "beam:4", "jumps:12"};

  for (int i = 0; i < COUNT(names); i++) {
    KSPConvergedReason reason;
    PetscReal size, skew, residual;
    PetscInt iterations;
    Mat A, T;
    KSP ksp;

    PetscCall(Make(names[i], &A));
    PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &T));
    PetscCall(MatAXPY(T, -1, A, DIFFERENT_NONZERO_PATTERN));
    PetscCall(MatNorm(A, NORM_FROBENIUS, &size));
    PetscCall(MatNorm(T, NORM_FROBENIUS, &skew));
    EXPECT(skew <= 1e-15 * size, "%s is off symmetry by %g", names[i], (double)(skew / size));
    PetscCall(NewKSP(A, &ksp, "-ksp_type gpucg -pc_type gpuicc -ksp_rtol 1e-9"));
    PetscCall(Solve(ksp, A, &reason, &iterations, &residual));
    EXPECT(reason > 0 && residual < 1e-8, "%s ends in %s at %g", names[i], KSPConvergedReasons[reason], (double)residual);
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&T));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* Diffusion adds nothing to a row's sum, so all entries add up to the mass. */
static PetscErrorCode RefinementKeepsTheVolume(void)
{
  PetscScalar sum;
  Vec sums;
  Mat A;

  PetscCall(Make("mesh:3", &A));
  PetscCall(MatCreateVecs(A, NULL, &sums));
  PetscCall(MatGetRowSum(A, sums));
  PetscCall(VecSum(sums, &sum));
  EXPECT(PetscAbsScalar(sum - 8) < 1e-11, "the volume is %g", (double)PetscRealPart(sum));
  PetscCall(VecDestroy(&sums));
  return MatDestroy(&A);
}

/* A product is zero to rounding, beside A's diagonal, in exactly the rows where `vanishes` holds. */
static PetscErrorCode ExpectZeroRows(Mat A, Vec x, PetscBool (*vanishes)(PetscInt row))
{
  const PetscScalar *values;
  PetscInt first, end;
  Vec product, diagonal;

  PetscCall(MatCreateVecs(A, &diagonal, &product));
  PetscCall(MatMult(A, x, product));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecPointwiseDivide(product, product, diagonal));
  PetscCall(VecGetOwnershipRange(product, &first, &end));
  PetscCall(VecGetArrayRead(product, &values));
  for (PetscInt row = first; row < end; row++) {
    const double size = PetscAbsScalar(values[row - first]);

    EXPECT(vanishes(row) ? size < 1e-13 : size > 1e-9, "row %d of the product is %g", (int)row, size);
  }
  PetscCall(VecRestoreArrayRead(product, &values));
  PetscCall(VecDestroy(&product));
  return VecDestroy(&diagonal);
}

/* In 16 x 16 cells a layer. */
static PetscBool HasNoWell(PetscInt row)
{
  const PetscInt cell = row % 256;

  return (PetscBool)(cell != 0 && cell != 15 && cell != 240 && cell != 255 && cell != 8 * 16 + 8);
}

/* Of 11 x 11 x 11 nodes. */
static PetscBool HasNoBoundaryNeighbour(PetscInt row)
{
  return (PetscBool)(row % 11 % 10 && row / 11 % 11 % 10 && row / 121 % 10);
}

/* Of a beam that is 24 nodes long. */
static PetscBool IsAwayFromTheClamp(PetscInt row)
{
  return (PetscBool)(row / 3 % 24 > 0);
}

static PetscErrorCode ExpectZeroRowSums(const char text[], PetscBool (*vanishes)(PetscInt row))
{
  Vec ones;
  Mat A;

  PetscCall(Make(text, &A));
  PetscCall(MatCreateVecs(A, &ones, NULL));
  PetscCall(VecSet(ones, 1));
  PetscCall(ExpectZeroRows(A, ones, vanishes));
  PetscCall(VecDestroy(&ones));
  return MatDestroy(&A);
}

static PetscErrorCode OnlyWellsAndBoundariesDrainAConstant(void)
{
  PetscCall(ExpectZeroRowSums("strata:8", HasNoWell));
  PetscCall(ExpectZeroRowSums("jumps:12", HasNoBoundaryNeighbour));
  return 0;
}

/* A combination with random weights stands for all six modes. */
static PetscErrorCode OnlyTheClampResistsRigidMotion(void)
{
  const char *const names[] = {"beam:6", "rubber:6"};

  for (int i = 0; i < COUNT(names); i++) {
    MatNullSpace modes;
    const Vec *vectors;
    PetscInt count;
    Vec motion;
    Mat A;

    PetscCall(Make(names[i], &A));
    PetscCall(MatGetNearNullSpace(A, &modes));
    EXPECT(modes, "%s has no near-null space", names[i]);
    PetscCall(MatNullSpaceGetVecs(modes, NULL, &count, &vectors));
    EXPECT(count == 6, "%s has %d modes", names[i], (int)count);
    PetscCall(MatCreateVecs(A, &motion, NULL));
    for (PetscInt k = 0; k < count; k++) PetscCall(VecAXPY(motion, 1 + Uniform(1, k, 0), vectors[k]));
    PetscCall(ExpectZeroRows(A, motion, IsAwayFromTheClamp));
    PetscCall(VecDestroy(&motion));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* A corner node's stiffness along an axis is (lambda + 4 mu) / 9, and its coupling of y with z is (lambda + mu) / 12, both times
   the sum of its elements' moduli. */
static PetscErrorCode ExpectPoissonsRatio(const char text[], double ratio)
{
  const double expected = 4 * (4 - 6 * ratio) / 3;
  const PetscInt row = 1, cols[] = {1, 2};
  PetscScalar entries[2];
  Mat A;

  PetscCall(Make(text, &A));
  if (rank == 0) {
    PetscCall(MatGetValues(A, 1, &row, 2, cols, entries));
    const double found = PetscRealPart(entries[0] / entries[1]);
    EXPECT(fabs(found - expected) < 1e-12, "the entries of %s are as %g to 1, and not %g", text, found, expected);
  }
  return MatDestroy(&A);
}

static PetscErrorCode PoissonsRatioIsTheChosenOne(void)
{
  Mat A;

  PetscCall(ExpectPoissonsRatio("beam:4", 0.3));
  PetscCall(ExpectPoissonsRatio("rubber:4", 0.49));
  PetscCall(PetscOptionsSetValue(NULL, "-poisson_ratio", "0.45"));
  PetscCall(ExpectPoissonsRatio("beam:4", 0.45));
  PetscCall(PetscOptionsSetValue(NULL, "-poisson_ratio", "0.5"));
  EXPECT_ERROR(Make("beam:4", &A), "must lie between -1 and 0.5");
  return PetscOptionsClearValue(NULL, "-poisson_ratio");
}

static PetscErrorCode CoefficientsJumpByFourDecades(void)
{
  PetscReal least, most;
  Vec diagonal;
  Mat A;

  PetscCall(Make("jumps:12", &A));
  PetscCall(MatCreateVecs(A, &diagonal, NULL));
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecMin(diagonal, NULL, &least));
  PetscCall(VecMax(diagonal, NULL, &most));
  EXPECT(fabs(most / least - 1e4) < 1e-8, "the diagonal varies by a factor of %g", (double)(most / least));
  PetscCall(VecDestroy(&diagonal));
  return MatDestroy(&A);
}

static PetscErrorCode RCMIsAPermutationOfTheMesh(void)
{
  Mat A, R, *whole[2], permuted;
  PetscBool equal;
  PetscInt size;
  IS all, rows, cols;

  PetscCall(Make("mesh:2", &A));
  PetscCall(Make("mesh_rcm@500", &R));
  PetscCall(MatGetSize(R, &size, NULL));
  EXPECT(size == 125, "two refinements of a cube give %d nodes", (int)size);
  PetscCall(ISCreateStride(PETSC_COMM_SELF, size, 0, 1, &all));
  for (int i = 0; i < 2; i++) PetscCall(MatCreateSubMatrices(i ? R : A, 1, &all, &all, MAT_INITIAL_MATRIX, &whole[i]));
  PetscCall(MatGetOrdering(*whole[0], MATORDERINGRCM, &rows, &cols));
  PetscCall(MatPermute(*whole[0], rows, cols, &permuted));
  PetscCall(MatEqual(permuted, *whole[1], &equal));
  EXPECT(equal, "the matrices differ");
  for (int i = 0; i < 2; i++) PetscCall(MatDestroySubMatrices(1, &whole[i]));
  for (IS *sets[] = {&all, &rows, &cols, NULL}, **set = sets; *set; set++) PetscCall(ISDestroy(*set));
  for (Mat *mats[] = {&A, &R, &permuted, NULL}, **mat = mats; *mat; mat++) PetscCall(MatDestroy(*mat));
  return 0;
}

static PetscErrorCode BadNamesAreRefused(void)
{
  Mat A;

  EXPECT_ERROR(Make("diffusion", &A), "Unknown problem");
  EXPECT_ERROR(Make("diffusion7@many", &A), "is not NAME");
  EXPECT_ERROR(Make("diffusion7:0", &A), "cannot be made with edge 0");
  EXPECT_ERROR(Make("cubic@1e9", &A), "cannot be made with edge");
  EXPECT_ERROR(Make("hubs:5:2", &A), "cannot be made with block size 2");
  EXPECT_ERROR(Make("beam:4:1", &A), "cannot be made with block size 1");
  EXPECT_ERROR(Make("beam:3", &A), "cannot be made with edge 3");
  EXPECT_ERROR(Make("strata:3", &A), "cannot be made with edge 3");
  return 0;
}

MAIN(CASE(RowsHaveTheStatedLengths), CASE(AreSymmetricAndSolvedByCG), CASE(RefinementKeepsTheVolume), CASE(RCMIsAPermutationOfTheMesh),
     CASE(OnlyWellsAndBoundariesDrainAConstant), CASE(OnlyTheClampResistsRigidMotion), CASE(PoissonsRatioIsTheChosenOne),
     CASE(CoefficientsJumpByFourDecades), CASE(BadNamesAreRefused))
