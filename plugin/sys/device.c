/* The rank's device: choosing it, logging the work done on it, and turning its errors into PETSc's. */
#include "device.h"
#include "gpu/backends/backends.h"
#include "gpu/core/threads.h"

typedef enum { CHOOSE_AUTO, CHOOSE_CUDA, CHOOSE_HOST } Choice;

static struct {
  PetscBool initialized;
  Choice choice;
  PetscReal memory_limit;
  PetscBool trusts_states;
  PetscMPIInt place, node_ranks;
  PetscLogEvent events[EVENT_COUNT];
  Device device;
  Arena bounce_arena;
  Scalar *bounce[BOUNCE_BUFFERS];
  size_t bounce_scalars[BOUNCE_BUFFERS];
} plugin;

/* A rank's place among those of its node that see the same GPUs. */
static PetscErrorCode FindPlace(void)
{
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  unsigned view = visible != NULL;
  MPI_Comm node, alike;

  PetscFunctionBegin;
  while (visible && *visible) view = 31 * view + (unsigned char)*visible++;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &plugin.node_ranks));
  PetscCallMPI(MPI_Comm_split(node, (int)(view % INT_MAX), 0, &alike));
  PetscCallMPI(MPI_Comm_rank(alike, &plugin.place));
  PetscCallMPI(MPI_Comm_free(&alike));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int DeviceChoose(int visible_gpus)
{
  return plugin.place % visible_gpus;
}

PetscBool DeviceTrustsStates(void)
{
  return plugin.trusts_states;
}

