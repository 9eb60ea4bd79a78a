/* PETSc's -pc_factor_* options and PCFactorSet calls, for gpuilu and gpuicc. Each is honoured or refused. */
#include "gpuilu.h"

static PetscErrorCode Changed(PC pc, PetscBool changed)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  if (changed) {
    ilu->settings_changed = PETSC_TRUE;
    pc->setupcalled = PETSC_FALSE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static MatFactorInfo *InfoOf(PC pc)
{
  return &((PC_GPUILU *)pc->data)->info;
}

static PetscErrorCode SetReal(PC pc, PetscReal *setting, PetscReal value)
{
  PetscFunctionBegin;
  PetscCall(Changed(pc, (PetscBool)(*setting != value)));
  *setting = value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refuse(PC pc, PetscBool asked, const char what[])
{
  PetscFunctionBegin;
  PetscCheck(!asked, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP, "%s does not support %s", ((PetscObject)pc)->type_name, what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetLevels(PC pc, PetscInt levels)
{
  return SetReal(pc, &InfoOf(pc)->levels, (PetscReal)levels);
}

static PetscErrorCode GetLevels(PC pc, PetscInt *levels)
{
  *levels = (PetscInt)InfoOf(pc)->levels;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetZeroPivot(PC pc, PetscReal tolerance)
{
  return SetReal(pc, &InfoOf(pc)->zeropivot, tolerance);
}

static PetscErrorCode GetZeroPivot(PC pc, PetscReal *tolerance)
{
  *tolerance = InfoOf(pc)->zeropivot;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetShiftType(PC pc, MatFactorShiftType type)
{
  return SetReal(pc, &InfoOf(pc)->shifttype, (int)type == PETSC_DECIDE ? MAT_SHIFT_NONE : type);
}

static PetscErrorCode GetShiftType(PC pc, MatFactorShiftType *type)
{
  *type = (MatFactorShiftType)(int)InfoOf(pc)->shifttype;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetShiftAmount(PC pc, PetscReal amount)
{
  return SetReal(pc, &InfoOf(pc)->shiftamount, amount == PETSC_DECIDE ? 100 * PETSC_MACHINE_EPSILON : amount);
}

static PetscErrorCode GetShiftAmount(PC pc, PetscReal *amount)
{
  *amount = InfoOf(pc)->shiftamount;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetMatOrderingType(PC pc, MatOrderingType type)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  PetscCall(Changed(pc, (PetscBool)(strcmp(ilu->ordering, type) != 0)));
  PetscCall(PetscStrncpy(ilu->ordering, type, sizeof ilu->ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetReuseOrdering(PC pc, PetscBool reuse)
{
  ((PC_GPUILU *)pc->data)->reuse_ordering = reuse;
  return PETSC_SUCCESS;
}

static PetscErrorCode ReorderForNonzeroDiagonal(PC pc, PetscReal tolerance)
{
  PC_GPUILU *ilu = pc->data;

  PetscFunctionBegin;
  PetscCall(Refuse(pc, ilu->cholesky, "-pc_factor_nonzeros_along_diagonal, which would make the matrix nonsymmetric"));
  PetscCall(SetReal(pc, &ilu->diagonal_tolerance, tolerance < 0 ? 1e-10 : tolerance));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetMatSolverType(PC pc, MatSolverType type)
{
  return Refuse(pc, (PetscBool)(type && strcmp(type, MATSOLVERGPU) != 0), "a -pc_factor_mat_solver_type other than gpu");
}

static PetscErrorCode GetMatSolverType(PC pc, MatSolverType *type)
{
  (void)pc;
  *type = MATSOLVERGPU;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetUseInPlace(PC pc, PetscBool in_place)
{
  return Refuse(pc, in_place, "-pc_factor_in_place: the factor lives on the device, and the matrix is kept");
}

static PetscErrorCode GetUseInPlace(PC pc, PetscBool *in_place)
{
  (void)pc;
  *in_place = PETSC_FALSE;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetAllowDiagonalFill(PC pc, PetscBool allow)
{
  return Refuse(pc, (PetscBool)!allow, "-pc_factor_diagonal_fill false: a missing diagonal entry always counts as a stored zero");
}

static PetscErrorCode GetAllowDiagonalFill(PC pc, PetscBool *allow)
{
  (void)pc;
  *allow = PETSC_TRUE;
  return PETSC_SUCCESS;
}

static PetscErrorCode SetPivotInBlocks(PC pc, PetscBool pivot)
{
  return Refuse(pc, (PetscBool)!pivot, "-pc_factor_pivot_in_blocks false");
}

static PetscErrorCode SetColumnPivot(PC pc, PetscReal tolerance)
{
  return Refuse(pc, (PetscBool)(tolerance > 0), "-pc_factor_column_pivot; it pivots inside blocks only");
}

static PetscErrorCode SetDropTolerance(PC pc, PetscReal tolerance, PetscReal column_tolerance, PetscInt count)
{
  (void)tolerance, (void)column_tolerance, (void)count;
  return Refuse(pc, PETSC_TRUE, "-pc_factor_drop_tolerance; -pc_factor_levels adds fill");
}

PetscErrorCode PCComposeFactorCalls_GPUILU(PC pc, PetscBool compose)
{
  typedef void (*Function)(void);
#define CALL(name)                                                                                                                         \
  {                                                                                                                                        \
    "PCFactor" #name "_C", (Function)(name)                                                                                                \
  }
  static const struct {
    const char *name;
    Function function;
  } calls[] = {CALL(SetLevels),
               CALL(GetLevels),
               CALL(SetZeroPivot),
               CALL(GetZeroPivot),
               CALL(SetShiftType),
               CALL(GetShiftType),
               CALL(SetShiftAmount),
               CALL(GetShiftAmount),
               CALL(SetMatOrderingType),
               CALL(SetReuseOrdering),
               CALL(ReorderForNonzeroDiagonal),
               CALL(SetMatSolverType),
               CALL(GetMatSolverType),
               CALL(SetUseInPlace),
               CALL(GetUseInPlace),
               CALL(SetAllowDiagonalFill),
               CALL(GetAllowDiagonalFill),
               CALL(SetPivotInBlocks),
               CALL(SetColumnPivot),
               CALL(SetDropTolerance),
               {"PCFactorSetUpMatSolverType_C", (Function)PCFactorSetUpMatSolverType_GPUILU}};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(calls); i++)
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, calls[i].name, compose ? calls[i].function : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetOrderingFromOptions(PC pc, OptionItems PetscOptionsObject)
{
  PC_GPUILU *ilu = pc->data;
  char name[sizeof ilu->ordering];
  PetscReal tolerance = PETSC_DECIDE;
  PetscFunctionList orderings;
  PetscBool set;

  PetscFunctionBegin;
  PetscCall(MatGetOrderingList(&orderings));
  PetscCall(PetscOptionsFList("-pc_factor_mat_ordering_type", "Order of elimination", "PCFactorSetMatOrderingType", orderings,
                              ilu->ordering, name, sizeof name, &set));
  if (set) PetscCall(SetMatOrderingType(pc, name));
  PetscCall(PetscOptionsBool("-pc_factor_reuse_ordering", "Keep the ordering when the pattern changes", "PCFactorSetReuseOrdering",
                             ilu->reuse_ordering, &ilu->reuse_ordering, NULL));
  PetscCall(PetscOptionsName("-pc_factor_nonzeros_along_diagonal", "Exchange columns to remove zeros from the diagonal",
                             "PCFactorReorderForNonzeroDiagonal", &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(
      PetscOptionsGetReal(((PetscObject)pc)->options, ((PetscObject)pc)->prefix, "-pc_factor_nonzeros_along_diagonal", &tolerance, NULL));
  PetscCall(ReorderForNonzeroDiagonal(pc, tolerance));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These do not show in -help: they have one accepted value, or, as estimates of memory, no effect on exact sizes. */
static PetscErrorCode CheckOtherOptions(PC pc)
{
  PetscOptions options = ((PetscObject)pc)->options;
  const char *prefix = ((PetscObject)pc)->prefix;
  PetscBool in_place = PETSC_FALSE, diagonal_fill = PETSC_TRUE, pivot = PETSC_TRUE, on_host = PETSC_FALSE, set;
  PetscReal column_pivot = 0;
  char solver[256] = MATSOLVERGPU;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(options, prefix, "-pc_factor_in_place", &in_place, NULL));
  PetscCall(SetUseInPlace(pc, in_place));
  PetscCall(PetscOptionsGetBool(options, prefix, "-pc_factor_diagonal_fill", &diagonal_fill, NULL));
  PetscCall(SetAllowDiagonalFill(pc, diagonal_fill));
  PetscCall(PetscOptionsGetBool(options, prefix, "-pc_factor_pivot_in_blocks", &pivot, NULL));
  PetscCall(SetPivotInBlocks(pc, pivot));
  PetscCall(PetscOptionsGetReal(options, prefix, "-pc_factor_column_pivot", &column_pivot, NULL));
  PetscCall(SetColumnPivot(pc, column_pivot));
  PetscCall(PetscOptionsGetString(options, prefix, "-pc_factor_mat_solver_type", solver, sizeof solver, NULL));
  PetscCall(SetMatSolverType(pc, solver));
  PetscCall(PetscOptionsHasName(options, prefix, "-pc_factor_drop_tolerance", &set));
  if (set) PetscCall(SetDropTolerance(pc, 0, 0, 0));
  PetscCall(PetscOptionsGetBool(options, prefix, "-pc_factor_mat_factor_on_host", &on_host, NULL));
  if (!on_host) PetscCall(PetscOptionsGetBool(options, prefix, "-pc_factor_mat_solve_on_host", &on_host, NULL));
  PetscCall(Refuse(pc, on_host, "-pc_factor_mat_factor_on_host or _solve_on_host; -gpuaij_device host runs everything there"));
  PetscCall(PetscOptionsHasName(options, prefix, "-pc_factor_fill", &set));
  PetscCall(PetscOptionsHasName(options, prefix, "-pc_factor_reuse_fill", &set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSetFromOptions_GPUILU(PC pc, OptionItems PetscOptionsObject)
{
  PC_GPUILU *ilu = pc->data;
  const IncompleteOptions before = ilu->options;
  PetscInt levels = (PetscInt)ilu->info.levels;
  PetscEnum shift_type = (PetscEnum)(int)ilu->info.shifttype;
  PetscReal amount = ilu->info.shiftamount, zero_pivot = ilu->info.zeropivot;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, ilu->cholesky ? "gpuicc options" : "gpuilu options");
  PetscCall(IncompleteOptionsSet(&ilu->options, ilu->cholesky, PetscOptionsObject));
  PetscCall(Changed(pc, (PetscBool)(memcmp(&before, &ilu->options, sizeof before) != 0)));
  PetscCall(PetscOptionsInt("-pc_factor_levels", "Levels of fill", "PCFactorSetLevels", levels, &levels, NULL));
  PetscCall(SetLevels(pc, levels));
  PetscCall(PetscOptionsEnum("-pc_factor_shift_type", "How the diagonal is shifted when a pivot fails", "PCFactorSetShiftType",
                             MatFactorShiftTypes, shift_type, &shift_type, NULL));
  PetscCall(SetShiftType(pc, (MatFactorShiftType)shift_type));
  PetscCall(PetscOptionsReal("-pc_factor_shift_amount", "The shift of types nonzero and inblocks", "PCFactorSetShiftAmount", amount,
                             &amount, NULL));
  PetscCall(SetShiftAmount(pc, amount));
  PetscCall(
      PetscOptionsReal("-pc_factor_zeropivot", "A pivot this small counts as zero", "PCFactorSetZeroPivot", zero_pivot, &zero_pivot, NULL));
  PetscCall(SetZeroPivot(pc, zero_pivot));
  PetscCall(SetOrderingFromOptions(pc, PetscOptionsObject));
  PetscCall(CheckOtherOptions(pc));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}
