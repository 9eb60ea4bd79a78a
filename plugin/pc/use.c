/* Whether a factorization's results are taken as solutions, or an iteration around it judges them. */
#include "use.h"

/* "none" is another name for preonly. */
PetscBool KSPTypeIterates(const char type[])
{
  return (PetscBool)(strcmp(type, "preonly") != 0 && strcmp(type, "none") != 0);
}

static PetscBool PrefixHas(PetscObject object, const char word[])
{
  for (const char *found = object->prefix; found && (found = strstr(found, word)); found++)
    if (found == object->prefix || found[-1] == '_') return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscBool FactorIsCoarseSolver(PetscObject object)
{
  return (PetscBool)(object->prefix && strstr(object->prefix, "mg_coarse_"));
}

PetscBool FactorIsInnerSolver(PetscObject object)
{
  return (PetscBool)(FactorIsCoarseSolver(object) || PrefixHas(object, "mg_levels_") || PrefixHas(object, "sub_"));
}

PetscErrorCode FactorGetUse(PetscObject object, FactorUse *use)
{
  char type[256] = "";

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(object->options, object->prefix, "-ksp_type", type, sizeof type, NULL));
  if (FactorIsInnerSolver(object)) *use = USE_PRECONDITIONER;
  else if (!type[0]) *use = USE_UNKNOWN;
  else *use = KSPTypeIterates(type) ? USE_PRECONDITIONER : USE_DIRECT;
  PetscFunctionReturn(PETSC_SUCCESS);
}
