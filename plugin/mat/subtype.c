/* The matrix types seqaijgpu and mpiaijgpu: AIJ on the host, whose products run on a mirror on the device. A matrix is made as plain AIJ
   and then upgraded, which exchanges the operations that MatSetOperations() lists. */
#include "subtype.h"
#include "assembly.h"
#include "baij.h"
#include "convert.h"
#include "diagonal.h"
#include "operator.h"
#include "product.h"
#include "plugin/sys/tricks/plain_aij.h"
#include "plugin/sys/tricks/type_change.h"

static PetscErrorCode MatUpgrade(Mat A);
static PetscErrorCode MatSetOperations(Mat A, PetscBool parallel, PetscBool ours);

static PetscErrorCode MatView_AIJGPU(Mat A, PetscViewer viewer)
{
  PetscViewerFormat format;
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.view(A, viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (ascii && format == PETSC_VIEWER_ASCII_INFO && !A->factortype) PetscCall(OperatorView(A, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A file may hold another pattern of the same size, and PETSc loads it without a new nonzero state. */
static PetscErrorCode MatLoad_AIJGPU(Mat A, PetscViewer viewer)
{
  PetscFunctionBegin;
  PetscCall(MatEndAwaitingPreallocation(A));
  PetscCall(OperatorDrop(A));
  PetscCall(PlainAIJOf(A)->ops.load(A, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDuplicate_AIJGPU(Mat A, MatDuplicateOption option, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.duplicate(A, option, B));
  PetscCall(PlanShare(A, *B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Tells the block where it lies, so that a solver under block Jacobi can name global rows. */
static PetscErrorCode MatGetDiagonalBlock_MPIAIJGPU(Mat A, Mat *block)
{
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.getdiagonalblock(A, block));
  if (!*block) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatMirrorFind(*block, &mirror));
  mirror->is_diagonal_block = PETSC_TRUE;
  mirror->first_row = A->rmap->rstart;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* AIJ's MatCreateSubMatrix() and MatPermute() return plain AIJ in parallel, whose products would silently run on the host. */
static PetscErrorCode MatCreateSubMatrix_MPIAIJGPU(Mat A, IS rows, IS cols, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.createsubmatrix(A, rows, cols, reuse, B));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatUpgrade(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatPermute_MPIAIJGPU(Mat A, IS rows, IS cols, Mat *B)
{
  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.permute(A, rows, cols, B));
  PetscCall(MatUpgrade(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Before 3.26, MatGetOrdering() orders each rank's diagonal block only if the type is exactly mpiaij. It hands a subtype to the sequential
   algorithms, which ask for the graph compressed by inodes, take its global columns for local ones, and write out of bounds. So that graph
   is refused. The natural ordering asks only for the graph's size, and on hearing that there is no graph it numbers the rows globally. */
static PetscErrorCode MatGetRowIJ_MPIAIJGPU(Mat A, PetscInt shift, PetscBool symmetric, PetscBool compressed, PetscInt *n,
                                            const PetscInt *rowptr[], const PetscInt *colidx[], PetscBool *done)
{
  PetscFunctionBegin;
  PetscCheck(
      !compressed || (!rowptr && !colidx), PetscObjectComm((PetscObject)A), PETSC_ERR_SUP,
      "A parallel gpuaij matrix has only the orderings natural, multicolor and levelcolor, and no MatGetRowIJ() that is compressed by "
      "inodes. Order the matrix that MatGetDiagonalBlock() gives, or use MatConvert() to get the type aij");
  if (!compressed) PetscCall(PlainAIJOf(A)->ops.getrowij(A, shift, symmetric, compressed, n, rowptr, colidx, done));
  else if (done) *done = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatRestoreRowIJ_MPIAIJGPU(Mat A, PetscInt shift, PetscBool symmetric, PetscBool compressed, PetscInt *n,
                                                const PetscInt *rowptr[], const PetscInt *colidx[], PetscBool *done)
{
  PetscFunctionBegin;
  if (!compressed) PetscCall(PlainAIJOf(A)->ops.restorerowij(A, shift, symmetric, compressed, n, rowptr, colidx, done));
  else if (done) *done = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSetUp_AIJGPU(Mat A)
{
  PetscFunctionBegin;
  PetscCall(PlainAIJOf(A)->ops.setup(A));
  PetscCall(MatGuardHashTable(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatDowngradeToDestroy(Mat A, PetscBool parallel)
{
  PetscFunctionBegin;
  PetscCall(MatCheckDestruction(A));
  PetscCall(OperatorDrop(A));
  PetscCall(PlanDrop(A));
  PetscCall(MatSetOperations(A, parallel, PETSC_FALSE));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, PlainAIJGet(parallel)->type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each type has a destructor of its own, since MatHeaderMerge() takes the type's name away before it calls the destructor. */
static PetscErrorCode MatDestroy_SeqAIJGPU(Mat A)
{
  return MatDestroyAsPlain(A, PETSC_FALSE, MatDowngradeToDestroy);
}

static PetscErrorCode MatDestroy_MPIAIJGPU(Mat A)
{
  return MatDestroyAsPlain(A, PETSC_TRUE, MatDowngradeToDestroy);
}

/* PETSc finds converters by the exact names of both types. So between these two calls a gpuaij matrix has plain AIJ's name and
   operations. */
static PetscErrorCode BeginConversion(Mat A, char *name[])
{
  PetscFunctionBegin;
  PetscCall(MatSetOperations(A, MatIsParallelAIJ(A), PETSC_FALSE));
  PetscCall(MatDisguiseAsPlain(A, name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndConversion(Mat A, char name[])
{
  PetscFunctionBegin;
  PetscCall(MatEndDisguise(A, name));
  PetscCall(MatSetOperations(A, MatIsParallelAIJ(A), PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatConvert_AIJGPU(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscErrorCode error;
  char *name = NULL;

  PetscFunctionBegin;
  if (reuse == MAT_INPLACE_MATRIX) {
    PetscCall(OperatorDrop(A));
    PetscCall(PlanDrop(A));
    PetscCall(MatSetVecType(A, VECSTANDARD));
  }
  PetscCall(BeginConversion(A, &name));
  error = MatConvert(A, type, reuse, B);
  if (reuse != MAT_INPLACE_MATRIX || error) PetscCall(EndConversion(A, name));
  else PetscCall(PetscFree(name));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatConvertFrom_AIJGPU(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscBool reusing_ours = PETSC_FALSE;
  PetscErrorCode error;
  char *name = NULL;

  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) PetscCall(PetscObjectTypeCompareAny((PetscObject)*B, &reusing_ours, MATSEQAIJGPU, MATMPIAIJGPU, ""));
  if (reusing_ours) PetscCall(BeginConversion(*B, &name));
  error = MatConvertToAIJ(A, (PetscBool)(strcmp(type, MATMPIAIJGPU) == 0), reuse, B);
  if (reusing_ours) PetscCall(EndConversion(*B, name));
  PetscCall(error);
  PetscCall(MatUpgrade(*B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the matrix our operations, or plain AIJ's. An operation that the application or a DM has replaced is left alone. */
static PetscErrorCode MatSetOperations(Mat A, PetscBool parallel, PetscBool ours)
{
  const PetscBool refuses_orderings = (PetscBool)(parallel && !ORDERS_PARALLEL_SUBTYPES);
  const PlainAIJ *plain = PlainAIJGet(parallel);

  PetscFunctionBegin;
#define EXCHANGE(op, function)                                                                                                             \
  if (A->ops->op == (ours ? plain->ops.op : (function))) A->ops->op = ours ? (function) : plain->ops.op
  EXCHANGE(mult, MatMult_AIJGPU);
  EXCHANGE(multadd, MatMultAdd_AIJGPU);
  EXCHANGE(multtranspose, MatMultTranspose_AIJGPU);
  EXCHANGE(multtransposeadd, MatMultTransposeAdd_AIJGPU);
  EXCHANGE(duplicate, MatDuplicate_AIJGPU);
  EXCHANGE(setup, MatSetUp_AIJGPU);
  EXCHANGE(load, MatLoad_AIJGPU);
  EXCHANGE(view, MatView_AIJGPU);
  EXCHANGE(destroy, parallel ? MatDestroy_MPIAIJGPU : MatDestroy_SeqAIJGPU);
  EXCHANGE(convert, MatConvert_AIJGPU);
  EXCHANGE(convertfrom, MatConvertFrom_AIJGPU);
  if (!parallel) EXCHANGE(productsetfromoptions, MatProductSetFromOptions_AIJGPU);
  if (!parallel) EXCHANGE(getdiagonal, MatGetDiagonal_SeqAIJGPU);
  if (parallel) EXCHANGE(getdiagonalblock, MatGetDiagonalBlock_MPIAIJGPU);
  if (parallel) EXCHANGE(createsubmatrix, MatCreateSubMatrix_MPIAIJGPU);
  if (refuses_orderings) EXCHANGE(getrowij, MatGetRowIJ_MPIAIJGPU);
  if (refuses_orderings) EXCHANGE(restorerowij, MatRestoreRowIJ_MPIAIJGPU);
  if (parallel) EXCHANGE(permute, MatPermute_MPIAIJGPU);
  PetscCall(
      PetscObjectComposeFunction((PetscObject)A, "MatProductSetFromOptions_anytype_C", ours ? MatProductSetFromOptions_AIJGPU : NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatSetPreallocationCOO_C",
                                       ours ? MatSetPreallocationCOO_AIJGPU : plain->preallocate_coo));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatSetValuesCOO_C", ours ? MatSetValuesCOO_AIJGPU : plain->set_values_coo));
  PetscCall(MatComposeBlockPreallocation(A, parallel, ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatUpgrade(Mat A)
{
  PetscBool ours, sequential, parallel, device_vectors;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &ours, MATSEQAIJGPU, MATMPIAIJGPU, ""));
  if (ours) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJ, &sequential));
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIAIJ, &parallel));
  PetscCheck(sequential || parallel, PetscObjectComm((PetscObject)A), PETSC_ERR_SUP,
             "gpuaij builds on plain AIJ, not on %s; is -mat_seqaij_type set?", ((PetscObject)A)->type_name);
  /* The first assembly of a hash table puts back the operations that the matrix had at MatSetUp(). */
  PetscCheck(!ASSEMBLES_BY_HASH(A), PetscObjectComm((PetscObject)A), PETSC_ERR_ORDER,
             "A matrix becomes gpuaij before MatSetUp() or after its first assembly, not in between");
  PetscCall(PlainAIJInitialize());
  PetscCall(MatSetOperations(A, parallel, PETSC_TRUE));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, parallel ? MATMPIAIJGPU : MATSEQAIJGPU));
  PetscCall(DeviceHasVectors(&device_vectors));
  if (device_vectors) PetscCall(MatSetVecType(A, VECCUDA));
  /* AIJ counts as bound to the CPU, and GAMG would then bind the vectors of all its coarser levels there. */
  if (device_vectors && !parallel) PetscCall(MatBindToCPU(A, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqAIJSetType_AIJGPU(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  (void)type, (void)reuse, (void)B;
  if (!ConvertingToAIJ()) PetscCall(MatUpgrade(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(Mat A, MatType base)
{
  PetscBool emptied;

  PetscFunctionBegin;
  PetscCall(MatWasEmptied(A, &emptied));
  PetscCall(MatSetType(A, base));
  PetscCall(MatUpgrade(A));
  if (emptied) PetscCall(MatAwaitPreallocation(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  MATGPUAIJ - "gpuaij" - A sparse matrix type that is `MATAIJ` on the host, and multiplies on the GPU.

  Options Database Keys:
+ -mat_type gpuaij                - sets the type during `MatSetFromOptions()`; aijgpu is another name for it
. -dm_mat_type gpuaij             - sets the type of the matrices that a `DM` makes
. -gpuaij_device <auto,cuda,host> - where the work runs
. -mat_product_algorithm_backend_cpu - leaves products of sparse matrices to PETSc's own code on the host
- -gpuaij_trust_states            - promises that the program raises a matrix's state whenever it writes to PETSc's arrays

  Level: beginner

  Notes:
  The type is `MATSEQAIJGPU` on one rank, and `MATMPIAIJGPU` on several. It also takes the preallocation calls of `MATBAIJ`.

  Products with vectors and dense matrices, products of sequential sparse matrices, and `MatSetValuesCOO()` run on the GPU. Every other
  operation is that of `MATAIJ`, and the GPU's copy follows whatever it changes.

.seealso: `Mat`, `MATSEQAIJGPU`, `MATMPIAIJGPU`, `MATAIJ`, `MatCreateGpuaijFromCSR()`, `PCGPUILU`
M*/

/*MC
  MATSEQAIJGPU - "seqaijgpu" - The sequential form of `MATGPUAIJ`.

  Options Database Keys:
+ -mat_type seqaijgpu        - sets the type during `MatSetFromOptions()`
- -mat_seqaij_type seqaijgpu - gives this type to every `MATSEQAIJ` matrix, for programs that hard-code AIJ

  Level: intermediate

.seealso: `Mat`, `MATGPUAIJ`, `MATMPIAIJGPU`, `MATSEQAIJ`
M*/
PetscErrorCode MatCreate_SeqAIJGPU(Mat A)
{
  return Create(A, MATSEQAIJ);
}

/*MC
  MATMPIAIJGPU - "mpiaijgpu" - The parallel form of `MATGPUAIJ`.

  Options Database Key:
. -mat_type mpiaijgpu - sets the type during `MatSetFromOptions()`

  Level: intermediate

  Note:
  Before PETSc 3.26, `MatGetOrdering()` takes only the orderings natural, multicolor and levelcolor. For another, order the matrix that
  `MatGetDiagonalBlock()` gives.

.seealso: `Mat`, `MATGPUAIJ`, `MATSEQAIJGPU`, `MATMPIAIJ`
M*/
PetscErrorCode MatCreate_MPIAIJGPU(Mat A)
{
  return Create(A, MATMPIAIJ);
}
