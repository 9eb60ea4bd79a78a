/* gpubcgs: BiCGStab with its vectors on the device.

   Options:
     -ksp_type gpubcgs

   An iteration makes three reductions. On either side x is the true solution at every step. */
#include "krylov.h"

/* s takes the place of r. The scratch vector holds what lies between the operator and the preconditioner for s. */
enum { VECTOR_R = FIRST_OWN_VECTOR, VECTOR_SHADOW, VECTOR_P, VECTOR_BETWEEN_P, VECTOR_V, VECTOR_T, VECTORS };

/* Slots of an iteration. RR and RHO are of the residual that it begins with. */
enum { RR, RHO, V_SHADOW, ST, TT, SS };

/* A cosine that is rounding error. */
#define ORTHOGONAL 1e-13

/* The half of iteration i that leaves x and r alone. beta = (rho / rho_old) (alpha / omega), with alpha and omega written out. */
static PetscErrorCode NewDirection(KSP ksp, Scalar *const v[], PetscInt i)
{
  Space *space = &SystemOf(ksp)->space;
  const Coefficient beta = {i > 0, {Slot(i, RHO), Slot(i + 1, TT)}, {Slot(i + 1, V_SHADOW), Slot(i + 1, ST)}, false};
  const Coefficient minus_beta_omega = RATIO(-(i > 0), Slot(i, RHO), Slot(i + 1, V_SHADOW));
  Scalar *p = v[VECTOR_P];

  PetscFunctionBegin;
  PetscCall(SpacePass(space, &(VectorTask){.updates = {{p, {{ONE, v[VECTOR_R]}, {beta, p}, {minus_beta_omega, v[VECTOR_V]}}}}}));
  PetscCall(SystemApplyBoth(
      SystemOf(ksp), p, v[VECTOR_BETWEEN_P], v[VECTOR_V],
      &(VectorTask){.dots = {{v[VECTOR_V], v[VECTOR_SHADOW]}}, .first_slot = Slot(i, V_SHADOW), .weights = space->weights}));
  PetscCall(SpaceSum(space, Slot(i, V_SHADOW), 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(KSP ksp, Scalar *const v[], PetscInt i)
{
  Space *space = &SystemOf(ksp)->space;
  const PetscBool right = (PetscBool)(ksp->pc_side == PC_RIGHT);
  const int divisor = Slot(i, V_SHADOW);
  /* The second ratio is one, or else alpha has broken down, and then omega must not move x either. */
  const Coefficient omega = {1, {Slot(i, ST), divisor}, {Slot(i, TT), divisor}, false};
  Scalar *x = v[VECTOR_X], *r = v[VECTOR_R], *t = v[VECTOR_T];

  PetscFunctionBegin;
  PetscCall(SpacePass(space, &(VectorTask){.updates = {{r, {{ONE, r}, {RATIO(-1, Slot(i, RHO), divisor), v[VECTOR_V]}}}},
                                           .dots = {{r, r}},
                                           .first_slot = Slot(i, SS),
                                           .weights = space->weights}));
  PetscCall(SystemApplyBoth(SystemOf(ksp), r, v[VECTOR_SCRATCH], t,
                            &(VectorTask){.dots = {{r, t}, {t, t}}, .first_slot = Slot(i, ST), .weights = space->weights}));
  PetscCall(SpaceSum(space, Slot(i, ST), 3));
  PetscCall(SpacePass(space, &(VectorTask){.updates = {{x,
                                                        {{ONE, x},
                                                         {RATIO(1, Slot(i, RHO), divisor), v[right ? VECTOR_BETWEEN_P : VECTOR_P]},
                                                         {omega, right ? v[VECTOR_SCRATCH] : r}}},
                                                       {r, {{ONE, r}, {RATIO(-1, Slot(i, ST), Slot(i, TT)), t}}}},
                                           .dots = {{r, r}, {r, v[VECTOR_SHADOW]}},
                                           .first_slot = Slot(i + 1, RR),
                                           .weights = space->weights}));
  PetscCall(SpaceSum(space, Slot(i + 1, RR), 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscReal Norm(KSP ksp, PetscInt i)
{
  const PetscBool skipped = (PetscBool)(ksp->normtype == KSP_NORM_NONE || ksp->its < ksp->chknorm);

  return skipped ? ((Krylov *)ksp->data)->estimate : PetscSqrtReal(magnitude(SystemOf(ksp)->space.host_slots[Slot(i, RR)]));
}

static PetscErrorCode CheckStep(KSP ksp, PetscInt i)
{
  const Scalar *sums = SystemOf(ksp)->space.host_slots + Slot(i, 0);

  PetscFunctionBegin;
  PetscCall(KrylovCheckFinite(ksp, sums[V_SHADOW]));
  if (!ksp->reason && (sums[V_SHADOW] == 0 || (sums[TT] == 0 && sums[SS] != 0))) ksp->reason = KSP_DIVERGED_BREAKDOWN;
  PetscCall(KrylovCheckFinite(ksp, sums[TT]));
  if (ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);
  ksp->its++;
  if (sums[TT] == 0) { /* the first half of the step was exact */
    PetscCall(KrylovMonitor(ksp, 0));
    PetscCall(KrylovClaim(ksp, KSP_CONVERGED_RTOL));
  } else {
    PetscCall(KrylovTest(ksp, Norm(ksp, i + 1)));
  }
  if (KrylovGoesOn(ksp) && sums[RHO] == 0) ksp->reason = KSP_DIVERGED_BREAKDOWN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the residual of x, which is also the shadow residual of the cycle that follows. */
static PetscErrorCode BeginCycle(KSP ksp, Scalar *const v[], PetscReal *norm)
{
  Space *space = &SystemOf(ksp)->space;
  Scalar *r = v[VECTOR_R];

  PetscFunctionBegin;
  PetscCall(KrylovResidual(ksp, (PetscBool)(ksp->pc_side == PC_LEFT), r));
  PetscCall(SpacePass(space, &(VectorTask){.updates = {{v[VECTOR_SHADOW], {{ONE, r}}}},
                                           .dots = {{r, r}, {r, r}},
                                           .first_slot = Slot(0, RR),
                                           .weights = space->weights}));
  PetscCall(SpaceSum(space, Slot(0, RR), 2));
  SpaceMark(space);
  PetscCall(SpaceWait(space));
  *norm = PetscSqrtReal(magnitude(space->host_slots[Slot(0, RR)]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ends when the method must stop, or after a first step that left r orthogonal to the shadow. A
   two-colour factor does that to a right-hand side that lies on one colour. */
static PetscErrorCode Cycle(KSP ksp, Scalar *const v[], PetscReal first_norm)
{
  const PetscBool ahead = SystemRunsAhead(SystemOf(ksp));
  Space *space = &SystemOf(ksp)->space;
  const Scalar *second = space->host_slots + Slot(1, 0);

  PetscFunctionBegin;
  for (PetscInt i = 0; KrylovGoesOn(ksp); i++) {
    if (i == 1 && magnitude(second[RHO]) <= ORTHOGONAL * first_norm * sqrt(magnitude(second[RR]))) break;
    if (i == 0 || !ahead) PetscCall(NewDirection(ksp, v, i));
    PetscCall(Step(ksp, v, i));
    SpaceMark(space);
    if (ahead) PetscCall(NewDirection(ksp, v, i + 1));
    PetscCall(SpaceWait(space));
    PetscCall(CheckStep(ksp, i));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Iterate(KSP ksp)
{
  const Krylov *krylov = ksp->data;
  PetscReal norm;
  Scalar **v;

  PetscFunctionBegin;
  PetscCall(SystemVectors(SystemOf(ksp), VECTORS, &v));
  do {
    PetscCall(BeginCycle(ksp, v, &norm));
    if (!krylov->begun) PetscCall(KrylovTest(ksp, ksp->normtype == KSP_NORM_NONE ? 0 : norm));
    PetscCall(Cycle(ksp, v, norm));
  } while (KrylovGoesOn(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPCreate_GPUBCGS(KSP ksp)
{
  Krylov *bcgs;

  PetscFunctionBegin;
  PetscCall(PetscNew(&bcgs));
  *bcgs = (Krylov){.slots = ALTERNATING_SLOTS, .iterate = Iterate};
  PetscCall(KrylovCreate(ksp, bcgs));
  PetscCall(KrylovSupportBothSides(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}
