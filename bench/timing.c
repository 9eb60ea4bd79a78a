/* How every benchmark times a call, and compares its result. */
#include "timing.h"
#include <petscdevice.h>

double Now(void)
{
  double now;

#if defined(PETSC_HAVE_CUDA)
  if (PetscDeviceInitialized(PETSC_DEVICE_CUDA)) {
    PetscDeviceContext context;
    PetscCallAbort(PETSC_COMM_SELF, PetscDeviceContextGetCurrentContext(&context));
    PetscCallAbort(PETSC_COMM_SELF, PetscDeviceContextSynchronize(context));
  }
#endif
  MPI_Barrier(PETSC_COMM_WORLD);
  now = 1e3 * MPI_Wtime();
  MPI_Bcast(&now, 1, MPI_DOUBLE, 0, PETSC_COMM_WORLD);
  return now;
}

PetscErrorCode ExpectClose(const char what[], Vec x, Vec reference, double tolerance)
{
  PetscReal error, size;
  Vec difference;

  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(reference, &difference));
  PetscCall(VecCopy(x, difference));
  PetscCall(VecAXPY(difference, -1, reference));
  PetscCall(VecNorm(difference, NORM_2, &error));
  PetscCall(VecNorm(reference, NORM_2, &size));
  PetscCall(VecDestroy(&difference));
  PetscCheck(error <= tolerance * size, PETSC_COMM_WORLD, PETSC_ERR_PLIB, "%s is off by %g of the reference", what, (double)(error / size));
  PetscFunctionReturn(0);
}
