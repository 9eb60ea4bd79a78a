/* What the plugin does to matrices that PETSc made. An operation that is wrapped stays composed with the matrix, under a new name. */
#include "matrices.h"

static PetscErrorCode MatRetrieveValues_Counted(Mat A)
{
  PetscFunctionBegin;
  PetscUseMethod(A, "MatUncountedRetrieveValues_C", (Mat), (A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCountRetrievedValues(Mat A)
{
  PetscErrorCode (*retrieve)(Mat);

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &retrieve));
  if (!retrieve || retrieve == MatRetrieveValues_Counted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatUncountedRetrieveValues_C", retrieve));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", MatRetrieveValues_Counted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatAXPY_Counted(Mat Y, PetscScalar a, Mat X, MatStructure structure)
{
  PetscFunctionBegin;
  PetscUseMethod(Y, "MatUncountedAXPY_C", (Mat, PetscScalar, Mat, MatStructure), (Y, a, X, structure));
  PetscCall(PetscObjectStateIncrease((PetscObject)Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCountAXPY(Mat A)
{
  PetscFunctionBegin;
  if (!A->ops->axpy || A->ops->axpy == MatAXPY_Counted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatUncountedAXPY_C", A->ops->axpy));
  A->ops->axpy = MatAXPY_Counted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqBAIJPeekValues(Mat A, PetscBool symmetric, const PetscScalar *values[])
{
  const PetscObjectState state = ((PetscObject)A)->state;
  PetscScalar *array;

  PetscFunctionBegin;
  PetscCall((symmetric ? MatSeqSBAIJGetArray : MatSeqBAIJGetArray)(A, &array));
  *values = array;
  PetscCall((symmetric ? MatSeqSBAIJRestoreArray : MatSeqBAIJRestoreArray)(A, &array));
  ((PetscObject)A)->state = state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatGetRowIJ() gives AIJ's own arrays, although as const. Under MAT_SORTED_FULL, setting a row to what it already holds only records the
   row's length. That raises no nonzero state, and nor does preallocation in older releases. */
PetscErrorCode MatSeqAIJFillInPlace(Mat A, const PetscInt lengths[], FillArrays *fill, const void *context)
{
  const PetscInt *rowptr, *colidx;
  PetscScalar *values;
  PetscInt rows;
  PetscBool done;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJSetPreallocation(A, 0, lengths));
  A->nonzerostate++;
  PetscCall(MatSetOption(A, MAT_SORTED_FULL, PETSC_TRUE));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &rowptr, &colidx, &done));
  PetscCall(MatSeqAIJGetArray(A, &values));
  fill(context, (PetscInt *)colidx, values);
  for (PetscInt row = 0; row < rows; row++)
    if (lengths[row]) PetscUseTypeMethod(A, setvalues, 1, &row, lengths[row], colidx + rowptr[row], values + rowptr[row], INSERT_VALUES);
  PetscCall(MatSeqAIJRestoreArray(A, &values));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &rowptr, &colidx, &done));
  PetscCall(MatSetOption(A, MAT_SORTED_FULL, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
