/* Whatever changes a matrix, its products and its next factor follow, and only a new pattern is analysed. */
#include "support.h"

enum { ROWS = 240 };

static PetscErrorCode Scale(Mat A, int seed)
{
  return MatScale(A, 0.5 + Uniform(seed, 0, 0));
}

static PetscErrorCode Shift(Mat A, int seed)
{
  return MatShift(A, Uniform(seed, 0, 0));
}

static PetscErrorCode Conjugate(Mat A, int seed)
{
  (void)seed;
  return MatConjugate(A);
}

static PetscErrorCode DiagonalScale(Mat A, int seed)
{
  Vec right, left;

  PetscCall(MatCreateVecs(A, &right, &left));
  for (int i = 0; i < 2; i++) {
    PetscCall(FillVector(i ? left : right, seed + i));
    PetscCall(VecScale(i ? left : right, 0.05));
    PetscCall(VecShift(i ? left : right, 1));
  }
  PetscCall(MatDiagonalScale(A, left, right));
  PetscCall(MatDiagonalSet(A, left, ADD_VALUES));
  PetscCall(VecDestroy(&right));
  PetscCall(VecDestroy(&left));
  return 0;
}

static PetscErrorCode NewEntry(Mat A, int seed)
{
  return SetEntry(A, (PetscInt)(Uniform(seed, 0, 0) * ROWS / 2), ROWS - 1 - (PetscInt)(Uniform(seed, 1, 0) * ROWS / 2), 0.01);
}

static PetscErrorCode ZeroRows(Mat A, int seed)
{
  const PetscInt row = (PetscInt)(Uniform(seed, 0, 0) * ROWS);

  PetscCall(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, (PetscBool)(seed % 2)));
  PetscCall(MatZeroRows(A, rank == 0, &row, 3, NULL, NULL));
  return 0;
}

static PetscErrorCode ZeroRowsColumns(Mat A, int seed)
{
  const PetscInt row = (PetscInt)(Uniform(seed, 0, 0) * ROWS);
  return MatZeroRowsColumns(A, rank == 0, &row, 2, NULL, NULL);
}

static PetscErrorCode AddOtherPattern(Mat A, int seed)
{
  PetscInt bs;
  Mat X;

  PetscCall(MatGetBlockSize(A, &bs));
  PetscCall(RandomMatrix((Shape){.rows = ROWS / (int)bs, .bs = (int)bs, .per_row = 1, .seed = seed}, &X));
  PetscCall(MatAXPY(A, 0.5, X, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&X));
  return 0;
}

static PetscErrorCode CopyBack(Mat A, int seed)
{
  Mat copy;

  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(Shift(copy, seed));
  PetscCall(MatZeroEntries(A));
  PetscCall(MatCopy(copy, A, SAME_NONZERO_PATTERN));
  PetscCall(MatAXPY(A, 0.25, copy, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&copy));
  return 0;
}

/* On several ranks this changes the two blocks and not the state of their parent. */
static PetscErrorCode AddSamePattern(Mat A, int seed)
{
  Mat copy;

  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(MatAXPY(A, 1 + Uniform(seed, 0, 0), copy, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&copy));
  return 0;
}

static PetscErrorCode TransposeInPlace(Mat A, int seed)
{
  (void)seed;
  return MatTranspose(A, MAT_INPLACE_MATRIX, &A);
}

static PetscErrorCode WriteArray(Mat A, int seed)
{
  PetscScalar *values;
  Mat block;

  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(MatSeqAIJGetArray(block, &values));
  values[0] *= 1 + Uniform(seed, 0, 0);
  PetscCall(MatSeqAIJRestoreArray(block, &values));
  PetscCall(Assemble(A));
  return 0;
}

/* A new reference each time: PETSc's own preconditioners miss some of these changes. */
static PetscErrorCode ExpectCurrent(Mat G, Mat A, KSP ours)
{
  KSP reference;

  PetscCall(ExpectSameProducts(G, A));
  PetscCall(NewReferenceKSP(A, "", "ilu", "", &reference));
  PetscCall(ExpectSameApplication(ours, reference, PETSC_FALSE, 1e-11));
  PetscCall(ExpectSameApplication(ours, reference, PETSC_TRUE, 1e-11));
  PetscCall(KSPDestroy(&reference));
  return 0;
}

static PetscErrorCode Open(Twins *t, int bs)
{
  PetscCall(RandomMatrix((Shape){.rows = ROWS / bs, .bs = bs}, &t->A));
  PetscCall(Twin(t->A, "gpuaij", &t->G));
  PetscCall(NewKSP(t->G, &t->ksp, "-pc_type gpuilu"));
  PetscCall(ExpectCurrent(t->G, t->A, t->ksp));
  return 0;
}

