/* The preconditioners gpuilu and gpuicc: block Jacobi around an incomplete factorization of each rank's diagonal block. */
#include "settings.h"
#include "plugin/coloring/coloring.h"
#include "plugin/pc/device_pc.h"
#include "plugin/pc/local_block.h"
#include "plugin/sys/ranks.h"
#include "plugin/pc/factor/solve_audit.h"
#include <petsc/private/kspimpl.h>

/* Checks the matrix, finds this rank's diagonal block, and makes a factored matrix that fits it. */
static PetscErrorCode SetUpFactor(PC pc, Mat *local)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  PetscCall(PCGetLocalBlock(pc, local));
  if (ilu->factor && ilu->factor->rmap->n != (*local)->rmap->n) PetscCall(MatDestroy(&ilu->factor));
  if (ilu->factor) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(IncompleteCreate(*local, ilu->cholesky ? MAT_FACTOR_ICC : MAT_FACTOR_ILU, &ilu->factor));
  ilu->settings_changed = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpMatSolverType(PC pc)
{
  Mat local;

  return SetUpFactor(pc, &local);
}

/* The colour orderings never leave the device, unless they are to be changed or kept for another pattern. */
static PetscErrorCode SetOrdering(PC pc, Mat local)
{
  PC_GPUILU *ilu = pc->data;
  const PetscBool exchanges = (PetscBool)(ilu->diagonal_tolerance >= 0);
  const ColorOrder color_order = exchanges || ilu->reuse_ordering ? ORDER_GIVEN : ColorOrderNamed(ilu->ordering);
  IS rows = NULL, cols = NULL;

  PetscFunctionBegin;
  if (exchanges || (color_order == ORDER_GIVEN && strcmp(ilu->ordering, MATORDERINGNATURAL) != 0))
    PetscCall(MatGetOrdering(local, ilu->ordering, &rows, &cols));
  if (exchanges) PetscCall(MatReorderForNonzeroDiagonal(local, ilu->diagonal_tolerance, rows, cols));
  PetscCall(IncompleteSetOrdering(ilu->factor->data, color_order, rows, cols));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&cols));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This rank's part of a set-up. Device errors are left for DeviceCheck(). */
