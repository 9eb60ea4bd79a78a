/* Each level's stored matrices, against PETSc's products of the level before. */
#include "levels.h"

#define DOUBLES "-pc_gpuamg_precision double"

/* The inverse is a generalized one if the matrix is singular: A X A = A. */
static PetscErrorCode ExpectInverse(const Hierarchy *h, Mat A)
{
  Mat X;

  PetscCall(DownloadMatrix(h->arena.device, &h->levels[h->count - 1].forward.inverse.matrix, &X));
  PetscCall(ExpectSameChain((Mat[]){A, X, A, NULL}, (Mat[]){A, NULL}, 1e-9));
  return MatDestroy(&X);
}

/* P^H A P. */
static PetscErrorCode Galerkin(Mat A, Mat P, Mat *coarse)
{
  Mat R;

  PetscCall(MatHermitianTranspose(P, MAT_INITIAL_MATRIX, &R));
  PetscCall(MatMatMatMult(R, A, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, coarse));
  return MatDestroy(&R);
}

/* The cycle keeps A D^-1, R = P^H and D P D_next^-1, where the D_next of a dense inverse is the identity. The next level's A is computed
   here, so its stored form is checked against PETSc's product. */
static PetscErrorCode ExpectHermitianLevels(const Inside *in)
{
  const Hierarchy *h = in->h;
  Mat A, D;

  PetscCall(MatDuplicate(in->A, MAT_COPY_VALUES, &A));
  PetscCall(BlockDiagonal(A, h->levels[0].bs, &D));
  for (int l = 0; l < h->count - h->inverted; l++) {
    const Level *level = &h->levels[l];
    Mat stored, P, next_A, next_D;

    PetscCall(DownloadMatrix(h->arena.device, &level->forward.matrix.matrix, &stored));
    PetscCall(ExpectSameChain((Mat[]){D, stored, NULL}, (Mat[]){A, NULL}, 1e-10));
    PetscCall(MatDestroy(&stored));
    if (l == h->count - 1) break;

    PetscCall(DownloadProlongator(h, l, &P));
    PetscCall(Galerkin(A, P, &next_A));
    PetscCall(BlockDiagonal(next_A, level[1].bs, &next_D));
    PetscCall(DownloadMatrix(h->arena.device, &level->forward.prolongator.matrix, &stored));
    PetscCall(ExpectSameChain((Mat[]){next_D, stored, NULL} + (h->inverted && l == h->count - 2), (Mat[]){P, D, NULL}, 1e-10));
    for (Mat *all[] = {&stored, &P, &A, &D, NULL}, **M = all; *M; M++) PetscCall(MatDestroy(*M));
    A = next_A;
    D = next_D;
  }
  if (h->inverted) PetscCall(ExpectInverse(h, A));
  PetscCall(MatDestroy(&A));
  return MatDestroy(&D);
}

/* For other matrices only the scaled form of P is at hand. But the product of a level's three stored matrices is the next level's
   A D^-1, whose diagonal blocks are identities. */
static PetscErrorCode ExpectGeneralLevels(const Inside *in)
{
  const Hierarchy *h = in->h;
  Mat wanted, D, stored;

  PetscCall(BlockDiagonal(in->A, h->levels[0].bs, &D));
  PetscCall(DownloadMatrix(h->arena.device, &h->levels[0].forward.matrix.matrix, &stored));
  PetscCall(ExpectSameChain((Mat[]){D, stored, NULL}, (Mat[]){in->A, NULL}, 1e-10));
  PetscCall(MatDestroy(&D));
  for (const Level *level = h->levels, *last = level + h->count - 1; level < last; level++) {
    Mat R, P;

    PetscCall(DownloadMatrix(h->arena.device, &level->forward.restriction.matrix, &R));
    PetscCall(DownloadMatrix(h->arena.device, &level->forward.prolongator.matrix, &P));
    PetscCall(MatMatMatMult(R, stored, P, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &wanted));
    PetscCall(MatDestroy(&stored));
    if (level + 1 == last && h->inverted) {
      PetscCall(ExpectInverse(h, wanted));
    } else {
      PetscCall(DownloadMatrix(h->arena.device, &level[1].forward.matrix.matrix, &stored));
      PetscCall(ExpectSameChain((Mat[]){stored, NULL}, (Mat[]){wanted, NULL}, 1e-10));
      PetscCall(BlockDiagonal(stored, level[1].bs, &D));
      PetscCall(ExpectSameChain((Mat[]){stored, D, NULL}, (Mat[]){stored, NULL}, 1e-10));
    }
    for (Mat *all[] = {&R, &P, &wanted, &D, NULL}, **M = all; *M; M++) PetscCall(MatDestroy(*M));
  }
  return MatDestroy(&stored);
}

