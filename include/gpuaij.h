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