static PetscErrorCode random_changes_never_leave_the_mirror_stale(void)
{
  PetscErrorCode (*const changes[])(Mat, int) = {Scale,           Shift,           Conjugate, DiagonalScale,    NewEntry,   ZeroRows,
                                                 ZeroRowsColumns, AddOtherPattern, CopyBack,  TransposeInPlace, WriteArray, AddSamePattern};

  for (int bs = 1; bs <= 3; bs += 2) {
    Twins t;

    PetscCall(Open(&t, bs));
    for (int step = 0; step < 2 * COUNT(changes); step++) {
      const int change = step < COUNT(changes) ? step : (int)(Uniform(bs, step, 0) * COUNT(changes));

      PetscCall(changes[change](t.A, step));
      PetscCall(changes[change](t.G, step));
      PetscCall(ExpectCurrent(t.G, t.A, t.ksp));
    }
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

static PetscErrorCode a_factor_of_baij_follows_changes_that_only_the_parent_shows(void)
{
  KSP ours, reference;
  Mat A, B;

  PetscCall(RandomMatrix((Shape){.rows = 60, .bs = 2}, &A));
  PetscCall(Twin(A, MATBAIJ, &B));
  PetscCall(NewKSP(B, &ours, "-pc_type gpuilu"));
  PetscCall(KSPSetUp(ours));
  for (int i = 0; i < 2; i++) {
    Vec scale;

    PetscCall(MatCreateVecs(A, NULL, &scale));
    PetscCall(VecSet(scale, 3));
    PetscCall(MatDiagonalScale(i ? A : B, scale, NULL));
    PetscCall(VecDestroy(&scale));
  }
  PetscCall(NewReferenceKSP(A, "", "ilu", "", &reference));
  PetscCall(ExpectSameApplication(ours, reference, PETSC_FALSE, 1e-11));
  PetscCall(KSPDestroy(&ours));
  PetscCall(KSPDestroy(&reference));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&B));
  return 0;
}

static PetscErrorCode retrieved_values_reach_the_device(void)
{
  Twins t;

  PetscCall(Open(&t, 1));
  PetscCall(MatSetOption(t.G, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  PetscCall(MatStoreValues(t.G));
  PetscCall(MatScale(t.G, 2));
  PetscCall(MatScale(t.A, 2));
  PetscCall(ExpectCurrent(t.G, t.A, t.ksp));
  PetscCall(MatRetrieveValues(t.G));
  PetscCall(MatScale(t.A, 0.5));
  PetscCall(ExpectCurrent(t.G, t.A, t.ksp));
  PetscCall(TwinsDestroy(&t));
  return 0;
}

static PetscErrorCode new_values_cost_one_copy_and_no_analysis(void)
{
  int patterns, values, analyses, factors;
  Twins t;

  PetscCall(Open(&t, 1));
  patterns = Events("GpuaijPattern");
  values = Events("GpuaijValues");
  analyses = Events("GpuaijAnalyse");
  factors = Events("GpuaijFactor");
  PetscCall(WriteArray(t.G, 1));
  PetscCall(WriteArray(t.A, 1));
  PetscCall(ExpectCurrent(t.G, t.A, t.ksp));
  PetscCall(ExpectCurrent(t.G, t.A, t.ksp));
  EXPECT(Events("GpuaijPattern") == patterns && Events("GpuaijAnalyse") == analyses, "the pattern was analysed again");
  EXPECT(Events("GpuaijValues") == values + (ranks > 1 ? 2 : 1), "%d copies of values", Events("GpuaijValues") - values);
  EXPECT(Events("GpuaijFactor") == factors + 1, "%d factorizations", Events("GpuaijFactor") - factors);
  PetscCall(TwinsDestroy(&t));
  return 0;
}

static PetscErrorCode a_lagged_factor_stays_as_it_was_set_up(void)
{
  const char *const variants[] = {"standard", "dilu"};

  for (int i = 0; i < COUNT(variants); i++) {
    Vec b, x[2][2];
    KSP ksp;
    Twins t;

    PetscCall(Open(&t, 1));
    PetscCall(NewKSP(t.G, &ksp, "-pc_type gpuilu -pc_gpuilu_variant %s -ksp_reuse_preconditioner", variants[i]));
    PetscCall(MatCreateVecs(t.G, &b, NULL));
    PetscCall(FillVector(b, 1));
    for (int later = 0; later < 2; later++) {
      for (int k = 0; k < 2; k++) PetscCall(VecDuplicate(b, &x[later][k]));
      PetscCall(PCApply(PCOf(ksp), b, x[later][0]));
      PetscCall(PCApplyTranspose(PCOf(ksp), b, x[later][1]));
      PetscCall(AddOtherPattern(t.G, 1));
      PetscCall(AddOtherPattern(t.A, 1));
      PetscCall(ExpectSameProducts(t.G, t.A));
    }
    for (int k = 0; k < 2; k++) PetscCall(ExpectIdentical(x[1][k], x[0][k]));
    for (int k = 0; k < 4; k++) PetscCall(VecDestroy(&x[k / 2][k % 2]));
    PetscCall(VecDestroy(&b));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(random_changes_never_leave_the_mirror_stale), CASE(a_factor_of_baij_follows_changes_that_only_the_parent_shows),
     CASE(retrieved_values_reach_the_device), CASE(new_values_cost_one_copy_and_no_analysis), CASE(a_lagged_factor_stays_as_it_was_set_up))
