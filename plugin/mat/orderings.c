/* Lets PETSc's orderings take a parallel gpuaij matrix.

   MatGetOrdering() orders each rank's diagonal block only if the type is exactly mpiaij. It hands any other matrix to the
   sequential algorithm, which then writes out of bounds. So each ordering is reached through a function of ours. */
#include "orderings.h"
#include "subtype.h"

typedef PetscErrorCode Ordering(Mat, MatOrderingType, IS *, IS *);

static PetscFunctionList originals;

static PetscErrorCode MatGetOrdering_AnyType(Mat A, MatOrderingType type, IS *rows, IS *cols)
{
  Ordering *original;
  PetscBool ours;
  Disguise disguise;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIAIJGPU, &ours));
  if (ours) {
    PetscCall(MatDisguiseAsPlain(A, &disguise));
    const PetscErrorCode error = MatGetOrdering(A, type, rows, cols);
    PetscCall(MatEndDisguise(A, &disguise));
    PetscCall(error);
  } else {
    PetscCall(PetscFunctionListFind(originals, type, &original));
    PetscCall(original(A, type, rows, cols));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetOriginals(void)
{
  return PetscFunctionListDestroy(&originals);
}

PetscErrorCode OrderingsAcceptSubtype(void)
{
  PetscFunctionList orderings;
  const char **names;
  int count;

  PetscFunctionBegin;
  if (!originals) PetscCall(PetscRegisterFinalize(ForgetOriginals));
  PetscCall(MatGetOrderingList(&orderings));
  PetscCall(PetscFunctionListGet(orderings, &names, &count));
  for (int i = 0; i < count && names[i]; i++) { /* 3.18 counts a closing NULL */
    Ordering *ordering;

    PetscCall(PetscFunctionListFind(orderings, names[i], &ordering));
    if (!ordering || ordering == MatGetOrdering_AnyType) continue;
    PetscCall(PetscFunctionListAdd(&originals, names[i], ordering));
    PetscCall(MatOrderingRegister(names[i], MatGetOrdering_AnyType));
  }
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
