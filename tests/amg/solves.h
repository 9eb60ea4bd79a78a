/* Solves with gpuamg through PETSc's interface, and bounds the iterations and the true residual. */
#pragma once
#include "lattices.h"

#define AMG "-ksp_rtol 1e-8 -ksp_max_it 500 -pc_type gpuamg"
#define CG "-ksp_type gpucg " AMG
#define BCGS "-ksp_type gpubcgs " AMG
#define GMRES "-ksp_type gpugmres " AMG

/* On several ranks gpuamg is block Jacobi, so only one rank bounds the iterations. */
static inline PetscErrorCode ExpectIterations(KSP ksp, int most)
{
  KSPConvergedReason reason;
  PetscInt iterations;

  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  EXPECT(reason > 0, "ended by %s after %d iterations", KSPConvergedReasons[reason], (int)iterations);
  EXPECT(ranks > 1 || iterations <= most, "%d iterations, where %d should do", (int)iterations, most);
  return 0;
}

/* Solves with a seeded right-hand side, and checks the residual under the plain matrix A. */
static inline PetscErrorCode ExpectSolved(KSP ksp, Mat A, int most)
{
  const int cycles = Events("GpuaijCycle");
  KSPConvergedReason reason;
  PetscReal residual;

  PetscCall(Solve(ksp, A, &reason, NULL, &residual));
  PetscCall(ExpectIterations(ksp, most));
  EXPECT(residual < 2e-8, "a true residual of %g", (double)residual);
  EXPECT(Events("GpuaijCycle") > cycles, "no cycle ran");
  return 0;
}

static inline PetscErrorCode ExpectSolvedWith(Mat A, const char options[], int most)
{
  KSP ksp;

  PetscCall(NewKSP(A, &ksp, "%s", options));
  PetscCall(ExpectSolved(ksp, A, most));
  return KSPDestroy(&ksp);
}

/* A truss gets its rigid-body modes. */
static inline PetscErrorCode LatticeTwins(Lattice lattice, Twins *t)
{
  *t = (Twins){0};
  PetscCall(LatticeMatrix(lattice, &t->A));
  PetscCall(Twin(t->A, "gpuaij", &t->G));
  if (lattice.truss) PetscCall(AttachRigidBodyModes(lattice, t->G));
  return 0;
}

static inline PetscErrorCode OpenLattice(Lattice lattice, const char options[], Twins *t)
{
  PetscCall(LatticeTwins(lattice, t));
  return NewKSP(t->G, &t->ksp, "%s", options);
}

static inline PetscErrorCode ExpectLatticeSolved(Lattice lattice, const char options[], int most)
{
  Twins t;

  PetscCall(OpenLattice(lattice, options, &t));
  PetscCall(ExpectSolved(t.ksp, t.A, most));
  return TwinsDestroy(&t);
}

/* Solves for the right-hand side that gives `wanted`. The result goes to a new vector. */
static inline PetscErrorCode SolveFor(KSP ksp, Mat A, Vec wanted, int most, Vec *x)
{
  Vec b;

  PetscCall(MatCreateVecs(A, x, &b));
  PetscCall(MatMult(A, wanted, b));
  PetscCall(KSPSolve(ksp, b, *x));
  PetscCall(ExpectIterations(ksp, most));
  return VecDestroy(&b);
}

/* For a matrix that may be singular: the right-hand side lies in its range. */
static inline PetscErrorCode ExpectConsistentSolved(KSP ksp, Mat A, int most)
{
  Vec wanted, x, b, product;

  PetscCall(MatCreateVecs(A, &wanted, &b));
  PetscCall(VecDuplicate(b, &product));
  PetscCall(FillVector(wanted, 1));
  PetscCall(SolveFor(ksp, A, wanted, most, &x));
  PetscCall(MatMult(A, wanted, b));
  PetscCall(MatMult(A, x, product));
  PetscCall(ExpectClose(product, b, 1e-6));
  for (Vec *all[] = {&wanted, &x, &b, &product, NULL}, **v = all; *v; v++) PetscCall(VecDestroy(*v));
  return 0;
}

/* One cycle on a seeded vector. The result goes to a new vector. */
static inline PetscErrorCode CycleOn(KSP ksp, int seed, PetscBool transposed, Vec *x)
{
  Vec b;
  Mat A;

  PetscCall(KSPGetOperators(ksp, NULL, &A));
  PetscCall(MatCreateVecs(A, x, &b));
  PetscCall(FillVector(b, seed));
  PetscCall(PCSetUp(PCOf(ksp)));
  PetscCall(transposed ? PCApplyTranspose(PCOf(ksp), b, *x) : PCApply(PCOf(ksp), b, *x));
  return VecDestroy(&b);
}

/* The second solver's cycle is `factor` times the first one's, in both directions. */
static inline PetscErrorCode ExpectSameCycle(KSP first, KSP second, double factor, double tolerance)
{
  for (int transposed = 0; transposed < 2; transposed++) {
    Vec x, y;

    PetscCall(CycleOn(first, 1, (PetscBool)transposed, &x));
    PetscCall(CycleOn(second, 1, (PetscBool)transposed, &y));
    PetscCall(VecScale(x, factor));
    PetscCall(ExpectClose(y, x, tolerance));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
  }
  return 0;
}

static inline PetscErrorCode ExpectSetUps(KSP ksp, int builds, int refreshes)
{
  return ExpectInView(ksp, "set-ups: %d with new aggregates, %d with new values only", builds, refreshes);
}

/* The number that follows the first occurrence of the text in the view. */
static inline PetscErrorCode NumberInView(KSP ksp, const char text[], double *number)
{
  const char *view;

  PetscCall(ViewOf(ksp, &view));
  const char *place = strstr(view, text);
  EXPECT(place, "the view lacks \"%s\"", text);
  *number = strtod(place + strlen(text), NULL);
  return 0;
}
