/* Turns PETSc's errors into one line each, and knows which of them every rank has met. */
#pragma once
#include <petscsys.h>

PetscErrorCode ErrorsCapture(void);

/* The last error's message. */
const char *ErrorMessage(void);

/* Whether the last error was raised on every rank, so that they can go on together. It forgets that error. */
PetscBool ErrorWasShared(void);
