/* Finds the matrix that a preconditioner works on if it is block Jacobi across ranks. */
#include "local_block.h"
#include "plugin/mat/mirror.h"
#include "plugin/pc/factor/refusals.h"
#include <petsc/private/pcimpl.h>

PetscErrorCode PCGetLocalBlock(PC pc, Mat *local)
{
  const char *name = ((PetscObject)pc)->type_name;
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PetscBool square, parallel, mirrorable;
  Mat P = pc->pmat;

  PetscFunctionBegin;
  PetscCheck(P, comm, PETSC_ERR_ARG_WRONGSTATE, "%s needs its matrix first", name);
  PetscCall(FactorCheckSquare(P, name));
  PetscCall(MatHasCongruentLayouts(P, &square));
  PetscCheck(square, comm, PETSC_ERR_ARG_SIZ, "%s needs a square block on each rank: rows and columns must be distributed alike", name);
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)P, &parallel, MATMPIAIJ, MATMPIBAIJ, MATMPISBAIJ, ""));
  *local = P;
  if (parallel) PetscCall(MatGetDiagonalBlock(P, local));
  PetscCall(MatCountRetrievedValues(P));
  PetscCall(MatIsMirrorable(*local, &mirrorable));
  PetscCheck(mirrorable, comm, PETSC_ERR_SUP, "%s needs a gpuaij, AIJ, BAIJ or SBAIJ matrix with values, not %s", name,
             ((PetscObject)P)->type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}