static PetscErrorCode ExpectLevels(const Inside *in, PetscBool hermitian)
{
  EXPECT(in->h->count > 1, "there is only one level");
  return hermitian ? ExpectHermitianLevels(in) : ExpectGeneralLevels(in);
}

/* A refresh takes the same kernels with old patterns. */
static PetscErrorCode ExpectLevelsBeforeAndAfterNewValues(Inside *in, PetscBool hermitian)
{
  Vec scale;

  PetscCall(ExpectLevels(in, hermitian));
  PetscCall(MatCreateVecs(in->A, &scale, NULL));
  PetscCall(FillVector(scale, 2));
  PetscCall(VecRealPart(scale));
  PetscCall(VecShift(scale, 50));
  PetscCall(MatDiagonalScale(in->A, scale, scale));
  PetscCall(VecDestroy(&scale));
  PetscCall(PCSetUp(PCOf(in->ksp)));
  PetscCall(ExpectInView(in->ksp, "1 with new aggregates, 1 with new values only"));
  PetscCall(ExpectLevels(in, hermitian));
  return InsideClose(in);
}

static PetscErrorCode OnLattices(const Lattice lattices[], int count)
{
  for (int i = 0; i < count; i++) {
    Inside in;

    PetscCall(InsideLattice(lattices[i], DOUBLES, &in));
    PetscCall(ExpectLevelsBeforeAndAfterNewValues(&in, (PetscBool)(lattices[i].wind == 0 && lattices[i].boundary != IDENTITY_ROWS)));
  }
  return 0;
}

static PetscErrorCode scalar_levels_are_galerkin_products(void)
{
  const Lattice lattices[] = {{{29, 28, 27}, .seed = 1, .twist = 0.1},
                              {{150, 140}, .wind = 3},
                              {{15, 14, 13}, .corners = PETSC_TRUE},
                              {{20, 20, 10}, .stretch = {1, 1, 100}, .boundary = IDENTITY_ROWS},
                              {{11000}}};

  return OnLattices(lattices, COUNT(lattices));
}

static PetscErrorCode block_levels_are_galerkin_products(void)
{
  const Lattice lattices[] = {{{110, 100}, .bs = 2, .seed = 1},
                              {{12, 11, 10}, .bs = 3, .wind = 1},
                              {{30, 29}, .bs = 4, .twist = 0.1},
                              {{22, 21}, .bs = 6},
                              {{16, 15}, .bs = 10, .seed = 2}};

  return OnLattices(lattices, COUNT(lattices));
}

/* An aggregate of the thin truss may lie on a line, and then cannot hold the rotation about it. */
static PetscErrorCode levels_with_rigid_body_modes_are_galerkin_products(void)
{
  const Lattice lattices[] = {{{50, 40}, .truss = PETSC_TRUE, .seed = 1},
                              {{12, 9, 8}, .truss = PETSC_TRUE},
                              {{20, 3, 3}, .truss = PETSC_TRUE, .stretch = {1, 1e-3, 1e-3}}};

  return OnLattices(lattices, COUNT(lattices));
}

static PetscErrorCode levels_with_dense_rows_are_galerkin_products(void)
{
  const Lattice lattices[] = {{{150, 140}, .hubs = 3}, {{45, 44}, .bs = 3, .hubs = 1}};

  return OnLattices(lattices, COUNT(lattices));
}

/* In the first matrix every node is a few steps from every other, so its prolongator is not smoothed. */
static PetscErrorCode levels_of_random_matrices_are_galerkin_products(void)
{
  const Shape shapes[] = {{.rows = 4000, .per_row = 10},
                          {.rows = 3000, .band = 30, .long_rows = 2, .empty_every = 50},
                          {.rows = 600, .bs = 3, .band = 10, .holes = 0.3},
                          {.rows = 1500, .per_row = 40, .band = 60, .hermitian = PETSC_TRUE}};

  for (int i = 0; i < COUNT(shapes); i++) {
    Inside in;

    PetscCall(InsideRandom(shapes[i], DOUBLES, &in));
    if (i == 0) PetscCall(ExpectInView(in.ksp, "unsmoothed prolongator"));
    PetscCall(ExpectLevelsBeforeAndAfterNewValues(&in, shapes[i].hermitian));
  }
  return 0;
}

