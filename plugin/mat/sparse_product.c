/* Products of sequential sparse matrices on the device. The symbolic phase gives the result its pattern, on the host and in its mirror. The
   numeric phase writes the values to that mirror, and copies them to the host before it returns. */
#include "sparse_product.h"
#include "audit.h"
#include "download.h"
#include "gpu/sparse/chain.h"

static const char operation[] = "multiplying sparse matrices";

/* The matrices of a product, from left to right. P^T A P has P twice. */
typedef struct {
  int count;
  Mat mats[MOST_OPERANDS];
  bool transposed[MOST_OPERANDS];
} Formula;

static Formula FormulaOf(MatProductType type, Mat A, Mat B, Mat C)
{
  switch (type) {
  case MATPRODUCT_PtAP:
    return (Formula){3, {B, A, B}, {true, false, false}};
  case MATPRODUCT_RARt:
    return (Formula){3, {B, A, B}, {false, false, true}};
  case MATPRODUCT_ABC:
    return (Formula){3, {A, B, C}, {false, false, false}};
  default:
    return (Formula){2, {A, B}, {type == MATPRODUCT_AtB, type == MATPRODUCT_ABt}};
  }
}

static Formula FormulaOfProduct(Mat C)
{
  return FormulaOf(C->product->type, C->product->A, C->product->B, C->product->C);
}

static PetscLayout RowLayout(const Formula *formula, int i)
{
  return formula->transposed[i] ? formula->mats[i]->cmap : formula->mats[i]->rmap;
}

static PetscLayout ColumnLayout(const Formula *formula, int i)
{
  return formula->transposed[i] ? formula->mats[i]->rmap : formula->mats[i]->cmap;
}

/* The product's data. It serves while the mirrors have these versions of their patterns. */
typedef struct {
  Chain chain;
  PetscInt64 operand_versions[MOST_OPERANDS], result_version;
} ProductPlan;

