/* Looks inside a hierarchy on one rank: copies its arrays to the host, where PETSc's own products are the reference. */
#pragma once
#include "gpuaij.h"
#include "lattices.h"
#include "plugin/pc/amg/amg.h"

/* A plain matrix, and a solver that has been set up on it. */
typedef struct {
  Mat A;
  KSP ksp;
  Hierarchy *h;
} Inside;

/* Takes over the matrix. */
static inline PetscErrorCode InsideOpen(Mat A, const char options[], Inside *in)
{
  PetscCall(GpuaijInitializePackage());
  in->A = A;
  PetscCall(NewKSP(A, &in->ksp, "-ksp_error_if_not_converged -pc_type gpuamg %s", options));
  PetscCall(KSPSetUp(in->ksp));
  in->h = &((PC_GPUAMG *)PCOf(in->ksp)->data)->gpu;
  return 0;
}

/* A truss gets its rigid-body modes. */
static inline PetscErrorCode InsideLattice(Lattice lattice, const char options[], Inside *in)
{
  Mat A;

  PetscCall(LatticeMatrix(lattice, &A));
  if (lattice.truss) PetscCall(AttachRigidBodyModes(lattice, A));
  return InsideOpen(A, options, in);
}

static inline PetscErrorCode InsideRandom(Shape shape, const char options[], Inside *in)
{
  Mat A;

  PetscCall(RandomMatrix(shape, &A));
  return InsideOpen(A, options, in);
}

static inline PetscErrorCode InsideClose(Inside *in)
{
  const Device *device = in->h->arena.device;

  EXPECT(!device->status, "%s", device->message);
  PetscCall(KSPDestroy(&in->ksp));
  return MatDestroy(&in->A);
}

/* A plain AIJ copy of a matrix that is stored as doubles or as their high words. */
static inline PetscErrorCode DownloadMatrix(Device *device, const Matrix *matrix, Mat *A)
{
  const Pattern *p = &matrix->pattern;
  const int bs = matrix->bs;
  const size_t parts = (size_t)p->entries * bs * bs * SCALAR_PARTS;
  Arena scratch = {.device = device};
  const int *rowptr = arena_download_ints(&scratch, p->rowptr, (size_t)p->rows + 1);
  const int *colidx = arena_download_ints(&scratch, p->colidx, p->entries);
  double *values = ARENA_HOST(&scratch, double, parts);
  PetscInt *starts = ARENA_HOST(&scratch, PetscInt, p->rows * bs + 1), *cols = ARENA_HOST(&scratch, PetscInt, parts), entries = 0;

  EXPECT(matrix->storage != STORE_FLOAT, "floats are not expected");
  if (matrix->storage == STORE_DOUBLE) {
    device_download(device, values, matrix->values, sizeof(double) * parts);
  } else {
    const int *words = arena_download_ints(&scratch, matrix->values, parts);
    for (size_t i = 0; i < parts; i++) values[i] = from_bits((uint64_t)(unsigned)words[i] << 32);
  }
  starts[0] = 0;
  for (int row = 0; row < p->rows * bs; starts[++row] = entries)
    for (int q = rowptr[row / bs] * bs; q < rowptr[row / bs + 1] * bs; q++) {
      cols[entries++] = colidx[q / bs] * bs + q % bs;
      EXPECT(q / bs == rowptr[row / bs] || colidx[q / bs] > colidx[q / bs - 1], "the columns of row %d are not sorted", row);
    }
  PetscCall(MatCreate(PETSC_COMM_SELF, A));
  PetscCall(MatSetSizes(*A, p->rows * bs, p->cols * bs, p->rows * bs, p->cols * bs));
  PetscCall(MatSetType(*A, MATSEQAIJ));
  PetscCall(MatSeqAIJSetPreallocationCSR(*A, starts, cols, (const PetscScalar *)values));
  arena_release(&scratch);
  return 0;
}

/* The prolongator of a Hermitian matrix is the conjugate transpose of its restriction. */
static inline PetscErrorCode DownloadProlongator(const Hierarchy *h, int l, Mat *P)
{
  Mat R;

  PetscCall(DownloadMatrix(h->arena.device, &h->levels[l].forward.restriction.matrix, &R));
  PetscCall(MatHermitianTranspose(R, MAT_INITIAL_MATRIX, P));
  return MatDestroy(&R);
}

/* An unknown without any effect, which belongs to a mode that its aggregate cannot hold, gets a one. */
static inline PetscErrorCode BlockDiagonal(Mat A, int bs, Mat *D)
{
  PetscInt rows;

  PetscCall(MatGetSize(A, &rows, NULL));
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, bs, NULL, D));
  for (PetscInt row = 0; row < rows; row++)
    for (PetscInt col = row / bs * bs; col < (row / bs + 1) * bs; col++) {
      PetscScalar value;

      PetscCall(MatGetValues(A, 1, &row, 1, &col, &value));
      PetscCall(MatSetValue(*D, row, col, row == col && value == 0 ? 1 : value, INSERT_VALUES));
    }
  return Assemble(*D);
}

/* Compares two products of matrices on a random vector. Each list ends with NULL, and its first matrix is applied first. */
static inline PetscErrorCode ExpectSameChain(const Mat got[], const Mat wanted[], double tolerance)
{
  Vec results[2];

  for (int side = 0; side < 2; side++) {
    const Mat *chain = side ? wanted : got;

    PetscCall(MatCreateVecs(*chain, &results[side], NULL));
    PetscCall(FillVector(results[side], 1));
    for (Vec product; *chain; chain++) {
      PetscCall(MatCreateVecs(*chain, NULL, &product));
      PetscCall(MatMult(*chain, results[side], product));
      PetscCall(VecDestroy(&results[side]));
      results[side] = product;
    }
  }
  PetscCall(ExpectClose(results[0], results[1], tolerance));
  PetscCall(VecDestroy(&results[0]));
  return VecDestroy(&results[1]);
}
