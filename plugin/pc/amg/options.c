/* The options of gpuamg. Those that mean what PETSc's mg means by them have its names. */
#include "amg.h"

const char *const AmgSmoothers[] = {[SMOOTHER_JACOBI] = "jacobi", [SMOOTHER_ILU] = "ilu", [SMOOTHER_ICC] = "icc"};

AmgOptions AmgDefaultOptions(void)
{
  return (AmgOptions){.threshold = 0.3, .coarsest_rows = 100, .steps = 2, .visits = 1};
}

static PetscErrorCode ReadSmoother(OptionItems PetscOptionsObject, Smoother *smoother)
{
  /* The last three are other names for the first three. */
  const char *const names[] = {AmgSmoothers[0], AmgSmoothers[1], AmgSmoothers[2], PCPBJACOBI, PCGPUILU, PCGPUICC};
  const char *const methods[] = {KSPCHEBYSHEV};
  PetscInt choice = *smoother, method = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsEList("-mg_levels_ksp_type", "The smoother's method", NULL, methods, 1, methods[0], &method, NULL));
  PetscCall(
      PetscOptionsEList("-mg_levels_pc_type", "What the smoother is preconditioned by", NULL, names, 6, names[choice], &choice, NULL));
  *smoother = (Smoother)(choice % 3);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool AreSame(const AmgOptions *a, const AmgOptions *b)
{
  return (PetscBool)(a->threshold == b->threshold && a->coarsest_rows == b->coarsest_rows && a->steps == b->steps &&
                     a->visits == b->visits && a->smoother == b->smoother && a->doubles == b->doubles);
}

PetscErrorCode PCSetFromOptions_GPUAMG(PC pc, OptionItems PetscOptionsObject)
{
  static const char *const cycles[] = {"v", "w"}, *const precisions[] = {"auto", "double"};
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PC_GPUAMG *amg = pc->data;
  AmgOptions options = amg->options;
  PetscInt coarsest = options.coarsest_rows, steps = options.steps, cycle = options.visits - 1, precision = options.doubles;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "gpuamg options");
  PetscCall(PetscOptionsReal("-pc_gpuamg_threshold", "The share of its nodes' strongest couplings from which a coupling is strong", NULL,
                             options.threshold, &options.threshold, NULL));
  PetscCall(PetscOptionsInt("-pc_gpuamg_coarse_eq_limit", "The most rows of the coarsest level", NULL, coarsest, &coarsest, NULL));
  PetscCall(PetscOptionsEList("-pc_gpuamg_precision", "How the cycle's matrices are stored", NULL, precisions, 2, precisions[precision],
                              &precision, NULL));
  PetscCall(PetscOptionsEList("-pc_mg_cycle_type", "The shape of a cycle", NULL, cycles, 2, cycles[cycle], &cycle, NULL));
  PetscCall(PetscOptionsInt("-mg_levels_ksp_max_it", "Smoothing steps before and after each coarser level", NULL, steps, &steps, NULL));
  PetscCall(ReadSmoother(PetscOptionsObject, &options.smoother));
  PetscOptionsHeadEnd();
  PetscCheck(options.threshold >= 0 && options.threshold <= 0.9, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-pc_gpuamg_threshold must lie between 0 and 0.9, and is %g", options.threshold);
  PetscCheck(coarsest >= 1 && coarsest <= MOST_COARSEST_ROWS, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-pc_gpuamg_coarse_eq_limit must lie between 1 and %d, since the coarsest level is inverted as a dense matrix",
             MOST_COARSEST_ROWS);
  PetscCheck(steps >= 1 && steps <= MOST_SMOOTHING_STEPS, comm, PETSC_ERR_ARG_OUTOFRANGE, "-mg_levels_ksp_max_it must lie between 1 and %d",
             MOST_SMOOTHING_STEPS);
  options.coarsest_rows = (int)coarsest;
  options.steps = (int)steps;
  options.visits = (int)cycle + 1;
  options.doubles = precision;
  if (!AreSame(&options, &amg->options)) amg->outdated = PETSC_TRUE;
  amg->options = options;
  PetscFunctionReturn(PETSC_SUCCESS);
}
