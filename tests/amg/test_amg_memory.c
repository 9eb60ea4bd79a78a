/* A hierarchy holds at most three times the matrix's bytes, its set-up needs at most six times, and too little memory does no harm.

   This program holds the library's own objects, so that it can move the limit that -gpuaij_memory_limit sets. */
#include "gpuaij.h"
#include "plugin/sys/device.h"
#include "solves.h"

static PetscErrorCode OpenDevice(Device **device)
{
  PetscCall(GpuaijInitializePackage());
  return DeviceGet(device);
}

/* Puts the matrix on the device. */
static PetscErrorCode OpenMirrored(Lattice lattice, const char options[], Twins *t)
{
  PetscCall(OpenLattice(lattice, options, t));
  return ExpectSameProducts(t->G, t->A);
}

static PetscErrorCode the_memory_is_a_small_multiple_of_the_matrixs(void)
{
  const Lattice lattices[] = {{{90, 80}},
                              {{90, 80}, .wind = 1},
                              {{80, 80}, .stretch = {1, 1000}},
                              {{20, 20, 20}, .seed = 1},
                              {{18, 18, 18}, .stretch = {1, 1, 100}},
                              {{18, 18, 18}, .stretch = {100, 100, 1}},
                              {{15, 15, 15}, .corners = PETSC_TRUE},
                              {{80, 80}, .hubs = 4},
                              {{11, 11, 11}, .bs = 3},
                              {{45, 45}, .truss = PETSC_TRUE},
                              {{10, 10, 10}, .truss = PETSC_TRUE}};
  Device *device;

  SKIP_UNLESS(ranks == 1, "each rank is alike");
  PetscCall(OpenDevice(&device));
  for (int i = 0; i < COUNT(lattices); i++) {
    const int bs = LatticeBlockSize(&lattices[i]);
    double reported;
    MatInfo info;
    Twins t;

    PetscCall(OpenMirrored(lattices[i], AMG, &t));
    PetscCall(MatGetInfo(t.A, MAT_LOCAL, &info));
    const double bytes =
        info.nz_used * (sizeof(PetscScalar) + (double)sizeof(int) / (bs * bs)) + (double)sizeof(int) * LatticeNodes(&lattices[i]);
    const size_t before = device->in_use;

    device->limit = before + (size_t)(6 * bytes);
    PetscCall(PCSetUp(PCOf(t.ksp)));
    PetscCall(MatScale(t.G, 2));
    PetscCall(PCSetUp(PCOf(t.ksp)));
    device->limit = 0;
    const double held = (double)(device->in_use - before);
    EXPECT(held <= 3 * bytes, "the hierarchy of lattice %d holds %.2f times the matrix's bytes", i, held / bytes);
    PetscCall(NumberInView(t.ksp, "device memory:", &reported));
    EXPECT(fabs(reported - held) <= 0.01 * held, "the view gives %.0f bytes, and %.0f are held", reported, held);
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

/* The last rank's limit rises in small steps until the work succeeds. Each failure leaves the matrix usable, and holds no memory back. */
static PetscErrorCode ExpectSetUpUnderRisingLimits(Device *device, const Twins *t, size_t without_hierarchy)
{
  const size_t step = (size_t)4096 * sizeof(PetscScalar) / ranks;
  PetscErrorCode error = PETSC_ERR_MEM;
  int failures = 0;

  for (size_t limit = device->in_use + step; error; limit += step) {
    device->limit = rank == ranks - 1 ? limit : 0;
    PetscCall(CatchErrors());
    error = PCSetUp(PCOf(t->ksp));
    PetscCall(error ? ExpectCaught(error, "memory") : PetscPopErrorHandler());
    device->limit = 0;
    if (!error) break;
    EXPECT(error == PETSC_ERR_MEM, "error %d", (int)error);
    EXPECT(rank < ranks - 1 || device->in_use <= without_hierarchy, "%zu bytes were left behind", device->in_use - without_hierarchy);
    if (failures++ % 4 == 0) PetscCall(ExpectSameProducts(t->G, t->A));
  }
  EXPECT(failures > 1, "only %d limits were too low", failures);
  return 0;
}

static PetscErrorCode too_little_memory_leaves_every_object_usable(void)
{
  const Lattice lattices[] = {{{60, 50}, .seed = 1}, {{36, 30}, .truss = PETSC_TRUE}, {{36, 30}, .bs = 2, .wind = 1}};
  const char *const options[] = {CG, CG, GMRES " -mg_levels_pc_type ilu"};
  Device *device;

  PetscCall(OpenDevice(&device));
  for (int i = 0; i < COUNT(lattices); i++) {
    KSP fresh;
    Twins t;

    PetscCall(OpenMirrored(lattices[i], options[i], &t));
    const size_t without_hierarchy = device->in_use;
    PetscCall(ExpectSetUpUnderRisingLimits(device, &t, without_hierarchy));
    PetscCall(MatScale(t.A, 2));
    PetscCall(MatScale(t.G, 2));
    PetscCall(ExpectSetUpUnderRisingLimits(device, &t, without_hierarchy));
    PetscCall(ExpectSolved(t.ksp, t.A, 19));
    PetscCall(NewKSP(t.G, &fresh, "%s", options[i]));
    PetscCall(ExpectSameCycle(fresh, t.ksp, 1, 0));
    PetscCall(KSPDestroy(&fresh));
    PetscCall(TwinsDestroy(&t));
  }
  return 0;
}

MAIN(CASE(the_memory_is_a_small_multiple_of_the_matrixs), CASE(too_little_memory_leaves_every_object_usable))
