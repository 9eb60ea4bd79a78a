/* The differences between PETSc's releases and builds. */
#pragma once
#include "gpuaij.h"
#include "plugin/sys/tricks/one_thread.h"
#include <petsc/private/matimpl.h>
#include <petscdevice.h>

/* From 3.19, MatSetUp() makes a hash table for the entries. MatSetType() destroys that table, and may leave its mark on the matrix. */
#if PETSC_VERSION_LT(3, 19, 0)
  #define PETSC_SUCCESS 0
  #define ASSEMBLES_BY_HASH(A) PETSC_FALSE
  #define FORGET_HASH(A) ((void)0)
#else
  #define ASSEMBLES_BY_HASH(A) ((A)->hash_active)
  #define FORGET_HASH(A) ((A)->hash_active = PETSC_FALSE)
#endif

/* From 3.19, a program may ask CG to count a direction of negative curvature as convergence. */
#if PETSC_VERSION_LT(3, 19, 0)
  #define REASON_FOR_NEGATIVE_CURVATURE(ksp) KSP_DIVERGED_INDEFINITE_MAT
#else
  #define REASON_FOR_NEGATIVE_CURVATURE(ksp) ((ksp)->converged_neg_curve ? KSP_CONVERGED_NEG_CURVE : KSP_DIVERGED_INDEFINITE_MAT)
#endif

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *OptionItems;
  #define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
  #define DESTROYED_POINTER(context) (context)
#else
typedef PetscOptionItems OptionItems;
  #define DESTROYED_POINTER(context) (*(void **)(context))
#endif

#if PETSC_VERSION_GE(3, 23, 0) && PETSC_VERSION_LT(3, 25, 0)
typedef void **DestroyContext;
#else
typedef void *DestroyContext;
#endif

/* From 3.25, the destructor of a product's data gets the address of the pointer. */
#if PETSC_VERSION_LT(3, 25, 0)
  #define DESTROYED_PRODUCT_DATA(context) (context)
#else
  #define DESTROYED_PRODUCT_DATA(context) (*(void **)(context))
#endif

#if PETSC_VERSION_GE(3, 24, 0)
  #define SET_MAT_APPLY_TRANSPOSE(pc, function) ((pc)->ops->matapplytranspose = (function))
#else
  #define SET_MAT_APPLY_TRANSPOSE(pc, function) ((void)(function))
#endif

/* 3.26 dropped diagonal scaling, made the preconditioner's matrix's state a structure, and moved the choice of Gram-Schmidt from GMRES
 * to every KSP. */
#if PETSC_VERSION_LT(3, 26, 0)
  #define PC_SCALES_DIAGONALLY(pc) ((pc)->diagonalscale)
  #define KSP_SCALES_DIAGONALLY(ksp) ((ksp)->dscale)
  #define PC_MATRIX_STATE(pc) ((pc)->matstate)
  #define KSPOrthogonalizationClassicalGramSchmidt KSPGMRESClassicalGramSchmidtOrthogonalization
  #define KSPOrthogonalizationModifiedGramSchmidt KSPGMRESModifiedGramSchmidtOrthogonalization
  #define GET_ORTHOGONALIZATION(ksp, function, refinement) ((void)0)
typedef PetscErrorCode KSPOrthogonalizationFn(KSP, PetscInt);
#else
  #define PC_SCALES_DIAGONALLY(pc) PETSC_FALSE
  #define KSP_SCALES_DIAGONALLY(ksp) PETSC_FALSE
  #define PC_MATRIX_STATE(pc) ((pc)->matstate.state)
  #define GET_ORTHOGONALIZATION(ksp, function, refinement) ((function) = (ksp)->orthog, (refinement) = (ksp)->cgstype)
#endif

