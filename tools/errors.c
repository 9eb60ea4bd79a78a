/* Turns PETSc's errors into one line each, and knows which of them every rank has met. */
#include "errors.h"

static char last_message[PETSC_MAX_PATH_LEN + 512];
static PetscBool shared;

static PetscErrorCode Record(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode error, PetscErrorType type,
                             const char *message, void *context)
{
  PetscMPIInt size = 0, world = 1;

  (void)line, (void)function, (void)file, (void)context;
  if (type == PETSC_ERROR_INITIAL) {
    (void)snprintf(last_message, sizeof last_message, "%s", message ? message : "PETSc failed");
    for (char *c = last_message; (c = strchr(c, '\n'));) *c = ' ';
  }
  MPI_Comm_size(comm, &size);
  MPI_Comm_size(PETSC_COMM_WORLD, &world);
  if (size == world) shared = PETSC_TRUE;
  return error;
}

PetscErrorCode ErrorsCapture(void)
{
  return PetscPushErrorHandler(Record, NULL);
}

const char *ErrorMessage(void)
{
  return last_message;
}

PetscBool ErrorWasShared(void)
{
  const PetscBool was = shared;

  shared = PETSC_FALSE;
  return was;
}
