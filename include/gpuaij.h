/* gpuaij: sparse matrices and solvers on the GPU, for PETSc.

   A program that loads the library with -dll_append needs nothing from this header. */
#pragma once
#include <petscksp.h>

#define MATGPUAIJ "gpuaij"
#define MATAIJGPU "aijgpu"
#define MATSEQAIJGPU "seqaijgpu"
#define MATMPIAIJGPU "mpiaijgpu"
#define MATSOLVERGPU "gpu"
#define MATCOLORINGGPU "gpu"
#define MATORDERINGMULTICOLOR "multicolor"
#define MATORDERINGLEVELCOLOR "levelcolor"
#define PCGPUILU "gpuilu"
#define PCGPUICC "gpuicc"
#define PCGPUCHOLESKY "gpucholesky"
#define PCGPUAMG "gpuamg"
#define KSPGPUCG "gpucg"
#define KSPGPUBCGS "gpubcgs"
#define KSPGPUGMRES "gpugmres"

#ifdef __cplusplus
  #define GPUAIJ_EXTERN extern "C" __attribute__((visibility("default")))
#else
  #define GPUAIJ_EXTERN extern __attribute__((visibility("default")))
#endif

/* Registers the types, for a program that links the library. Collective on PETSC_COMM_WORLD; call it after
   PetscInitialize() and before creating any vector or matrix. Calling it again does nothing. */
GPUAIJ_EXTERN PetscErrorCode GpuaijInitializePackage(void);

/* Matrices from raw arrays, and back. Every array may be in host or device memory, and none is changed or kept unless it
   is an output. A rank gives its own m rows, with global column numbers. M may be PETSC_DETERMINE; either n may be
   PETSC_DECIDE, or N PETSC_DETERMINE. Indices count from `base`, which is 0 or 1. */

typedef enum { GPUAIJ_COLUMN_MAJOR, GPUAIJ_ROW_MAJOR } GpuaijOrder;

/* Collective. The columns of a row may come in any order, and repeated ones add up. */
GPUAIJ_EXTERN PetscErrorCode MatCreateGpuaijFromCSR(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscInt base,
                                                    const PetscInt start[], const PetscInt col[], const PetscScalar values[], Mat *A);

/* Collective. `start` and `col` count blocks of bs by bs values, each in the given order. The sizes count scalars. */
GPUAIJ_EXTERN PetscErrorCode MatCreateGpuaijFromBSR(MPI_Comm comm, PetscInt bs, GpuaijOrder order, PetscInt m, PetscInt n, PetscInt M,
                                                    PetscInt N, PetscInt base, const PetscInt start[], const PetscInt col[],
                                                    const PetscScalar values[], Mat *A);

/* Collective. From an m by N array with leading dimension lda, without the values of magnitude at most `tolerance`. */
GPUAIJ_EXTERN PetscErrorCode MatCreateGpuaijFromDense(MPI_Comm comm, GpuaijOrder order, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                      const PetscScalar values[], PetscInt lda, PetscReal tolerance, Mat *A);

/* Collective. New values, in the order of the CSR or BSR arrays that made the matrix. */
GPUAIJ_EXTERN PetscErrorCode MatGpuaijSetValues(Mat A, const PetscScalar values[]);

/* The number of entries in each of this rank's rows, and their sum, which is on the host. Either may be NULL. */
GPUAIJ_EXTERN PetscErrorCode MatGpuaijGetRowCounts(Mat A, PetscInt counts[], PetscInt *entries);

/* Copies this rank's rows, with sorted global columns, into the caller's arrays. Any of them may be NULL. */
GPUAIJ_EXTERN PetscErrorCode MatGpuaijGetCSR(Mat A, PetscInt base, PetscInt start[], PetscInt col[], PetscScalar values[]);

/* Collective. y = alpha A x + beta y, on this rank's parts of x and y. With a beta of zero, y may hold anything. */
GPUAIJ_EXTERN PetscErrorCode MatGpuaijMult(Mat A, PetscScalar alpha, const PetscScalar x[], PetscScalar beta, PetscScalar y[]);
