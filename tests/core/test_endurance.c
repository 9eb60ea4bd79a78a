/* Long runs leave memory flat and repeat their bits. This program holds the library's own objects, to read its accounts. */
#include "plugin/sys/device.h"
#include "support.h"
#include <malloc.h>
#include <petscsnes.h>

/* F(u) = A u + u^3 - 1. */
static PetscErrorCode Residual(SNES snes, Vec u, Vec f, void *A)
{
  (void)snes;
  PetscCall(VecPointwiseMult(f, u, u));
  PetscCall(VecPointwiseMult(f, f, u));
  PetscCall(VecShift(f, -1));
  PetscCall(MatMultAdd(A, u, f, f));
  return 0;
}

static PetscErrorCode Jacobian(SNES snes, Vec u, Mat J, Mat P, void *A)
{
  Vec slope;

  (void)snes, (void)P;
  PetscCall(VecDuplicate(u, &slope));
  PetscCall(VecPointwiseMult(slope, u, u));
  PetscCall(VecScale(slope, 3));
  PetscCall(MatCopy(A, J, SAME_NONZERO_PATTERN));
  PetscCall(MatDiagonalSet(J, slope, ADD_VALUES));
  PetscCall(VecDestroy(&slope));
  return 0;
}

typedef struct {
  size_t host, device;
} Usage;

static PetscErrorCode TakeNewtonSteps(SNES snes, Vec u, int count, Usage *usage)
{
  const int before = Events("GpuaijFactor");
  Device *device;

  while (Events("GpuaijFactor") < before + count) {
    SNESConvergedReason reason;

    PetscCall(VecSet(u, 2));
    PetscCall(SNESSolve(snes, NULL, u));
    PetscCall(SNESGetConvergedReason(snes, &reason));
    EXPECT(reason > 0, "Newton ended by %s", SNESConvergedReasons[reason]);
  }
  PetscCall(DeviceGet(&device));
  const struct mallinfo2 heap = mallinfo2();
  *usage = (Usage){heap.uordblks + heap.hblkhd, device->in_use};
  return 0;
}

static PetscErrorCode ten_thousand_newton_steps_leave_memory_flat(void)
{
  const struct {
    KSPType ksp;
    PCType pc;
  } solvers[] = {{KSPGPUCG, PCGPUILU}, {KSPPREONLY, PCGPUCHOLESKY}};

  PetscCall(GpuaijInitializePackage());
  for (int i = 0; i < COUNT(solvers); i++) {
    Usage early, late;
    SNES snes;
    KSP ksp;
    Mat A, J;
    Vec u;

    PetscCall(GridMatrix(3, 7, &A));
    PetscCall(MatConvert(A, MATGPUAIJ, MAT_INPLACE_MATRIX, &A));
    PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &J));
    PetscCall(MatCreateVecs(A, &u, NULL));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetFunction(snes, NULL, Residual, A));
    PetscCall(SNESSetJacobian(snes, J, J, Jacobian, A));
    PetscCall(SNESGetKSP(snes, &ksp));
    PetscCall(KSPSetType(ksp, solvers[i].ksp));
    PetscCall(PCSetType(PCOf(ksp), solvers[i].pc));
    PetscCall(TakeNewtonSteps(snes, u, 200, &early));
    PetscCall(TakeNewtonSteps(snes, u, 10000, &late));
    /* The smallest block of the heap, lost at every step, would be five times this. */
    EXPECT(late.device == early.device && late.host <= early.host + 65536,
           "the host's memory went from %zu to %zu bytes, and the device's from %zu to %zu", early.host, late.host, early.device,
           late.device);
    PetscCall(SNESDestroy(&snes));
    PetscCall(VecDestroy(&u));
    PetscCall(MatDestroy(&J));
    PetscCall(MatDestroy(&A));
  }
  return 0;
}

/* Each rank works on its own block at its own pace, so with several, other processes load the GPU. */
static PetscErrorCode a_hundred_solves_give_the_same_bits(void)
{
  const char *const solvers[] = {"-ksp_type gpucg -pc_type gpuicc -ksp_max_it 4",
                                 "-ksp_type gpugmres -pc_type gpuilu -pc_factor_mat_ordering_type levelcolor -ksp_max_it 4",
                                 "-ksp_type preonly -pc_type gpucholesky", "-ksp_type preonly -pc_type gpuamg"};
  Mat whole, A;

  PetscCall(GpuaijInitializePackage());
  PetscCall(GridMatrix(OnGPU() ? 30 : 10, 27, &whole));
  PetscCall(MatGetDiagonalBlock(whole, &A));
  for (int i = 0; i < COUNT(solvers); i++) {
    Vec b, x[2];
    KSP ksp;

    PetscCall(NewKSP(A, &ksp, "%s", solvers[(i + rank) % COUNT(solvers)]));
    PetscCall(MatCreateVecs(A, &x[0], &b));
    PetscCall(VecDuplicate(b, &x[1]));
    PetscCall(FillVector(b, 1));
    for (int run = 0; run < 100; run++) {
      PetscCall(Assemble(A)); /* which has it factored again */
      PetscCall(KSPSolve(ksp, b, x[run > 0]));
      PetscCall(ExpectIdentical(x[run > 0], x[0]));
    }
    for (Vec *all[] = {&b, &x[0], &x[1], NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
    PetscCall(KSPDestroy(&ksp));
  }
  PetscCall(MatDestroy(&whole));
  return 0;
}

MAIN(CASE(ten_thousand_newton_steps_leave_memory_flat), CASE(a_hundred_solves_give_the_same_bits))