/* Before 3.19 a dense CUDA matrix is reached through its host copy. */
#if PETSC_VERSION_LT(3, 19, 0)
  #define MatDenseGetArrayReadAndMemType(A, array, type) MatDenseGetArrayRead(A, array)
  #define MatDenseRestoreArrayReadAndMemType MatDenseRestoreArrayRead
  #define MatDenseGetArrayAndMemType(A, array, type) MatDenseGetArray(A, array)
  #define MatDenseRestoreArrayAndMemType MatDenseRestoreArray
  #define MatDenseGetArrayWriteAndMemType(A, array, type) MatDenseGetArrayWrite(A, array)
  #define MatDenseRestoreArrayWriteAndMemType MatDenseRestoreArrayWrite
#endif

/* Newer releases keep AIJ's plan of COO assembly in an object that is composed with the matrix, and so can be dropped. */
#define HOST_COO_PLAN "__PETSc_MatCOOStruct_Host"
#define HOST_COO_PLAN_IS_COMPOSED PETSC_VERSION_GE(3, 21, 0)

/* Before 3.26, MatGetOrdering() orders each rank's diagonal block only if the type is exactly mpiaij. */
#define ORDERS_PARALLEL_SUBTYPES PETSC_VERSION_GE(3, 26, 0)

/* The private header of the Fortran stubs, if PETSc has them. */
#if defined(PETSC_USE_FORTRAN_BINDINGS) || (PETSC_VERSION_LT(3, 20, 0) && defined(PETSC_HAVE_FORTRAN))
  #define HAVE_FORTRAN_STUBS
  #if PETSC_VERSION_GE(3, 23, 0)
    #include <petsc/private/ftnimpl.h>
  #else
    #include <petsc/private/fortranimpl.h>
  #endif
#endif

/* PETSc's current CUDA stream. Before 3.20, and without CUDA, this gives the null stream. */
static inline PetscErrorCode PetscStream(void **stream)
{
  PetscFunctionBegin;
  *stream = NULL;
#if defined(PETSC_HAVE_CUDA) && PETSC_VERSION_GE(3, 20, 0)
  PetscDeviceContext context;
  void *handle;
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetStreamHandle(context, &handle));
  *stream = *(void **)handle;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts PETSc's own GPU, which makes it the calling thread's. */
static inline PetscErrorCode PetscStartCUDA(void)
{
  PetscFunctionBegin;
#if defined(PETSC_HAVE_CUDA)
  void *stream;
  PetscCall(PetscDeviceInitialize(PETSC_DEVICE_CUDA));
  PetscCall(PetscStream(&stream));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds copies to PETSc's count of one direction. */
#define LOG_COPIES(Log, copies, bytes)                                                                                                     \
  for (int copy_ = 0; copy_ < (copies); copy_++) PetscCall(Log(copy_ ? 0 : (bytes)))

/* PetscOptionsEList() of 3.18 writes past a buffer as it lists the choices for a word that it does not know, so the word is checked
 * first. */
#if PETSC_VERSION_LT(3, 19, 0)
static inline PetscErrorCode CheckChoice(OptionItems items, const char name[], const char *const choices[], PetscInt count)
{
  char word[64] = "", known[256] = "";
  PetscBool set, found;
  PetscInt choice;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(items->options, items->prefix, name, word, sizeof word, &set));
  PetscCall(PetscEListFind(count, choices, word, &choice, &found));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(PetscStrlcat(known, " ", sizeof known));
    PetscCall(PetscStrlcat(known, choices[i], sizeof known));
  }
  PetscCheck(found || !set, PETSC_COMM_SELF, PETSC_ERR_USER, "Unknown option %s for -%s%s. Available options:%s", word,
             items->prefix ? items->prefix : "", name + 1, known);
  PetscFunctionReturn(PETSC_SUCCESS);
}
  #undef PetscOptionsEList
  #define PetscOptionsEList(name, text, page, choices, count, ...)                                                                         \
    (CheckChoice(PetscOptionsObject, name, choices, count)                                                                                 \
         ? PETSC_ERR_USER                                                                                                                  \
         : PetscOptionsEList_Private(PetscOptionsObject, name, text, page, choices, count, __VA_ARGS__))
#endif
