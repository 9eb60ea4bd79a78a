/* gpucg: conjugate gradients with its vectors on the device. Iteration i is the textbook's:

     p = z + beta p                    beta = r.z / (r.z of iteration i - 1)    Step()
     r = r - alpha A p                 alpha = r.z / p.Ap                       Step()
     z = M^-1 r                                                                 PreconditionAndNorm()
     x = x + alpha p                                                            AcceptStep()

   The exception is that x is updated late, in the pass that makes the next p. That saves a read of p, and by then the host has seen that
   the step was sound. An iteration makes two reductions, or three if the preconditioner goes through PETSc and the norm is that of r. */
#include "krylov.h"
#include "trust_region.h"

typedef struct {
  Krylov krylov;
  KSPCGType type;
  Coefficient deferred; /* of the step along p that x has not yet taken */
  TrustRegion region;
} KSP_GPUCG;

enum { VECTOR_R = FIRST_OWN_VECTOR, VECTOR_P, VECTOR_Z, VECTORS };

/* Slots of an iteration: r.r, r.z and z.z of the residual that it begins with, which are adjacent so that one reduction sums them; p.Ap. */
enum { RR, RZ, ZZ, PAP };

/* Slots for a trust region, after those of the iterations. */
enum { XX = ALTERNATING_SLOTS, XP, PP, XB, XR, SLOTS };

static PetscErrorCode Solution(KSP ksp, const Scalar **solution)
{
  const KSP_GPUCG *cg = ksp->data;
  Scalar *const *v = VectorsOf(ksp);

  *solution = v[VECTOR_SCRATCH];
  return SpacePass(&SystemOf(ksp)->space,
                   &(FusedPass){.updates = {{v[VECTOR_SCRATCH], {{ONE, v[VECTOR_X]}, {cg->deferred, v[VECTOR_P]}}}}});
}

