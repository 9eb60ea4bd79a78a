/* The rank's device: choosing it, logging the work done on it, and turning its errors into PETSc's. */
#pragma once
#include "compat.h"
#include "gpu/core/device.h"

typedef enum {
  EVENT_PATTERN,
  EVENT_VALUES,
  EVENT_COMPARE,
  EVENT_ASSEMBLE,
  EVENT_DENSE,
  EVENT_MULT,
  EVENT_SYMBOLIC,
  EVENT_NUMERIC,
  EVENT_ANALYSE,
  EVENT_FACTOR,
  EVENT_SWEEP,
  EVENT_HIERARCHY,
  EVENT_CYCLE,
  EVENT_COLOR,
  EVENT_VECTOR_PASS,
  EVENT_VECTOR_IN,
  EVENT_VECTOR_OUT,
  EVENT_COUNT
} Event;

PetscErrorCode DeviceInitialize(void);
PetscErrorCode DeviceFinalize(void);

/* The GPU for this rank: the ranks of a node that see the same GPUs take them round robin. A CUDA build of PETSc chooses instead. */
int DeviceChoose(int visible_gpus);

/* Whether the program has promised to raise a matrix's state whenever it writes to arrays that PETSc owns. */
PetscBool DeviceTrustsStates(void);

/* Opens the device on first use, and has its work follow PETSc's current stream. */
PetscErrorCode DeviceGet(Device **device);

/* Moves all later work from our own stream to PETSc's, which is the null stream if PETSc has no CUDA. A program's own device arrays need
   that: only the null stream is ordered with all the blocking streams on which the program may use them. */
void DeviceFollowPetscStream(void);

/* Whether PETSc's own vectors can live on the device. */
PetscErrorCode DeviceHasVectors(PetscBool *has);

/* These enclose work on the device, and log its time, flops and copies under the event. */
PetscErrorCode DeviceBegin(Event event);
PetscErrorCode DeviceEnd(Event event, PetscLogDouble flops);

/* Raises the device's error, if it has one, and clears it. Over a communicator it raises on every rank. */
PetscErrorCode DeviceCheck(MPI_Comm comm, const char operation[]);

/* Device memory that stands in for a host vector during one call. Each of the buffers keeps the largest size that it was asked for. */
enum { BOUNCE_BUFFERS = 3 };
Scalar *DeviceBounceBuffer(int slot, size_t scalars);