static PetscErrorCode the_coarsest_level_is_inverted(void)
{
  const Shape shapes[] = {{1}, {2}, {31}, {32}, {33}, {.rows = 43, .bs = 3}, {.rows = 90, .empty_every = 7}, {.rows = 10, .bs = 10}};
  const Lattice singular[] = {{{12, 11}, .boundary = FLOATING, .part_rows = 4, .seed = 1},
                              {{4, 3, 3}, .boundary = FLOATING, .truss = PETSC_TRUE, .seed = 2}};
  const char *options = "-pc_gpuamg_coarse_eq_limit 140";

  for (int i = 0; i < COUNT(shapes) + COUNT(singular); i++) {
    Inside in;

    PetscCall(i < COUNT(shapes) ? InsideRandom(shapes[i], options, &in) : InsideLattice(singular[i - COUNT(shapes)], options, &in));
    EXPECT(in.h->count == 1 && in.h->inverted, "there are %d levels", in.h->count);
    PetscCall(ExpectInverse(in.h, in.A));
    PetscCall(InsideClose(&in));
  }
  return 0;
}

static PetscErrorCode DownloadMode(const Hierarchy *h, const Level *level, int mode, Vec v)
{
  const int rows = level_rows(level), count = level->modes.count;
  Arena scratch = {.device = h->arena.device};
  Scalar *modes = ARENA_HOST(&scratch, Scalar, rows * count);
  PetscScalar *values;

  if (level->modes.values) device_download(scratch.device, modes, level->modes.values, sizeof(Scalar) * rows * count);
  PetscCall(VecGetArrayWrite(v, &values));
  for (int row = 0; row < rows; row++) values[row] = level->modes.values ? modes[row * count + mode] : row % count == mode;
  PetscCall(VecRestoreArrayWrite(v, &values));
  arena_release(&scratch);
  return 0;
}

/* The modes of a floating body have no energy, so smoothing leaves them as they are, even where it drops weak couplings. */
static PetscErrorCode the_prolongators_reproduce_the_null_space(void)
{
  const Lattice lattices[] = {{{150, 140}, .seed = 1},
                              {{20, 20, 10}, .stretch = {1, 100, 1}},
                              {{30, 30}, .bs = 4},
                              {{50, 40}, .truss = PETSC_TRUE, .seed = 1},
                              {{12, 9, 8}, .truss = PETSC_TRUE, .seed = 2},
                              {{40, 40}, .truss = PETSC_TRUE, .jump = 1e4}};

  for (int i = 0; i < COUNT(lattices); i++) {
    Lattice lattice = lattices[i];
    const int bs = LatticeBlockSize(&lattice);
    Inside in;

    lattice.boundary = FLOATING;
    PetscCall(InsideLattice(lattice, DOUBLES, &in));
    EXPECT(in.h->count > 2 && in.h->levels[0].modes.count == (lattice.truss ? bs * (bs + 1) / 2 : bs), "%d levels and %d modes",
           in.h->count, in.h->levels[0].modes.count);
    for (const Level *level = in.h->levels; level < in.h->levels + in.h->count - 1; level++) {
      Vec coarse, fine, prolonged;
      Mat P;

      PetscCall(DownloadProlongator(in.h, (int)(level - in.h->levels), &P));
      PetscCall(MatCreateVecs(P, &coarse, &fine));
      PetscCall(VecDuplicate(fine, &prolonged));
      for (int mode = 0; mode < level->modes.count; mode++) {
        PetscCall(DownloadMode(in.h, level, mode, fine));
        PetscCall(DownloadMode(in.h, level + 1, mode, coarse));
        PetscCall(MatMult(P, coarse, prolonged));
        PetscCall(ExpectClose(prolonged, fine, 1e-8));
      }
      for (Vec *all[] = {&coarse, &fine, &prolonged, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
      PetscCall(MatDestroy(&P));
    }
    PetscCall(InsideClose(&in));
  }
  return 0;
}

MAIN(CASE(scalar_levels_are_galerkin_products), CASE(block_levels_are_galerkin_products),
     CASE(levels_with_rigid_body_modes_are_galerkin_products), CASE(levels_with_dense_rows_are_galerkin_products),
     CASE(levels_of_random_matrices_are_galerkin_products), CASE(the_coarsest_level_is_inverted),
     CASE(the_prolongators_reproduce_the_null_space))