static PetscErrorCode FactorLocal(PC pc, Mat local)
{
  PC_GPUILU *ilu = pc->data;
  Incomplete *inc = ilu->factor->data;
  MatMirror *mirror;

  PetscFunctionBegin;
  PetscCall(MatMirrorGetToConfirm(pc->pmat, local, &mirror, &ilu->unconfirmed));
  inc->options = ilu->options;
  inc->base.info = ilu->info;
  if (ilu->settings_changed || (inc->base.pattern_version != mirror->pattern_version && !ilu->reuse_ordering))
    PetscCall(SetOrdering(pc, local));
  ilu->settings_changed = PETSC_FALSE;
  PetscCall(IncompleteFactor(ilu->factor, local, mirror));
  if (local != pc->pmat) inc->base.first_row = pc->pmat->rmap->rstart;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_GPUILU(PC pc)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUILU *ilu = pc->data;
  Mat local;

  PetscFunctionBegin;
  pc->setupcalled = PETSC_FALSE; /* so that a set-up that raises an error is tried again, and never used */
  PetscCall(IncompleteCheck(comm, &ilu->options, &ilu->info));
  PetscCall(FactorCheckOrdering(comm, ilu->ordering));
  PetscCall(SetUpFactor(pc, &local));
  PetscCall(FactorShareErrors(comm, FactorLocal(pc, local), "factoring"));
  PetscCall(OnAnyRank(comm, ilu->unconfirmed != 0, &ilu->any_unconfirmed));

  PetscCall(MatGetBlockKeys(pc->pmat, 1, &ilu->factored));
  PetscCall(IncompleteShareFailure((PetscObject)pc, ilu->factor->data, &ilu->failed));
  pc->failedreason = ilu->failed ? PC_FACTOR_NUMERIC_ZEROPIVOT : PC_NOERROR;
  if (ilu->failed) PetscCall(FactorAnnounceFailure(comm, pc->erroriffailure, ((Factored *)ilu->factor->data)->message));
  pc->setupcalled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Factors again if the diagonal block alone has changed, since PCSetUp() watches only the parallel matrix itself. */
static PetscErrorCode FollowBlock(PC pc)
{
  const PC_GPUILU *ilu = pc->data;
  PetscBool changed;

  PetscFunctionBegin;
  if (pc->reusepreconditioner) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatBlocksChanged(PetscObjectComm((PetscObject)pc), pc->pmat, 1, &ilu->factored, &changed));
  if (changed) PetscCall(PCSetUp_GPUILU(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* KSPSolve() calls this before it reads the failure, even where it skips PCSetUp(). */
static PetscErrorCode PCSetUpOnBlocks_GPUILU(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCSetUp(pc));
  PetscCall(FollowBlock(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A refactorization is quicker than a comparison of the mirror with the host's values. So a set-up that finds the mirror current by
   PETSc's counters does not wait for that comparison, and the first application makes it. Inside a KSPSolve() the later applications
   need no reduction at all, since the solve began with FollowBlock(). */
static PetscErrorCode PrepareToApply(PC pc)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUILU *ilu = pc->data;
  PetscBool stale;

  PetscFunctionBegin;
  if (ilu->use == USE_UNKNOWN) PetscCall(FollowBlock(pc));
  if (pc->reusepreconditioner || !ilu->any_unconfirmed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatConfirmDiagonalBlock(comm, pc->pmat, &ilu->unconfirmed, &stale));
  PetscCall(stale ? PCSetUp_GPUILU(pc) : OnAnyRank(comm, ilu->unconfirmed != 0, &ilu->any_unconfirmed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCPreSolve_GPUILU(PC pc, KSP ksp, Vec b, Vec x)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  ilu->use = KSPTypeIterates(((PetscObject)ksp)->type_name) ? USE_PRECONDITIONER : USE_DIRECT;
  ilu->held_error = PETSC_SUCCESS;
  if (pc->setupcalled) PetscCall(PrepareToApply(pc));
  (void)b, (void)x;
  PetscCall(KSPAuditNextSolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCPostSolve_GPUILU(PC pc, KSP ksp, Vec b, Vec x)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  (void)b, (void)x;
  ilu->use = USE_UNKNOWN;
  if (ksp->reason == KSP_DIVERGED_NANORINF)
    PetscCall(FactorShareErrors(PetscObjectComm((PetscObject)pc), ilu->held_error, "applying a factor"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApplySymmetric_GPUILU(PC pc, Vec b, Vec x)
{
  (void)b, (void)x;
  return FactorRefuse(PetscObjectComm((PetscObject)pc), REFUSED_SYMMETRIC_SIDE, PETSC_TRUE);
}

/* To share errors would cost an iteration on several ranks one more reduction. Instead a rank that fails says why and answers with
   infinities, which the next norm carries to all ranks. The postsolve then raises the error on all. */
static PetscErrorCode Apply(PC pc, PetscBool transposed, PetscObject b, PetscObject x)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUILU *ilu = pc->data;
  PetscMPIInt ranks;

  PetscFunctionBegin;
  PetscCall(PrepareToApply(pc));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (ilu->failed) {
    pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCall(FillWithInfinity(x));
  } else if (ilu->use == USE_PRECONDITIONER && ranks > 1 && x->classid == VEC_CLASSID) {
    const PetscErrorCode error = FactorSolve(PETSC_COMM_SELF, ilu->factor, transposed, b, x);

    if (error) ilu->held_error = error;
    if (error) PetscCall(FillWithInfinity(x));
  } else {
    PetscCall(FactorSolve(comm, ilu->factor, transposed, b, x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

DEFINE_SOLVE(PCApply_GPUILU, PC, Vec, Apply, PETSC_FALSE)
DEFINE_SOLVE(PCApplyTranspose_GPUILU, PC, Vec, Apply, PETSC_TRUE)
DEFINE_SOLVE(PCMatApply_GPUILU, PC, Mat, Apply, PETSC_FALSE)
DEFINE_SOLVE(PCMatApplyTranspose_GPUILU, PC, Mat, Apply, PETSC_TRUE)

static PetscErrorCode PCFactorGetMatrix_GPUILU(PC pc, Mat *factor)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  if (!ilu->factor) PetscCall(SetUpMatSolverType(pc));
  *factor = ilu->factor;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyOnDevice(const DevicePC *self, const Scalar *b, Scalar *x)
{
  return IncompleteApply(self->data, (Application){self->transposed, self->permuted}, 1, (Columns){(Scalar *)b}, (Columns){x});
}

/* The Krylov method is told the factor's order only after a colour ordering, or another that leaves a few wide levels. Sweeps over many
   levels are bound by latency, which hides the cost of permuting, and the product in such an order is slower. */
static PetscErrorCode GetDevicePC(PC pc, DevicePC *device_pc)
{
  const PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  if (!pc->setupcalled || ilu->failed) PetscFunctionReturn(PETSC_SUCCESS);
  Incomplete *inc = ilu->factor->data;
  Factor *factor = &inc->gpu;
  factor_prepare(factor, device_pc->transposed, 1);
  inc->took_host_vectors = PETSC_FALSE;
  device_pc->apply = ApplyOnDevice;
  device_pc->data = inc;
  device_pc->is_cheap = PETSC_TRUE;
  if (factor->row_perm == factor->col_perm && factor->levels.rows > 0 &&
      (inc->color_order != ORDER_GIVEN || factor_has_few_wide_levels(factor)))
    device_pc->perm = factor->row_perm;
  device_pc->bs = factor->options.bs;
  device_pc->perm_version = inc->analysis;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_GPUILU(PC pc, PetscViewer viewer)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUILU *ilu = pc->data;
  PetscMPIInt ranks;
  PetscBool ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (ranks > 1) PetscCall(PetscViewerASCIIPrintf(viewer, "  block Jacobi over %d ranks\n", ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  matrix ordering: %s\n", ilu->ordering));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  tolerance for zero pivot %g\n", (double)ilu->info.zeropivot));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  shift type: %s\n", MatFactorShiftTypes[(int)ilu->info.shifttype]));
  if (pc->setupcalled) PetscCall(IncompleteView(comm, ilu->factor->data, viewer));
  if (ilu->failed) PetscCall(PetscViewerASCIIPrintf(viewer, "  failed: %s\n", ((Factored *)ilu->factor->data)->message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_GPUILU(PC pc)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  PetscCall(MatDestroy(&ilu->factor));
  ilu->failed = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ComposeCalls(PC pc, PetscBool compose)
{
  static const Composed calls[] = {{COMPOSED(PCFactor, SetUpMatSolverType)}, {PC_GET_DEVICE_PC, (void (*)(void))GetDevicePC}, {0}};

  PetscFunctionBegin;
  PetscCall(PetscObjectComposeFunctions((PetscObject)pc, calls, compose));
  PetscCall(PCComposeSettings_GPUILU(pc, compose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_GPUILU(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCReset_GPUILU(pc));
  PetscCall(ComposeCalls(pc, PETSC_FALSE));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc, PetscBool cholesky)
{
  PC_GPUILU *ilu;

  PetscFunctionBegin;
  PetscCall(PetscNew(&ilu));
  *ilu = (PC_GPUILU){.cholesky = cholesky, .options.blocks = PETSC_BOOL3_UNKNOWN, .ordering = MATORDERINGNATURAL, .diagonal_tolerance = -1};
  ilu->info.fill = 1;
  ilu->info.shifttype = cholesky ? MAT_SHIFT_POSITIVE_DEFINITE : MAT_SHIFT_NONE;
  ilu->info.shiftamount = ilu->info.zeropivot = DEFAULT_PIVOT_TOLERANCE;
  pc->data = ilu;

  pc->ops->setup = PCSetUp_GPUILU;
  pc->ops->setuponblocks = PCSetUpOnBlocks_GPUILU;
  pc->ops->presolve = PCPreSolve_GPUILU;
  pc->ops->postsolve = PCPostSolve_GPUILU;
  pc->ops->applysymmetricleft = pc->ops->applysymmetricright = PCApplySymmetric_GPUILU;
  pc->ops->apply = PCApply_GPUILU;
  pc->ops->applytranspose = PCApplyTranspose_GPUILU;
  pc->ops->matapply = PCMatApply_GPUILU;
  SET_MAT_APPLY_TRANSPOSE(pc, PCMatApplyTranspose_GPUILU);
  pc->ops->getfactoredmatrix = PCFactorGetMatrix_GPUILU;
  pc->ops->setfromoptions = PCSetFromOptions_GPUILU;
  pc->ops->view = PCView_GPUILU;
  pc->ops->reset = PCReset_GPUILU;
  pc->ops->destroy = PCDestroy_GPUILU;
  PetscCall(ComposeCalls(pc, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  PCGPUILU - "gpuilu" - Incomplete LU factorization on the GPU. On several ranks it is block Jacobi, with one block for each rank.

  Options Database Keys:
+ -pc_gpuilu_blocks                    - factor by blocks, with pivoting inside each; the default where every block is full
. -pc_gpuilu_variant <standard,dilu>   - factor every entry, or only the diagonal
. -pc_gpuilu_precision <double,single> - how the triangular factors are stored
. -pc_factor_levels <k>                - levels of fill
. -pc_factor_shift_type <type>         - how to continue after a zero pivot; also -pc_factor_shift_amount and -pc_factor_zeropivot
- -pc_factor_mat_ordering_type <type>  - the order of elimination; `levelcolor` and `multicolor` make applications faster

  Level: beginner

  Note:
  With the defaults it is the same preconditioner as `PCILU`, to rounding.

.seealso: `PCGPUICC`, `PCGPUCHOLESKY`, `MATSOLVERGPU`, `KSPGPUGMRES`
M*/
PetscErrorCode PCCreate_GPUILU(PC pc)
{
  return Create(pc, PETSC_FALSE);
}

/*MC
  PCGPUICC - "gpuicc" - Incomplete Cholesky factorization on the GPU, of the matrix's upper triangle.

  Level: beginner

  Note:
  It has the options of `PCGPUILU`, with gpuicc in their names. The default shift type is positive_definite.

.seealso: `PCGPUILU`, `PCICC`, `KSPGPUCG`
M*/
PetscErrorCode PCCreate_GPUICC(PC pc)
{
  return Create(pc, PETSC_TRUE);
}
