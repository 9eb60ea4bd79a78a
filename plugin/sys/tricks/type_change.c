/* Keeps MatSetType() from emptying a matrix unnoticed.

   To PETSc, AIJ and gpuaij are different types. So a call that does nothing to an AIJ matrix, such as a late MatSetFromOptions(), destroys
   the matrix's storage if one of the two types is gpuaij. The preallocation, the entries, the null spaces and options such as
   MAT_ROW_ORIENTED go with the storage. Only an assembled AIJ matrix is converted instead.

     to gpuaij     PETSc destroys the storage before it calls us. The matrix is of use again once the program preallocates it.
     from gpuaij   PETSc calls our destructor first, without saying what the new type is. We refuse, and the matrix stays as it is. */
#include "type_change.h"
#include "plain_aij.h"
#include "plugin/sys/attach.h"

PetscErrorCode MatWasEmptied(Mat A, PetscBool *emptied)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  /* MatSetType() raises the state, so it is 1 in a matrix that gets its first type. Preallocation sets the layout up. */
  const int here = ((PetscObject)A)->state > 1 && A->rmap->setupcalled;
  int emptied_ranks = here;
  PetscMPIInt ranks;

  PetscFunctionBegin;
  FORGET_HASH(A);
  /* New entries leave a matrix unassembled on the ranks that set them, and assembled on the others. Those others are converting it, and
     come here with the empty matrix by which MatConvert() finds a converter. */
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (ranks > 1) PetscCallMPI(MPI_Allreduce(&here, &emptied_ranks, 1, MPI_INT, MPI_SUM, comm));
  PetscCheck(emptied_ranks == 0 || emptied_ranks == ranks, comm, PETSC_ERR_ORDER,
             "The matrix became gpuaij while some ranks had entries to assemble, and PETSc has discarded their rows. Assemble the matrix "
             "before its type is set, or give -mat_seqaij_type seqaijgpu in place of -mat_type gpuaij");
  *emptied = (PetscBool)here;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The operations that an emptied matrix gets back with its preallocation. */
static PetscErrorCode MatGetSavedOperations(Mat A, struct _MatOps **saved)
{
  return Attached((PetscObject)A, "GpuaijSavedOperations", sizeof **saved, NULL, saved);
}

static PetscErrorCode RefuseEmptied(void)
{
  PetscFunctionBegin;
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_ORDER,
          "The matrix became gpuaij after its preallocation or MatSetUp(), and PETSc has discarded its preallocation, entries and options. "
          "Set the type before preallocating or after assembling. To leave the program as it is, drop -mat_type gpuaij: gpuaij's solvers "
          "take plain AIJ, and -mat_seqaij_type seqaijgpu moves the products to the GPU too");
}

static PetscErrorCode MatSetValues_Emptied(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt cols[],
                                           const PetscScalar values[], InsertMode mode)
{
  (void)A, (void)m, (void)rows, (void)n, (void)cols, (void)values, (void)mode;
  return RefuseEmptied();
}

static PetscErrorCode MatAssemblyBegin_Emptied(Mat A, MatAssemblyType type)
{
  (void)A, (void)type;
  return RefuseEmptied();
}

static PetscErrorCode MatDuplicate_Emptied(Mat A, MatDuplicateOption option, Mat *B)
{
  (void)A, (void)option, (void)B;
  return RefuseEmptied();
}

/* MAT_SORTED_FULL puts another MatSetValues() in place of ours. */
static PetscErrorCode MatSetOption_Emptied(Mat A, MatOption option, PetscBool value)
{
  struct _MatOps *saved;

  PetscFunctionBegin;
  PetscCall(MatGetSavedOperations(A, &saved));
  PetscCall(saved->setoption(A, option, value));
  A->ops->setvalues = MatSetValues_Emptied;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every other call either needs an assembled matrix, or is harmless on the default preallocation. An optimized PETSc 3.18 would crash on a
   matrix that has none. */
PetscErrorCode MatAwaitPreallocation(Mat A)
{
  struct _MatOps *saved;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJSetPreallocation(A, PETSC_DEFAULT, NULL));
  PetscCall(MatMPIAIJSetPreallocation(A, PETSC_DEFAULT, NULL, PETSC_DEFAULT, NULL));
  PetscCall(MatGetSavedOperations(A, &saved));
  *saved = *A->ops;
  A->ops->setvalues = MatSetValues_Emptied;
  A->ops->assemblybegin = MatAssemblyBegin_Emptied;
  A->ops->duplicate = MatDuplicate_Emptied;
  A->ops->setoption = MatSetOption_Emptied;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatEndAwaitingPreallocation(Mat A)
{
  struct _MatOps *saved;

  PetscFunctionBegin;
  if (A->ops->assemblybegin != MatAssemblyBegin_Emptied) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetSavedOperations(A, &saved));
  A->ops->setvalues = saved->setvalues;
  A->ops->assemblybegin = saved->assemblybegin;
  A->ops->duplicate = saved->duplicate;
  A->ops->setoption = saved->setoption;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatDestroy() has dropped the last reference by now, and MatHeaderMerge() has taken the type's name away. A product whose
   operands have changed their types is without data, and its symbolic phase is about to fill it anew. */
PetscErrorCode MatCheckDestruction(Mat A)
{
  PetscObject object = (PetscObject)A;

  PetscFunctionBegin;
  PetscCheck(object->refct == 0 || !object->type_name || !A->preallocated || (A->product && A->product->api_user && !A->product->data),
             PetscObjectComm(object), PETSC_ERR_ORDER,
             "A new type would empty this gpuaij matrix, even the type AIJ. Set the type before preallocating, or use MatConvert(). To "
             "leave the program as it is, drop the option that makes the matrix gpuaij: gpuaij's solvers take plain AIJ");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*destroy_hash_table[2])(Mat); /* PETSc's, for a sequential and a parallel matrix */

static PetscErrorCode MatDestroy_GuardedHashTable(Mat A)
{
  PetscFunctionBegin;
  PetscCall(MatCheckDestruction(A));
  PetscCall(destroy_hash_table[MatIsParallelAIJ(A)](A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGuardHashTable(Mat A)
{
  PetscFunctionBegin;
  if (!ASSEMBLES_BY_HASH(A)) PetscFunctionReturn(PETSC_SUCCESS);
  destroy_hash_table[MatIsParallelAIJ(A)] = A->ops->destroy;
  A->ops->destroy = MatDestroy_GuardedHashTable;
  PetscFunctionReturn(PETSC_SUCCESS);
}
