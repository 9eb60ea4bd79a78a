/* Pins arrays that PETSc owns.

   PETSc may free a matrix's values in any of dozens of operations. Were they still pinned, CUDA would go on copying from
   the old pages when the address is used again. So from the first pin on, PetscFree() passes through here. */
#include "pinned.h"
#include "gpu/executor.h"

/* Below this a copy takes tens of microseconds either way. */
enum { LEAST_BYTES = 1 << 18 };

typedef struct Pin {
  struct Pin *next;
  Device *device;
  void *array;
  bool pinned; /* false if the system refused, so that it is not asked again */
} Pin;

static Pin *pins;
static bool watching;
static PetscErrorCode (*plain_free)(void *, int, const char[], const char[]);

static Pin **FindPin(const void *array)
{
  Pin **link = &pins;

  while (*link && (*link)->array != array) link = &(*link)->next;
  return link;
}

static void Unpin(Pin **link)
{
  Pin *pin = *link;

  if (pin->pinned) pin->device->executor->unpin(pin->device, pin->array);
  *link = pin->next;
  free(pin);
}

static PetscErrorCode UnpinAndFree(void *array, int line, const char function[], const char file[])
{
  Pin **link = FindPin(array);

  if (*link) Unpin(link);
  return plain_free(array, line, function, file);
}

PetscErrorCode PinUntilFreed(void *array, size_t bytes)
{
  Device *device;

  PetscFunctionBegin;
  if (bytes < LEAST_BYTES || MATRICES_MAY_BE_SHARED || *FindPin(array)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DeviceGet(&device));
  Pin *pin = malloc(sizeof *pin);
  PetscCheck(pin, PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of host memory");
  *pin = (Pin){pins, device, array, device->executor->pin(device, array, bytes)};
  pins = pin;
  if (!watching) {
    watching = true;
    plain_free = PetscTrFree;
    PetscTrFree = UnpinAndFree;
  }
  if (!pin->pinned) PetscCall(PetscInfo(NULL, "gpuaij could not pin %zu bytes, and copies them more slowly\n", bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc counts no entries as allocated in arrays that it was lent, and other packages' subtypes allocate their own. The
   whole allocation is pinned, since the entries may grow into it and CUDA refuses a copy that is only partly pinned. */
PetscErrorCode MatPinValues(Mat A, PetscScalar values[])
{
  PetscBool plain;
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &plain, MATSEQAIJGPU, MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ, ""));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  if (plain && info.nz_allocated >= info.nz_used && info.nz_allocated <= 2 * info.nz_used)
    PetscCall(PinUntilFreed(values, sizeof *values * (size_t)info.nz_allocated));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void UnpinAll(void)
{
  while (pins) Unpin(&pins);
  if (PetscTrFree == UnpinAndFree) PetscTrFree = plain_free;
  watching = false;
}
