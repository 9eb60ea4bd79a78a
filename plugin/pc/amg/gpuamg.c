/* The preconditioner gpuamg: algebraic multigrid on the device. On several ranks, each has a hierarchy for its diagonal block. */
#include "gpuamg.h"
#include "amg.h"
#include "plugin/mat/audit.h"
#include "plugin/pc/device_pc.h"
#include "plugin/pc/factor/solve_audit.h"
#include "plugin/pc/local_block.h"
#include "plugin/sys/compose.h"
#include "plugin/sys/ranks.h"
#include <petsc/private/kspimpl.h>

typedef struct {
  PC pc;
  Mat local;
  AmgOutcome outcome;
  PetscBool refreshed;
} SetUp;

static PetscErrorCode GetNearNullSpaceId(PC pc, PetscObjectId *id)
{
  MatNullSpace space;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(pc->pmat, &space));
  *id = space ? ((PetscObject)space)->id : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(SetUp *s, const Mirror *mirror, Device *device)
{
  PC_GPUAMG *amg = s->pc->data;
  Arena scratch = {.device = device};
  Modes modes;

  PetscFunctionBegin;
  hierarchy_free(&amg->gpu);
  const PetscErrorCode error = AmgGetModes(s->pc, mirror->declared_bs, &scratch, &modes);
  if (!error) s->outcome = hierarchy_build(&amg->gpu, device, &mirror->matrix, mirror->declared_bs, modes, &amg->options);
  arena_release(&scratch);
  PetscCall(error);
  amg->builds++;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This rank's part of a set-up. Device errors are left for DeviceCheck(). */
static PetscErrorCode SetUpLocal(void *set_up, PetscBool again)
{
  SetUp *s = set_up;
  PC_GPUAMG *amg = s->pc->data;
  PetscObjectId space_id = 0;
  MatMirror *mirror;
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  PetscCall(MatMirrorGet(s->local, &mirror));
  PetscCall(GetNearNullSpaceId(s->pc, &space_id));
  s->refreshed =
      (PetscBool)(amg->pattern_version == mirror->pattern_version && amg->near_null_space == space_id && !amg->outdated && !again);
  amg->pattern_version = 0;
  amg->near_null_space = space_id;
  if (device->status) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(DeviceBegin(EVENT_HIERARCHY));
  PetscCall(PetscFPTrapPush(PETSC_FP_TRAP_OFF)); /* on the host, a zero diagonal is divided by before it is reported */
  if (s->refreshed) s->outcome = hierarchy_refresh(&amg->gpu, &mirror->gpu.matrix);
  if (s->outcome.verdict != AMG_READY) s->refreshed = PETSC_FALSE;
  const PetscErrorCode error = s->refreshed ? PETSC_SUCCESS : Build(s, &mirror->gpu, device);
  PetscCall(PetscFPTrapPop());
  PetscCall(DeviceEnd(EVENT_HIERARCHY, 0));
  PetscCall(error);
  if (s->refreshed) amg->refreshes++;
  if (amg->gpu.count) amg->pattern_version = mirror->pattern_version;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_GPUAMG(PC pc)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUAMG *amg = pc->data;
  SetUp s = {pc};
  MatMirror *mirror;

  PetscFunctionBegin;
  pc->setupcalled = PETSC_FALSE; /* so that a set-up that raises an error is tried again, and never used */
  amg->failed = PETSC_FALSE;
  PetscCall(PCGetLocalBlock(pc, &s.local));
  PetscCall(MatMirrorFindBlock(pc->pmat, s.local, &mirror));
  /* A refresh is quicker than an audit. It follows a change that PETSc has counted, and every solve audits its operator. */
  Mat audited = amg->pattern_version && amg->pattern_version == mirror->pattern_version ? NULL : s.local;
  PetscCall(FactorShareErrors(comm, MatAuditWork(audited, SetUpLocal, &s), "setting up multigrid"));
  PetscCall(MatGetBlockKeys(pc->pmat, 1, &amg->key));
  PetscCall(OnAnyRank(comm, s.refreshed, &amg->refreshed));
  if (!amg->refreshed) amg->built_rate = 0;
  amg->outdated = PETSC_FALSE;

  PetscCall(AmgShareOutcome(pc, s.outcome));
  pc->failedreason = amg->failed ? PC_SETUP_ERROR : PC_NOERROR;
  if (amg->failed) PetscCall(FactorAnnounceFailure(comm, pc->erroriffailure, amg->message));
  pc->setupcalled = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets up again for the reasons that PCSetUp() does not see, among them a change of the diagonal block alone. */
static PetscErrorCode Follow(PC pc)
{
  const PC_GPUAMG *amg = pc->data;
  PetscObjectId space_id = 0;
  PetscBool changed;

  PetscFunctionBegin;
  if (pc->reusepreconditioner) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatBlocksChanged(PetscObjectComm((PetscObject)pc), pc->pmat, 1, &amg->key, &changed));
  PetscCall(GetNearNullSpaceId(pc, &space_id));
  if (changed || amg->outdated || space_id != amg->near_null_space) PetscCall(PCSetUp_GPUAMG(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* KSPSolve() calls this before it reads the failure, even where it skips PCSetUp(). */
static PetscErrorCode PCSetUpOnBlocks_GPUAMG(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCSetUp(pc));
  PetscCall(Follow(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCPreSolve_GPUAMG(PC pc, KSP ksp, Vec b, Vec x)
{
  PetscFunctionBegin;
  (void)b, (void)x;
  ((PC_GPUAMG *)pc->data)->in_solve = PETSC_TRUE;
  PetscCall(KSPAuditNextSolve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Old aggregates have decayed once a digit of the residual costs this many times the iterations that it did when they were new. A solve
   of few iterations says too little about that. */
#define DECAY 1.5
enum { LEAST_TELLING_ITERATIONS = 4 };

static PetscErrorCode PCPostSolve_GPUAMG(PC pc, KSP ksp, Vec b, Vec x)
{
  PC_GPUAMG *amg = pc->data;

  PetscFunctionBegin;
  (void)b, (void)x;
  amg->in_solve = PETSC_FALSE;
  if (pc->reusepreconditioner) PetscFunctionReturn(PETSC_SUCCESS); /* the matrix may not be the hierarchy's */
  if (ksp->normtype == KSP_NORM_NONE || ksp->its < LEAST_TELLING_ITERATIONS || ksp->rnorm == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscBool gained = (PetscBool)(isfinite(ksp->rnorm) && ksp->rnorm < ksp->rnorm0 / 2);
  const PetscReal rate = gained ? (PetscReal)ksp->its / (log10(ksp->rnorm0) - log10(ksp->rnorm)) : INFINITY;
  if (amg->refreshed && amg->built_rate > 0) amg->outdated = (PetscBool)(amg->outdated || rate > DECAY * amg->built_rate);
  else if (amg->refreshed && !gained) amg->outdated = PETSC_TRUE;
  else amg->built_rate = rate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Cycle(PC_GPUAMG *amg, PetscBool transposed, const Scalar *b, Scalar *x)
{
  PetscFunctionBegin;
  PetscCall(DeviceBegin(EVENT_CYCLE));
  const double values = hierarchy_apply(&amg->gpu, transposed, b, x);
  PetscCall(DeviceEnd(EVENT_CYCLE, 2 * values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscBool transposed, PetscObject b, PetscObject x)
{
  PC_GPUAMG *amg = pc->data;
  Array in, out;

  PetscFunctionBegin;
  if (!amg->in_solve) PetscCall(Follow(pc));
  if (amg->failed) {
    pc->failedreason = PC_SETUP_ERROR;
    PetscFunctionReturn(FillWithInfinity(x));
  }
  PetscCall(ArrayOpen(b, ACCESS_READ, 0, &in));
  PetscCall(ArrayOpen(x, ACCESS_WRITE, 1, &out));
  PetscCall(Cycle(amg, transposed, in.device.values, out.device.values));
  PetscCall(ArrayClose(&out));
  PetscCall(ArrayClose(&in));
  PetscCall(DeviceCheck(PetscObjectComm((PetscObject)pc), "applying multigrid"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

DEFINE_SOLVE(PCApply_GPUAMG, PC, Vec, Apply, PETSC_FALSE)
DEFINE_SOLVE(PCApplyTranspose_GPUAMG, PC, Vec, Apply, PETSC_TRUE)

static PetscErrorCode ApplyOnDevice(const DevicePC *self, const Scalar *b, Scalar *x)
{
  return Cycle(self->data, self->transposed, b, x);
}

static PetscErrorCode GetDevicePC(PC pc, DevicePC *device_pc)
{
  PC_GPUAMG *amg = pc->data;

  PetscFunctionBegin;
  if (!pc->setupcalled || amg->failed) PetscFunctionReturn(PETSC_SUCCESS);
  hierarchy_prepare(&amg->gpu, device_pc->transposed);
  device_pc->apply = ApplyOnDevice;
  device_pc->data = amg;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_GPUAMG(PC pc)
{
  PC_GPUAMG *amg = pc->data;

  PetscFunctionBegin;
  hierarchy_free(&amg->gpu);
  PetscCall(PetscFree(amg->coordinates.values));
  amg->coordinates = (Coordinates){0};
  amg->pattern_version = 0;
  amg->failed = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const Composed calls[] = {
    {"PCSetCoordinates_C", (void (*)(void))PCSetCoordinates_GPUAMG}, {PC_GET_DEVICE_PC, (void (*)(void))GetDevicePC}, {0}};

static PetscErrorCode PCDestroy_GPUAMG(PC pc)
{
  PetscFunctionBegin;
  PetscCall(PCReset_GPUAMG(pc));
  PetscCall(PetscObjectComposeFunctions((PetscObject)pc, calls, PETSC_FALSE));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  PCGPUAMG - "gpuamg" - Algebraic multigrid by smoothed aggregation, which is set up and applied on the GPU

  Options Database Keys:
+ -pc_gpuamg_threshold <share>       - the share of its nodes' strongest couplings from which a coupling is strong
. -pc_gpuamg_coarse_eq_limit <rows>  - the most rows of the coarsest level
. -pc_gpuamg_precision <auto,double> - how the cycle's matrices are stored
. -pc_mg_cycle_type <v,w>            - the shape of a cycle
. -mg_levels_ksp_max_it <steps>      - the degree of Chebyshev smoothing, before and after each coarser level
- -mg_levels_pc_type <jacobi,ilu,icc> - what the smoother is preconditioned by

  Level: beginner

  Notes:
  It uses the matrix's block size, and the modes from `MatSetNearNullSpace()` or `PCSetCoordinates()`.

  On several ranks it is block Jacobi, with one hierarchy for each rank.

.seealso: `PCGAMG`, `PCGPUILU`, `KSPGPUCG`
M*/
PetscErrorCode PCCreate_GPUAMG(PC pc)
{
  PC_GPUAMG *amg;

  PetscFunctionBegin;
  PetscCall(PetscNew(&amg));
  amg->options = AmgDefaultOptions();
  pc->data = amg;

  pc->ops->setup = PCSetUp_GPUAMG;
  pc->ops->setuponblocks = PCSetUpOnBlocks_GPUAMG;
  pc->ops->presolve = PCPreSolve_GPUAMG;
  pc->ops->postsolve = PCPostSolve_GPUAMG;
  pc->ops->apply = PCApply_GPUAMG;
  pc->ops->applytranspose = PCApplyTranspose_GPUAMG;
  pc->ops->setfromoptions = PCSetFromOptions_GPUAMG;
  pc->ops->view = PCView_GPUAMG;
  pc->ops->reset = PCReset_GPUAMG;
  pc->ops->destroy = PCDestroy_GPUAMG;
  PetscCall(PetscObjectComposeFunctions((PetscObject)pc, calls, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
