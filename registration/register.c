/* Hands the plugin's names to PETSc. */
#include "plugin/sys/tricks/aware_mpi.h"
#include "plugin/pc/amg/gpuamg.h"
#include "plugin/pc/direct/exact.h"
#include "plugin/api/fortran.h"
#include "plugin/coloring/coloring.h"
#include "plugin/sys/device.h"
#include "plugin/ksp/krylov.h"
#include "plugin/mat/subtype.h"
#include "plugin/pc/ilu/incomplete.h"
#include "running_petsc.h"

static PetscBool registered;

static PetscErrorCode GpuaijFinalizePackage(void)
{
  PetscFunctionBegin;
  registered = PETSC_FALSE;
  PetscCall(DeviceFinalize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RegisterAll(PetscBool linked)
{
  /* The base types only: a solver registered for seqaijgpu would become the default of PETSc's own ilu. */
  const MatType factorable[] = {MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ}, gathered[] = {MATMPIAIJ, MATMPIBAIJ, MATMPISBAIJ};

  PetscFunctionBegin;
  registered = PETSC_TRUE;
  PetscCall(PetscRegisterFinalize(GpuaijFinalizePackage));
  PetscCall(SettleGPUAwareMPI(linked));
  PetscCall(DeviceInitialize());

  PetscCall(MatRegister(MATSEQAIJGPU, MatCreate_SeqAIJGPU));
  PetscCall(MatRegister(MATMPIAIJGPU, MatCreate_MPIAIJGPU));
  PetscCall(MatRegisterRootName(MATAIJGPU, MATSEQAIJGPU, MATMPIAIJGPU));
  PetscCall(MatRegisterRootName(MATGPUAIJ, MATSEQAIJGPU, MATMPIAIJGPU));
  PetscCall(MatSeqAIJRegister(MATSEQAIJGPU, MatSeqAIJSetType_AIJGPU));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(factorable); i++) {
    PetscCall(MatSolverTypeRegister(MATSOLVERGPU, factorable[i], MAT_FACTOR_ILU, MatGetFactor_GPU));
    PetscCall(MatSolverTypeRegister(MATSOLVERGPU, factorable[i], MAT_FACTOR_ICC, MatGetFactor_GPU));
    PetscCall(MatSolverTypeRegister(MATSOLVERGPU, factorable[i], MAT_FACTOR_CHOLESKY, MatGetFactor_GPUCholesky));
    PetscCall(MatSolverTypeRegister(MATSOLVERGPU, gathered[i], MAT_FACTOR_CHOLESKY, MatGetFactor_GPUCholesky));
  }
  PetscCall(MatColoringRegister(MATCOLORINGGPU, MatColoringCreate_GPU));
  PetscCall(MatOrderingRegister(MATORDERINGMULTICOLOR, MatGetOrdering_Color));
  PetscCall(MatOrderingRegister(MATORDERINGLEVELCOLOR, MatGetOrdering_Color));
  PetscCall(PCRegister(PCGPUILU, PCCreate_GPUILU));
  PetscCall(PCRegister(PCGPUICC, PCCreate_GPUICC));
  PetscCall(PCRegister(PCGPUCHOLESKY, PCCreate_GPUCholesky));
  PetscCall(PCRegister(PCGPUAMG, PCCreate_GPUAMG));
  PetscCall(KSPRegister(KSPGPUCG, KSPCreate_GPUCG));
  PetscCall(KSPRegister(KSPGPUBCGS, KSPCreate_GPUBCGS));
  PetscCall(KSPRegister(KSPGPUGMRES, KSPCreate_GPUGMRES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Initialize(PetscBool linked)
{
  if (registered) return PETSC_SUCCESS;
  return CheckRunningPETSc() ? RegisterAll(linked) : PETSC_ERR_LIB;
}

PetscErrorCode GpuaijInitializePackage(void)
{
  return Initialize(PETSC_TRUE);
}

#if defined(HAVE_FORTRAN_STUBS)
STUB(gpuaijinitializepackage)(PetscErrorCode *error)
{
  *error = GpuaijInitializePackage();
}
#endif

/* What -dll_append calls. */
GPUAIJ_EXTERN PetscErrorCode PetscDLLibraryRegister_gpuaij(void);
PetscErrorCode PetscDLLibraryRegister_gpuaij(void)
{
  return Initialize(PETSC_FALSE);
}
