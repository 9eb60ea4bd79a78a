/* The options that an incomplete factorization adds to PETSc's, and those of PETSc's that it refuses. */
#include "incomplete.h"

const char *IncompleteName(PetscBool cholesky)
{
  return cholesky ? PCGPUICC : PCGPUILU;
}

PetscErrorCode IncompleteOptionsSet(IncompleteOptions *options, PetscBool cholesky, OptionItems PetscOptionsObject)
{
  static const char *const variants[] = {"standard", "dilu"}, *const precisions[] = {"double", "single"};
  PetscInt variant = options->variant, precision = options->precision;
  PetscBool blocks = (PetscBool)(options->blocks == PETSC_BOOL3_TRUE), set;

  PetscFunctionBegin;
  PetscCall(PetscOptionsBool(cholesky ? "-pc_gpuicc_blocks" : "-pc_gpuilu_blocks",
                             "Factor by blocks, padding those that are not full (if not given: where all are full)", NULL, blocks, &blocks,
                             &set));
  if (set) options->blocks = blocks ? PETSC_BOOL3_TRUE : PETSC_BOOL3_FALSE;
  PetscCall(PetscOptionsEList(cholesky ? "-pc_gpuicc_variant" : "-pc_gpuilu_variant", "Factor every entry, or only the diagonal", NULL,
                              variants, 2, variants[variant], &variant, NULL));
  PetscCall(PetscOptionsEList(cholesky ? "-pc_gpuicc_precision" : "-pc_gpuilu_precision", "How the triangular factors are stored", NULL,
                              precisions, 2, precisions[precision], &precision, NULL));
  options->variant = (Variant)variant;
  options->precision = (Precision)precision;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IncompleteRefuse(MPI_Comm comm, Refused what, PetscBool asked)
{
  static const char *const texts[] = {
      [REFUSED_IN_PLACE] = "-pc_factor_in_place: the factor lives on the device, and the matrix is kept",
      [REFUSED_NO_DIAGONAL_FILL] = "-pc_factor_diagonal_fill false: a missing diagonal entry always counts as a stored zero",
      [REFUSED_NO_PIVOTING] = "-pc_factor_pivot_in_blocks false",
      [REFUSED_COLUMN_PIVOT] = "-pc_factor_column_pivot; it pivots inside blocks only",
      [REFUSED_DROP_TOLERANCE] = "-pc_factor_drop_tolerance; -pc_factor_levels adds fill",
      [REFUSED_OTHER_SOLVER] = "a -pc_factor_mat_solver_type other than gpu in gpuilu and gpuicc",
      [REFUSED_ON_HOST] = "-pc_factor_mat_factor_on_host or _solve_on_host; -gpuaij_device host runs everything there",
      [REFUSED_SYMMETRIC_SIDE] = "applying half of a factor, as -ksp_pc_side symmetric and qcg do; use the left side, with cg or minres",
      [REFUSED_EXCHANGES] =
          "different orders of rows and columns (-pc_factor_nonzeros_along_diagonal) with incomplete Cholesky or -pc_gpuilu_blocks"};

  PetscFunctionBegin;
  PetscCheck(!asked, comm, PETSC_ERR_SUP, "gpuaij does not support %s", texts[what]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IncompleteRefuseOptions(PetscObject object, const char prefix[])
{
  static const struct {
    const char *name;
    PetscBool accepted;
    Refused otherwise;
  } switches[] = {{"-pc_factor_in_place", PETSC_FALSE, REFUSED_IN_PLACE},
                  {"-pc_factor_diagonal_fill", PETSC_TRUE, REFUSED_NO_DIAGONAL_FILL},
                  {"-pc_factor_pivot_in_blocks", PETSC_TRUE, REFUSED_NO_PIVOTING},
                  {"-pc_factor_mat_factor_on_host", PETSC_FALSE, REFUSED_ON_HOST},
                  {"-pc_factor_mat_solve_on_host", PETSC_FALSE, REFUSED_ON_HOST}};
  PetscReal column_pivot = 0;
  PetscBool drops;

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(switches); i++) {
    PetscBool value = switches[i].accepted;

    PetscCall(PetscOptionsGetBool(object->options, prefix, switches[i].name, &value, NULL));
    PetscCall(IncompleteRefuse(PetscObjectComm(object), switches[i].otherwise, (PetscBool)(value != switches[i].accepted)));
  }
  PetscCall(PetscOptionsGetReal(object->options, prefix, "-pc_factor_column_pivot", &column_pivot, NULL));
  PetscCall(IncompleteRefuse(PetscObjectComm(object), REFUSED_COLUMN_PIVOT, (PetscBool)(column_pivot > 0)));
  PetscCall(PetscOptionsHasName(object->options, prefix, "-pc_factor_drop_tolerance", &drops));
  PetscCall(IncompleteRefuse(PetscObjectComm(object), REFUSED_DROP_TOLERANCE, drops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IncompleteCheck(MPI_Comm comm, const IncompleteOptions *options, const MatFactorInfo *info)
{
  PetscFunctionBegin;
  PetscCheck(info->levels >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "-pc_factor_levels cannot be negative");
  PetscCheck(info->zeropivot >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "-pc_factor_zeropivot cannot be negative");
  PetscCheck(isfinite(info->shiftamount), comm, PETSC_ERR_ARG_OUTOFRANGE, "-pc_factor_shift_amount must be finite");
  PetscCheck(info->levels == 0 || options->variant != VARIANT_DILU, comm, PETSC_ERR_ARG_INCOMP,
             "The dilu variant keeps the matrix's own entries, so it cannot have -pc_factor_levels");
  PetscCall(IncompleteRefuse(comm, REFUSED_DROP_TOLERANCE, (PetscBool)(info->dt > 0 || info->usedt != 0)));
  PetscCall(IncompleteRefuse(comm, REFUSED_COLUMN_PIVOT, (PetscBool)(info->dtcol > 0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