static PetscErrorCode ProductPlanDestroy(void *context)
{
  ProductPlan *plan = DESTROYED_PRODUCT_DATA(context);

  PetscFunctionBegin;
  if (plan) chain_free(&plan->chain);
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own symbolic phases leave their results without values. */
static PetscErrorCode MatIsOperand(Mat A, PetscBool *is)
{
  const PetscScalar *values = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, is, MATSEQAIJ, MATSEQAIJGPU, ""));
  if (*is) PetscCall(MatIsMirrorable(A, is));
  *is = (PetscBool)(*is && A->assembled);
  if (!*is) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetHostValues(A, FORMAT_AIJ, &values));
  if (!values) {
    MatInfo info;

    PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
    *is = (PetscBool)(info.nz_used == 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc checks the operands only before the symbolic phase, and MAT_REUSE_MATRIX may bring others. */
static PetscErrorCode CheckOperands(const Formula *formula, Mat C)
{
  const int last = formula->count - 1;
  PetscBool fit = (PetscBool)(RowLayout(formula, 0)->n == C->rmap->n && ColumnLayout(formula, last)->n == C->cmap->n), usable;

  PetscFunctionBegin;
  for (int i = 0; i <= last; i++) {
    PetscCheck(formula->mats[i] != C, PETSC_COMM_SELF, PETSC_ERR_ARG_IDN, "A product cannot overwrite its own operand");
    PetscCall(MatIsOperand(formula->mats[i], &usable));
    PetscCheck(usable, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "An operand of the product is no longer an assembled AIJ matrix");
    if (i < last && ColumnLayout(formula, i)->n != RowLayout(formula, i + 1)->n) fit = PETSC_FALSE;
  }
  PetscCheck(fit, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The operands' sizes do not give a product of %" PetscInt_FMT " by %" PetscInt_FMT "; use MAT_INITIAL_MATRIX for new sizes",
             C->rmap->n, C->cmap->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The largest square block of which the blocks of all the operands are made. */
static PetscErrorCode GetCommonBlockSize(const Formula *formula, PetscInt *common)
{
  PetscFunctionBegin;
  *common = 0;
  for (int i = 0; i < formula->count; i++) {
    PetscInt sizes[] = {formula->mats[i]->rmap->n, formula->mats[i]->cmap->n, 0, 0};

    PetscCall(MatGetBlockSizes(formula->mats[i], &sizes[2], &sizes[3]));
    for (int k = 0; k < 4; k++) *common = common_divisor((int)*common, (int)sizes[k]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Brings the operands' mirrors up to date, and plans anew if one of them has another pattern. */
static PetscErrorCode Prepare(const Formula *formula, Mat C, Operands *operands)
{
  ProductPlan *plan = C->product->data;
  PetscInt64 versions[MOST_OPERANDS] = {0};
  Device *device;
  PetscInt bs;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  operands->count = formula->count;
  for (int i = 0; i < formula->count; i++) {
    MatMirror *mirror;

    PetscCall(MatMirrorGet(formula->mats[i], &mirror));
    PetscCall(DeviceCheck(PETSC_COMM_SELF, "mirroring a matrix"));
    operands->mirrors[i] = &mirror->gpu;
    operands->transposed[i] = formula->transposed[i];
    versions[i] = mirror->pattern_version;
  }
  if (memcmp(versions, plan->operand_versions, sizeof versions) == 0) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetCommonBlockSize(formula, &bs));
  chain_free(&plan->chain);
  *plan = (ProductPlan){0};
  PetscCall(DeviceBegin(EVENT_SYMBOLIC));
  chain_plan(&plan->chain, device, operands, (int)bs);
  if (device->status) chain_free(&plan->chain);
  else memcpy(plan->operand_versions, versions, sizeof versions);
  PetscCall(DeviceEnd(EVENT_SYMBOLIC, 0));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives C the product's pattern, with zeros. As in a product of plain AIJ, the program may add entries to it. */
static PetscErrorCode SetPattern(Mat C)
{
  ProductPlan *plan = C->product->data;
  const Rebuild how = {.split = plan->chain.bs, .diagonal = C->force_diagonals && C->rmap->n == C->cmap->n};
  Mirror zeros = {0};
  MatMirror *mirror;
  HostShape shape;

  PetscFunctionBegin;
  PetscCall(MatGetHostShape(C, &shape));
  PetscCall(DeviceBegin(EVENT_PATTERN));
  mirror_set_zeros(&zeros, plan->chain.arena.device, chain_pattern(&plan->chain), how, (int)shape.bs);
  const PetscErrorCode failed = MatDownload(C, &zeros, operation);
  mirror_free(&zeros);
  PetscCall(DeviceEnd(EVENT_PATTERN, 0));
  PetscCall(failed);
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  PetscCall(MatMirrorFind(C, &mirror));
  plan->result_version = mirror->pattern_version;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For after a change of any pattern. C keeps its own if that has room for the product, since the program may have added entries that it
   fills after each product, and since solvers analyse a new pattern anew. */
static PetscErrorCode FitPattern(Mat C)
{
  ProductPlan *plan = C->product->data;
  Arena scratch = {.device = plan->chain.arena.device};
  MatMirror *mirror;

  PetscFunctionBegin;
  if (!C->assembled) { /* the program has set entries */
    PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  }
  PetscCall(MatMirrorGetPattern(C, &mirror));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  if (mirror->pattern_version == plan->result_version) PetscFunctionReturn(PETSC_SUCCESS);
  const Matrix product = {.pattern = *chain_pattern(&plan->chain), .bs = plan->chain.bs};
  const Pattern present = mirror_pattern(&mirror->gpu, &scratch, 1), needed = matrix_pattern(&scratch, &product, 1);
  const bool has_room = pattern_contains(&scratch, &present, &needed);
  arena_release(&scratch);
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  if (has_room) plan->result_version = mirror->pattern_version;
  else PetscCall(SetPattern(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(const Formula *formula, Mat C, Arena *scratch)
{
  const ProductPlan *plan = C->product->data;
  Operands operands;
  MatMirror *mirror;
  Scalar *values;

  PetscFunctionBegin;
  PetscCall(Prepare(formula, C, &operands));
  PetscCall(FitPattern(C));
  PetscCall(MatMirrorOpenValues(C, C, PETSC_FALSE, scratch, &mirror, &values));
  PetscCall(DeviceBegin(EVENT_NUMERIC));
  chain_multiply(&plan->chain, &operands, &mirror->gpu, values);
  PetscCall(MatMirrorCloseValues(C, mirror, values));
  PetscCall(DeviceEnd(EVENT_NUMERIC, 0));
  PetscCall(DeviceCheck(PETSC_COMM_SELF, operation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A numeric phase, inside the audits of its first `audited` operands. */
typedef struct {
  const Formula *formula;
  Mat C;
  int audited;
} Audited;

/* Begins the audit of the next operand, and multiplies once all have theirs. */
static PetscErrorCode MultiplyAudited(void *context, PetscBool again)
{
  Audited inner = *(const Audited *)context;
  const Formula *formula = inner.formula;
  const int next = inner.audited++;
  Arena scratch = {0};

  PetscFunctionBegin;
  (void)again;
  if (next < formula->count) {
    PetscCall(MatAuditWork(next > 0 && formula->mats[next] == formula->mats[0] ? NULL : formula->mats[next], MultiplyAudited, &inner));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(DeviceGet(&scratch.device));
  const PetscErrorCode failed = Multiply(formula, inner.C, &scratch);
  arena_release(&scratch);
  PetscCall(failed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ends with an assembly, as plain AIJ does. That makes C forget what it knew of its old values, such as their symmetry. */
static PetscErrorCode Numeric(Formula formula, Mat C)
{
  PetscFunctionBegin;
  PetscCheck(C->product && C->product->data, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Call MatProductSymbolic() first");
  PetscCall(CheckOperands(&formula, C));
  PetscCall(MultiplyAudited(&(Audited){&formula, C, 0}, PETSC_FALSE));
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_SeqAIJGPU(Mat C)
{
  return Numeric(FormulaOfProduct(C), C);
}

static PetscErrorCode MatMatMultNumeric_SeqAIJGPU(Mat A, Mat B, Mat C)
{
  return Numeric(FormulaOf(MATPRODUCT_AB, A, B, NULL), C);
}

static PetscErrorCode MatTransposeMatMultNumeric_SeqAIJGPU(Mat A, Mat B, Mat C)
{
  return Numeric(FormulaOf(MATPRODUCT_AtB, A, B, NULL), C);
}

static PetscErrorCode MatMatTransposeMultNumeric_SeqAIJGPU(Mat A, Mat B, Mat C)
{
  return Numeric(FormulaOf(MATPRODUCT_ABt, A, B, NULL), C);
}

static PetscErrorCode Symbolic(Mat C)
{
  const Formula formula = FormulaOfProduct(C);
  PetscLayout rows = RowLayout(&formula, 0), cols = ColumnLayout(&formula, formula.count - 1);
  PetscInt row_bs, col_bs;
  Operands operands;

  PetscFunctionBegin;
  PetscCall(PetscLayoutGetBlockSize(rows, &row_bs));
  PetscCall(PetscLayoutGetBlockSize(cols, &col_bs));
  PetscCall(MatSetSizes(C, rows->n, cols->n, rows->n, cols->n));
  if (row_bs > 1 || col_bs > 1) PetscCall(MatSetBlockSizes(C, row_bs, col_bs));
  PetscCall(MatSetType(C, MATSEQAIJGPU));
  PetscCall(CheckOperands(&formula, C));
  PetscCall(Prepare(&formula, C, &operands));
  PetscCall(SetPattern(C));
  C->num_ass = 0; /* as with plain AIJ, the first numeric phase keeps what the program has declared, such as MAT_SPD */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After an error C holds no plan, so the call can be repeated. */
static PetscErrorCode MatProductSymbolic_SeqAIJGPU(Mat C)
{
  Mat_Product *product = C->product;
  ProductPlan *plan;

  PetscFunctionBegin;
  PetscCall(PetscNew(&plan));
  product->data = plan;
  const PetscErrorCode failed = Symbolic(C);
  C->ops->productsymbolic = MatProductSymbolic_SeqAIJGPU; /* MatSetType() has cleared it */
  if (failed) {
    chain_free(&plan->chain);
    PetscCall(PetscFree(product->data));
  }
  PetscCall(failed);
  product->destroy = ProductPlanDestroy;
  C->ops->productnumeric = MatProductNumeric_SeqAIJGPU;
  /* Where this is the last step of a triple product, PETSc calls one of these instead, with operands of its own. */
  if (product->type == MATPRODUCT_AB) C->ops->matmultnumeric = MatMatMultNumeric_SeqAIJGPU;
  if (product->type == MATPRODUCT_AtB) C->ops->transposematmultnumeric = MatTransposeMatMultNumeric_SeqAIJGPU;
  if (product->type == MATPRODUCT_ABt) C->ops->mattransposemultnumeric = MatMatTransposeMultNumeric_SeqAIJGPU;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A caller that names an algorithm means one of PETSc's own. The option has the name that PETSc's GPU types give it in the
   MatProduct interface. Without a prefix it holds for all products, since solvers give theirs prefixes of their own. */
PetscErrorCode MatProductSetFromOptions_SeqAIJGPU_Sparse(Mat C)
{
  const Formula formula = FormulaOfProduct(C);
  PetscBool taken = PETSC_TRUE, on_host = PETSC_FALSE;

  PetscFunctionBegin;
  for (int i = 0; taken && i < formula.count; i++) PetscCall(MatIsOperand(formula.mats[i], &taken));
  if (!taken) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscStrcmp(C->product->alg, MATPRODUCTALGORITHMDEFAULT, &taken));
  PetscCall(PetscOptionsGetBool(((PetscObject)C)->options, NULL, "-mat_product_algorithm_backend_cpu", &on_host, NULL));
  PetscOptionsBegin(PETSC_COMM_SELF, ((PetscObject)C)->prefix, "Products of gpuaij matrices", "Mat");
  PetscCall(PetscOptionsBool("-mat_product_algorithm_backend_cpu", "Use PETSc's own code on the host", "MatProductSetFromOptions", on_host,
                             &on_host, NULL));
  PetscOptionsEnd();
  if (taken && !on_host) C->ops->productsymbolic = MatProductSymbolic_SeqAIJGPU;
  else PetscCall(PetscInfo(C, "The product runs on the host, as asked\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