/* Queues z = M^-1 r and its dot products. One reduction then sums the slots of iteration i from `first_unsummed` on. */
static PetscErrorCode Precondition(KSP ksp, PetscInt i, int first_unsummed)
{
  const KSP_GPUCG *cg = ksp->data;
  System *system = SystemOf(ksp);
  Scalar *r = VectorsOf(ksp)[VECTOR_R], *z = VectorsOf(ksp)[VECTOR_Z];
  const int last = ksp->normtype == KSP_NORM_PRECONDITIONED ? ZZ : RZ;
  FusedPass pass = {.dots = {{z, r, cg->type == KSP_CG_SYMMETRIC}}, .first_slot = Slot(i, RZ)};

  PetscFunctionBegin;
  if (last == ZZ) pass.dots[1] = (Dot){z, z};
  PetscCall(SystemPrecondition(system, r, z));
  PetscCall(SpacePass(&system->space, &pass));
  PetscCall(SpaceSum(&system->space, Slot(i, first_unsummed), last + 1 - first_unsummed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether z is made only once the solve is known to go on. That spares a costly preconditioner its last application, and on one rank
   needs no further reduction. */
static PetscBool MakesZLate(KSP ksp)
{
  const System *system = SystemOf(ksp);

  return (PetscBool)(ksp->normtype == KSP_NORM_UNPRECONDITIONED && system->pc.apply && !system->pc.is_cheap && !system->space.parallel);
}

/* Makes the z of iteration i unless that comes late, and waits for that iteration's norm. Its r and r.r have been queued. */
static PetscErrorCode PreconditionAndNorm(KSP ksp, PetscInt i, PetscReal *norm)
{
  Space *space = &SystemOf(ksp)->space;
  const int norm_name = ksp->normtype == KSP_NORM_PRECONDITIONED ? ZZ : ksp->normtype == KSP_NORM_NATURAL ? RZ : RR;
  const Scalar *squared_norm = &space->host_slots[Slot(i, norm_name)];

  PetscFunctionBegin;
  if (norm_name != RR) { /* the textbook's order, since the norm needs z */
    PetscCall(Precondition(ksp, i, RR));
    PetscCall(SpaceSynchronize(space));
  } else if (MakesZLate(ksp)) {
    PetscCall(SpaceSynchronize(space));
  } else if (SystemOf(ksp)->pc.apply) { /* the host waits only for r.r, and tests convergence while the device makes z */
    SpaceMark(space);
    PetscCall(Precondition(ksp, i, RR));
    PetscCall(SpaceWait(space));
  } else { /* PETSc's PC may hold an inner solver, which stays failed once it meets a NaN, so r.r is looked at first */
    PetscCall(SpaceSum(space, Slot(i, RR), 1));
    PetscCall(SpaceSynchronize(space));
    *norm = magnitude(*squared_norm);
    if (PetscIsInfOrNanScalar(*squared_norm)) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(Precondition(ksp, i, RZ));
    PetscCall(SpaceSynchronize(space));
  }
  /* As in PETSc's CG, KSPSetCheckNormIteration() does not suppress the natural norm. */
  const PetscBool too_early = (PetscBool)(i > 0 && i < ksp->chknorm && norm_name != RZ);
  *norm = ksp->normtype == KSP_NORM_NONE || too_early ? 0 : PetscSqrtReal(magnitude(*squared_norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Queues the p of iteration i, the late update of x, and the next r. The product overwrites z, which p has used up. */
static PetscErrorCode Step(KSP ksp, PetscInt i)
{
  KSP_GPUCG *cg = ksp->data;
  System *system = SystemOf(ksp);
  Space *space = &system->space;
  Scalar *const *v = VectorsOf(ksp), *x = v[VECTOR_X], *r = v[VECTOR_R], *p = v[VECTOR_P], *z = v[VECTOR_Z];
  const Coefficient beta = RATIO(i > 0, Slot(i, RZ), Slot(i - 1, RZ)), minus_alpha = RATIO(-1, Slot(i, RZ), Slot(i, PAP));

  PetscFunctionBegin;
  PetscCall(SpacePass(space, &(FusedPass){.updates = {{p, {{ONE, z}, {beta, p}}}, {x, {{ONE, x}, {cg->deferred, p}}}}}));
  cg->deferred = (Coefficient){0};
  if (cg->region.radius > 0) {
    PetscCall(SpacePass(space, &(FusedPass){.dots = {{x, x}, {x, p}, {p, p}}, .first_slot = XX}));
    PetscCall(SpaceSum(space, XX, 3));
  }
  PetscCall(SystemMultiplyAndDot(system, p, z, &(ResultDots){.dot = {p, z, cg->type == KSP_CG_SYMMETRIC}, .first_slot = Slot(i, PAP)}));
  PetscCall(SpaceSum(space, Slot(i, PAP), 1));
  PetscCall(SpacePass(space, &(FusedPass){.updates = {{r, {{ONE, r}, {minus_alpha, z}}}},
                                          .dots = {{r, r}},
                                          .first_slot = Slot(i + 1, RR),
                                          .weights = space->weights}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool HaveOppositeSigns(PetscScalar a, PetscScalar b)
{
  return (PetscBool)(PetscSign(PetscRealPart(a)) * PetscSign(PetscRealPart(b)) < 0);
}

/* The host's copy of an iteration's scalars, which outlives the slots. Before the first step it is zeros. */
typedef struct {
  PetscScalar rz, pap;
} StepScalars;

/* Decides how much of step i is taken: all, the part inside the trust region, or none. A change of sign from the previous step's scalars
   shows that the preconditioner or the matrix is indefinite. */
static PetscErrorCode AcceptStep(KSP ksp, PetscInt i, StepScalars *previous)
{
  KSP_GPUCG *cg = ksp->data;
  const Scalar *sums = SystemOf(ksp)->space.host_slots;
  const PetscScalar rz = sums[Slot(i, RZ)], pap = sums[Slot(i, PAP)];
  const PetscBool bounded = (PetscBool)(cg->region.radius > 0);
  Direction direction = {.slope = PetscRealPart(rz), .curvature = PetscRealPart(pap)};

  PetscFunctionBegin;
  PetscCall(KrylovCheckFinite(ksp, rz));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);
  ksp->its++;
  if (rz == 0) PetscFunctionReturn(KrylovClaim(ksp, KSP_CONVERGED_ATOL));
  if (!PetscDefined(USE_COMPLEX) && HaveOppositeSigns(rz, previous->rz)) ksp->reason = KSP_DIVERGED_INDEFINITE_PC;
  PetscCall(KrylovCheckFinite(ksp, pap));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  if (bounded) direction = (Direction){direction.slope, direction.curvature, REAL_PART(sums[XX]), REAL_PART(sums[XP]), REAL_PART(sums[PP])};
  if (pap == 0 || HaveOppositeSigns(pap, previous->pap)) ksp->reason = REASON_FOR_NEGATIVE_CURVATURE(ksp);
  else if (bounded && TrustRegionIsLeft(&cg->region, direction)) ksp->reason = KSP_CONVERGED_STEP_LENGTH;
  *previous = (StepScalars){rz, pap};

  if (!ksp->reason) {
    cg->deferred = RATIO(1, Slot(i, RZ), Slot(i, PAP));
    TrustRegionMove(&cg->region, direction, PetscRealPart(rz / pap));
  } else if (bounded) {
    cg->deferred = (Coefficient){.constant = TrustRegionDistance(&cg->region, direction)};
    TrustRegionMove(&cg->region, direction, cg->deferred.constant);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Test(KSP ksp, PetscReal norm)
{
  const KSP_GPUCG *cg = ksp->data;

  PetscFunctionBegin;
  PetscCall(KrylovTest(ksp, norm));
  if (!ksp->reason && !cg->krylov.restart && TrustRegionMeetsTarget(&cg->region)) ksp->reason = KSP_CONVERGED_ATOL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the residual of x, its z, and the objective, which is -(x.b + x.r) / 2. */
static PetscErrorCode FirstResidual(KSP ksp, PetscReal *norm)
{
  KSP_GPUCG *cg = ksp->data;
  Space *space = &SystemOf(ksp)->space;
  const PetscBool x_is_zero = (PetscBool)(ksp->guess_zero && ksp->its == 0);
  Scalar *const *v = VectorsOf(ksp), *x = v[VECTOR_X], *r = v[VECTOR_R];

  PetscFunctionBegin;
  cg->deferred = (Coefficient){0};
  cg->krylov.check.bilinear = (PetscBool)(cg->type == KSP_CG_SYMMETRIC);
  PetscCall(KrylovResidual(ksp, PETSC_FALSE, r));
  if (!x_is_zero) {
    PetscCall(SpacePass(space, &(FusedPass){.dots = {{x, v[VECTOR_B]}, {x, r}}, .first_slot = XB}));
    PetscCall(SpaceSum(space, XB, 2));
  }
  PetscCall(SpacePass(space, &(FusedPass){.dots = {{r, r}}, .first_slot = Slot(0, RR), .weights = space->weights}));
  PetscCall(PreconditionAndNorm(ksp, 0, norm));
  cg->region.objective = x_is_zero ? 0 : -REAL_PART(space->host_slots[XB] + space->host_slots[XR]) / 2;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Iterate(KSP ksp)
{
  const Krylov *krylov = ksp->data;
  StepScalars previous = {0};
  PetscReal norm;

  PetscFunctionBegin;
  PetscCall(SystemReserve(SystemOf(ksp), VECTORS));
  PetscCall(FirstResidual(ksp, &norm));
  if (!krylov->begun) PetscCall(Test(ksp, norm));
  for (PetscInt i = 0; KrylovGoesOn(ksp); i++) {
    if (MakesZLate(ksp)) PetscCall(Precondition(ksp, i, RZ));
    PetscCall(Step(ksp, i));
    PetscCall(PreconditionAndNorm(ksp, i + 1, &norm));
    PetscCall(AcceptStep(ksp, i, &previous));
    if (!ksp->reason && !krylov->restart) PetscCall(Test(ksp, norm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

KSP_SETTER(SetType, KSPCGType, KSP_GPUCG, type)
KSP_SETTER(SetRadius, PetscReal, KSP_GPUCG, region.radius)
KSP_SETTER(SetObjectiveTarget, PetscReal, KSP_GPUCG, region.target)
KSP_GETTER(GetObjFcn, PetscReal, KSP_GPUCG, region.objective)

static const Composed calls[] = {
    {COMPOSED(KSPCG, SetType)}, {COMPOSED(KSPCG, SetRadius)}, {COMPOSED(KSPCG, SetObjectiveTarget)}, {COMPOSED(KSPCG, GetObjFcn)}, {0}};

static PetscErrorCode KSPSetFromOptions_GPUCG(KSP ksp, OptionItems PetscOptionsObject)
{
  KSP_GPUCG *cg = ksp->data;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "gpucg options");
  PetscCall(PetscOptionsEnum("-ksp_cg_type", "Whether a complex matrix is Hermitian or symmetric", "KSPCGSetType", KSPCGTypes,
                             (PetscEnum)cg->type, (PetscEnum *)&cg->type, NULL));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
   KSPGPUCG - The preconditioned conjugate gradient method, with its vectors on the GPU

   Options Database Keys:
.  -ksp_cg_type <hermitian,symmetric> - whether a complex matrix is Hermitian or symmetric

   Level: beginner

   Notes:
   The default norm is the unpreconditioned one, and convergence is confirmed on the true residual.

   Supports a trust region, but does not estimate eigenvalues.

.seealso: `KSPCG`, `KSPGPUBCGS`, `KSPGPUGMRES`, `PCGPUICC`, `KSPCGSetType()`, `KSPCGSetRadius()`, `KSPCGSetObjectiveTarget()`
M*/
PetscErrorCode KSPCreate_GPUCG(KSP ksp)
{
  KSP_GPUCG *cg;

  PetscFunctionBegin;
  PetscCall(PetscNew(&cg));
  *cg = (KSP_GPUCG){.krylov = {.slots = SLOTS, .iterate = Iterate, .solution = Solution, .calls = calls}, .type = KSP_CG_HERMITIAN};
  PetscCall(KrylovCreate(ksp, &cg->krylov));
  ksp->ops->setfromoptions = KSPSetFromOptions_GPUCG;
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_PRECONDITIONED, PC_LEFT, 2));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NATURAL, PC_LEFT, 2));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}