PetscErrorCode DeviceInitialize(void)
{
  static const char *const choices[] = {"auto", "cuda", "host"};
  static const char *const names[EVENT_COUNT] = {
      [EVENT_PATTERN] = "GpuaijPattern",    [EVENT_VALUES] = "GpuaijValues",       [EVENT_MULT] = "GpuaijMult",
      [EVENT_ANALYSE] = "GpuaijAnalyse",    [EVENT_FACTOR] = "GpuaijFactor",       [EVENT_SWEEP] = "GpuaijSweep",
      [EVENT_COLOR] = "GpuaijColor",        [EVENT_VECTOR_PASS] = "GpuaijVecPass", [EVENT_VECTOR_IN] = "GpuaijVecIn",
      [EVENT_VECTOR_OUT] = "GpuaijVecOut",  [EVENT_ASSEMBLE] = "GpuaijAssemble",   [EVENT_DENSE] = "GpuaijFromDense",
      [EVENT_COMPARE] = "GpuaijCompare",    [EVENT_HIERARCHY] = "GpuaijHierarchy", [EVENT_CYCLE] = "GpuaijCycle",
      [EVENT_SYMBOLIC] = "GpuaijMatMatSym", [EVENT_NUMERIC] = "GpuaijMatMatNum"};
  PetscInt choice = CHOOSE_AUTO;

  PetscFunctionBegin;
  plugin.memory_limit = 0;
  plugin.trusts_states = PETSC_FALSE;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "gpuaij options", "Mat");
  PetscCall(PetscOptionsEList("-gpuaij_device", "Where gpuaij's kernels run", NULL, choices, 3, choices[choice], &choice, NULL));
  PetscCall(PetscOptionsReal("-gpuaij_memory_limit", "Most device memory that gpuaij takes on a rank, in MB (0: no limit)", NULL, 0,
                             &plugin.memory_limit, NULL));
  PetscCall(PetscOptionsBool("-gpuaij_trust_states",
                             "Compare only a sample of the values in arrays that PETSc owns, unless their state changes", NULL, PETSC_FALSE,
                             &plugin.trusts_states, NULL));
  PetscOptionsEnd();
  PetscCheck(plugin.memory_limit >= 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-gpuaij_memory_limit cannot be negative");
  plugin.choice = (Choice)choice;

  PetscCall(FindPlace()); /* now, since the device may first be used by only some of the ranks */

  PetscCall(MatInitializePackage());
  for (int event = 0; event < EVENT_COUNT; event++) PetscCall(PetscLogEventRegister(names[event], MAT_CLASSID, &plugin.events[event]));
  plugin.initialized = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void *CurrentStream(void)
{
  void *stream = NULL;

  if (PetscStream(&stream)) device_fail(&plugin.device, DEVICE_FAULT, "PETSc has no current CUDA stream");
  return stream;
}

void DeviceFollowPetscStream(void)
{
  if (plugin.device.is_host || plugin.device.caller_stream) return;
  plugin.device.caller_stream = CurrentStream;
  device_enter(&plugin.device);
}

/* Moves the device to the back end's own stream, which outlives PETSc's streams. */
static PetscErrorCode LeavePetscStream(void)
{
  PetscFunctionBegin;
  if (!plugin.device.caller_stream) PetscFunctionReturn(PETSC_SUCCESS);
  plugin.device.caller_stream = NULL;
  device_enter(&plugin.device);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The device itself stays open: PETSc destroys some objects after this, and they still return their memory to it. */
PetscErrorCode DeviceFinalize(void)
{
  PetscFunctionBegin;
  plugin.initialized = PETSC_FALSE;
  PetscCall(LeavePetscStream());
  arena_release(&plugin.bounce_arena);
  if (plugin.bounce_arena.device) (void)device_free_bytes(&plugin.device); /* which gives back all idle memory */
  PetscCall(PetscArrayzero(plugin.bounce_scalars, BOUNCE_BUFFERS));
  PetscCall(PetscArrayzero(plugin.bounce, BOUNCE_BUFFERS));
  plugin.bounce_arena.device = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeviceOpen(Device *device)
{
  const char *why_none = "";
  const int count = plugin.choice == CHOOSE_HOST ? 0 : device_count_cuda(&why_none);

  PetscFunctionBegin;
  PetscCheck(plugin.initialized, PETSC_COMM_SELF, PETSC_ERR_ORDER,
             "Call GpuaijInitializePackage() after PetscInitialize(), before any other call of gpuaij");
  PetscCheck(count > 0 || plugin.choice != CHOOSE_CUDA, PETSC_COMM_SELF, PETSC_ERR_SUP_SYS,
             "-gpuaij_device cuda was given, but there is no usable GPU: %s", why_none);
  device_close(device);
  if (count == 0) {
    if (plugin.choice == CHOOSE_AUTO && plugin.place == 0)
      PetscCall(PetscFPrintf(PETSC_COMM_SELF, PETSC_STDERR, "gpuaij: running on the host, as there is no usable GPU: %s\n", why_none));
    device_open_host(device);
  } else {
    PetscCall(PetscStartCUDA());
    device_open_cuda(device, PetscDefined(HAVE_CUDA) ? -1 : DeviceChoose(count));
  }
  PetscCall(DeviceCheck(PETSC_COMM_SELF, "starting the device"));
  if (PetscDefined(HAVE_CUDA)) DeviceFollowPetscStream();
  /* The newest finalizer runs first, so this one precedes the finalizer that PETSc has just registered for its stream. */
  PetscCall(PetscRegisterFinalize(LeavePetscStream));
  device->limit = (size_t)PetscCeilReal(plugin.memory_limit * 1e6);
  device->threads = threads_available(plugin.node_ranks);
  plugin.bounce_arena.device = device;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceGet(Device **device)
{
  PetscFunctionBegin;
  *device = &plugin.device;
  if (!plugin.bounce_arena.device) PetscCall(DeviceOpen(*device));
  device_enter(*device);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceHasVectors(PetscBool *has)
{
  Device *device = NULL;

  PetscFunctionBegin;
  if (PetscDefined(HAVE_CUDA)) PetscCall(DeviceGet(&device));
  *has = (PetscBool)(device && !device->is_host);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether PETSc keeps counters and timers for the device. */
static PetscBool LogsGPU(void)
{
  return (PetscBool)(PetscDefined(HAVE_CUDA) && !plugin.device.is_host);
}

PetscErrorCode DeviceBegin(Event event)
{
  Device *device;

  PetscFunctionBegin;
  PetscCall(DeviceGet(&device));
  PetscCall(PetscLogEventBegin(plugin.events[event], 0, 0, 0, 0));
  if (LogsGPU()) PetscCall(PetscLogGpuTimeBegin());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceEnd(Event event, PetscLogDouble flops)
{
  Device *device = &plugin.device;

  PetscFunctionBegin;
  if (LogsGPU()) {
    PetscCall(PetscLogGpuTimeEnd());
    PetscCall(PetscLogGpuFlops(flops));
    LOG_COPIES(PetscLogCpuToGpu, device->uploads.copies, device->uploads.bytes);
    LOG_COPIES(PetscLogGpuToCpu, device->downloads.copies, device->downloads.bytes);
  } else {
    PetscCall(PetscLogFlops(flops));
  }
  device->uploads = device->downloads = (Traffic){0};
  PetscCall(PetscLogEventEnd(plugin.events[event], 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DeviceCheck(MPI_Comm comm, const char operation[])
{
  static const PetscErrorCode codes[] = {[DEVICE_OUT_OF_MEMORY] = PETSC_ERR_MEM,
                                         [DEVICE_TOO_LARGE] = PETSC_ERR_ARG_OUTOFRANGE,
                                         [DEVICE_FAULT] = PETSC_ERR_GPU,
                                         [DEVICE_BAD_INPUT] = PETSC_ERR_USER_INPUT};
  static const char *const advice[] = {[DEVICE_OUT_OF_MEMORY] =
                                           (". Spread the problem over more GPUs. A factor needs less with less fill, and "
                                            "-mat_product_algorithm_backend_cpu leaves products of sparse matrices to the host"),
                                       [DEVICE_TOO_LARGE] = ". Use more MPI ranks",
                                       [DEVICE_FAULT] = "",
                                       [DEVICE_BAD_INPUT] = ""};
  struct {
    int status, rank;
  } worst = {(int)plugin.device.status, 0};
  char message[sizeof plugin.device.message], where[32] = "";
  PetscMPIInt ranks;

  PetscFunctionBegin;
  plugin.device.status = DEVICE_OK;
  if (comm != PETSC_COMM_SELF) {
    PetscCallMPI(MPI_Comm_rank(comm, &worst.rank));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_2INT, MPI_MAXLOC, comm));
  }
  if (worst.status == DEVICE_OK) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscStrncpy(message, plugin.device.message, sizeof message));
  PetscCallMPI(MPI_Bcast(message, sizeof message, MPI_CHAR, worst.rank, comm));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (worst.status == DEVICE_BAD_INPUT && ranks > 1) PetscCall(PetscSNPrintf(where, sizeof where, " on rank %d", worst.rank));
  SETERRQ(comm, codes[worst.status], "gpuaij failed while %s%s: %s%s", operation, where, message, advice[worst.status]);
}

Scalar *DeviceBounceBuffer(int slot, size_t scalars)
{
  if (scalars > plugin.bounce_scalars[slot]) {
    arena_free(&plugin.bounce_arena, plugin.bounce[slot]);
    plugin.bounce[slot] = ARENA_NEW(&plugin.bounce_arena, Scalar, scalars);
    plugin.bounce_scalars[slot] = plugin.bounce[slot] ? scalars : 0;
  }
  return plugin.bounce[slot];
}
