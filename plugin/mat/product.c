/* The products of a gpuaij matrix. */
#include "product.h"
#include "operator.h"
#include "sparse_product.h"
#include "plugin/sys/array.h"
#include "plugin/sys/tricks/plain_aij.h"

static PetscErrorCode Multiply(Mat A, PetscBool transposed, Vec x, Vec addend, Vec y)
{
  const PetscBool separate_addend = (PetscBool)(addend && addend != y);
  Array in, out, added = {0};
  DistributedMatrix op;

  PetscFunctionBegin;
  PetscCall(OperatorGet(A, transposed, &op));
  PetscCall(ArrayOpen((PetscObject)x, ACCESS_READ, 0, &in));
  PetscCall(ArrayOpen((PetscObject)y, addend == y ? ACCESS_UPDATE : ACCESS_WRITE, 1, &out));
  if (separate_addend) PetscCall(ArrayOpen((PetscObject)addend, ACCESS_READ, 2, &added));
  PetscCall(DistributedMultiply(&op, in.device.values, addend == y ? out.device.values : added.device.values, out.device.values));
  if (separate_addend) PetscCall(ArrayClose(&added));
  PetscCall(ArrayClose(&out));
  PetscCall(ArrayClose(&in));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "multiplying"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMult_AIJGPU(Mat A, Vec x, Vec y)
{
  return Multiply(A, PETSC_FALSE, x, NULL, y);
}

PetscErrorCode MatMultAdd_AIJGPU(Mat A, Vec x, Vec addend, Vec y)
{
  return Multiply(A, PETSC_FALSE, x, addend, y);
}

PetscErrorCode MatMultTranspose_AIJGPU(Mat A, Vec x, Vec y)
{
  return Multiply(A, PETSC_TRUE, x, NULL, y);
}

PetscErrorCode MatMultTransposeAdd_AIJGPU(Mat A, Vec x, Vec addend, Vec y)
{
  return Multiply(A, PETSC_TRUE, x, addend, y);
}

static PetscErrorCode MatIsDense(Mat A, PetscBool *dense)
{
  return PetscObjectBaseTypeCompareAny((PetscObject)A, dense, MATSEQDENSE, MATMPIDENSE, "");
}

static PetscErrorCode MultiplyDense(Mat A, PetscBool transposed, Mat B, Mat C)
{
  const PetscInt inner = (transposed ? A->rmap : A->cmap)->n, outer = (transposed ? A->cmap : A->rmap)->n;
  Array in, out;
  DistributedMatrix op;

  PetscFunctionBegin;
  PetscCheck(B != C, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_IDN, "A product cannot overwrite its own operand");
  PetscCheck(B->rmap->n == inner && C->rmap->n == outer && B->cmap->N == C->cmap->N, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "This rank has %" PetscInt_FMT " by %" PetscInt_FMT " of the dense operand and %" PetscInt_FMT " by %" PetscInt_FMT
             " of the result; the product needs %" PetscInt_FMT " and %" PetscInt_FMT " rows, and as many columns in each",
             B->rmap->n, B->cmap->N, C->rmap->n, C->cmap->N, inner, outer);
  PetscCall(OperatorGet(A, transposed, &op));
  PetscCall(ArrayOpen((PetscObject)B, ACCESS_READ, 0, &in));
  PetscCall(ArrayOpen((PetscObject)C, ACCESS_WRITE, 1, &out));
  PetscCall(DistributedMultiplyScaled(&op, &(Scaled){1, 0, in.device, out.device, (int)in.columns}));
  PetscCall(ArrayClose(&out));
  PetscCall(ArrayClose(&in));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "multiplying by a dense matrix"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMatMultNumeric_AIJGPU_Dense(Mat A, Mat B, Mat C)
{
  return MultiplyDense(A, PETSC_FALSE, B, C);
}

static PetscErrorCode MatTransposeMatMultNumeric_AIJGPU_Dense(Mat A, Mat B, Mat C)
{
  return MultiplyDense(A, PETSC_TRUE, B, C);
}

static PetscErrorCode MatProductNumeric_AIJGPU_Dense(Mat C)
{
  return MultiplyDense(C->product->A, (PetscBool)(C->product->type == MATPRODUCT_AtB), C->product->B, C);
}

/* The result takes the dense operand's type, unless the caller gave a dense matrix for it. */
static PetscErrorCode MatProductSymbolic_AIJGPU_Dense(Mat C)
{
  Mat A = C->product->A, B = C->product->B;
  PetscLayout rows = C->product->type == MATPRODUCT_AtB ? A->cmap : A->rmap;
  PetscBool dense;

  PetscFunctionBegin;
  PetscCall(MatSetSizes(C, rows->n, B->cmap->n, rows->N, B->cmap->N));
  PetscCall(MatIsDense(C, &dense));
  if (!dense) PetscCall(MatSetType(C, ((PetscObject)B)->type_name));
  PetscCall(MatSetUp(C));
  if (!C->assembled) {
    PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  }
  C->ops->productsymbolic = MatProductSymbolic_AIJGPU_Dense;
  C->ops->productnumeric = MatProductNumeric_AIJGPU_Dense;
  /* Where this is the last step of a triple product, PETSc calls one of these instead, with operands of its own. */
  if (C->product->type == MATPRODUCT_AtB) C->ops->transposematmultnumeric = MatTransposeMatMultNumeric_AIJGPU_Dense;
  else C->ops->matmultnumeric = MatMatMultNumeric_AIJGPU_Dense;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc finds a product by the operation that all the operands share, or else by a function whose name lists their exact types. It calls
   this function as that shared operation, or as a last resort. So the search is repeated with plain AIJ in place of gpuaij. The other
   operands' own last resorts come next, since PETSc skips them once it has found ours. */
PetscErrorCode MatProductSetFromOptions_AIJGPU(Mat C)
{
  const Mat_Product *product = C->product;
  const Mat operands[] = {product->A, product->B, product->type == MATPRODUCT_ABC ? product->C : NULL};
  char name[256] = "MatProductSetFromOptions";
  const char *const names[] = {name, "MatProductSetFromOptions_anytype_C"};
  PetscErrorCode (*const plain)(Mat) = PlainAIJGet(PETSC_FALSE)->ops.productsetfromoptions;
  PetscBool dense, ours, all_share = PETSC_TRUE;

  PetscFunctionBegin;
  PetscCall(MatProductSetFromOptions_SeqAIJGPU_Sparse(C));
  PetscCall(MatIsDense(product->B, &dense));
  for (int i = 0; i < 3 && operands[i]; i++) {
    PetscCall(PetscObjectTypeCompareAny((PetscObject)operands[i], &ours, MATSEQAIJGPU, MATMPIAIJGPU, ""));
    if (i == 0 && ours && dense && (product->type == MATPRODUCT_AB || product->type == MATPRODUCT_AtB))
      C->ops->productsymbolic = MatProductSymbolic_AIJGPU_Dense;
    if (operands[i]->ops->productsetfromoptions != plain && operands[i]->ops->productsetfromoptions != MatProductSetFromOptions_AIJGPU)
      all_share = PETSC_FALSE;
    PetscCall(PetscStrlcat(name, "_", sizeof name));
    PetscCall(PetscStrlcat(name, ours ? PlainAIJOf(operands[i])->type : ((PetscObject)operands[i])->type_name, sizeof name));
  }
  PetscCall(PetscStrlcat(name, "_C", sizeof name));
  if (all_share && !C->ops->productsymbolic) PetscCall(plain(C));
  for (int n = 0; n < 2; n++)
    for (int i = 0; i < 3 && operands[i] && !C->ops->productsymbolic; i++) {
      PetscErrorCode (*set_up)(Mat);

      PetscCall(PetscObjectQueryFunction((PetscObject)operands[i], names[n], &set_up));
      if (set_up && set_up != MatProductSetFromOptions_AIJGPU) PetscCall(set_up(C));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
