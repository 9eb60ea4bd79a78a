"""Solves Poisson's equation in the unit cube with quadratic finite elements, and prints the error.

An ordinary petsc4py program: it gets gpuaij from its options.
  -refine N   how often the mesh is halved
"""

import sys
from typing import Any

import numpy as np
import petsc4py
import skfem
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from skfem.models.poisson import laplace

petsc4py.init(sys.argv)
from petsc4py import PETSc  # noqa: E402  (importing it starts PETSc, with the arguments given above)

Array = NDArray[np.float64]


def exact(x: Array) -> Any:
    return np.sin(np.pi * x).prod(axis=0)


def to_petsc(matrix: csr_matrix, rhs: Array) -> tuple[PETSc.Mat, PETSc.Vec]:
    """Gives each rank its share of a system that all of them hold."""
    b = PETSc.Vec().create()
    b.setSizes(len(rhs))
    b.setFromOptions()
    first, end = b.getOwnershipRange()
    b.setArray(rhs[first:end])

    rows = matrix[first:end]
    a = PETSc.Mat().create()
    a.setSizes((b.getSizes(), b.getSizes()))
    a.setFromOptions()  # Mat().createAIJ() would ignore -mat_type.
    a.setPreallocationCSR((rows.indptr.astype(PETSc.IntType), rows.indices.astype(PETSc.IntType), rows.data))
    a.assemble()
    return a, b


def solve(a: PETSc.Mat, b: PETSc.Vec) -> Array:
    """Returns the whole solution on every rank."""
    ksp = PETSc.KSP().create()
    ksp.setOperators(a)
    ksp.setType(PETSc.KSP.Type.CG)
    ksp.setNormType(PETSc.KSP.NormType.UNPRECONDITIONED)
    ksp.setTolerances(rtol=1e-8)
    ksp.setFromOptions()
    x = b.duplicate()
    ksp.solve(b, x)
    if ksp.getConvergedReason() < 0:
        sys.exit("The solver did not converge; -ksp_converged_reason says why")
    PETSc.Sys.Print(f"{b.getSize()} unknowns in {a.getType()}, {ksp.getIterationNumber()} iterations")

    gather, whole = PETSc.Scatter.toAll(x)
    gather.scatter(x, whole)
    return np.array(whole.getArray().real)


def main() -> None:
    refinements = PETSc.Options().getInt("refine", 4)
    if not 1 <= refinements <= 6:
        sys.exit("-refine must be from 1 to 6")
    basis = skfem.Basis(skfem.MeshTet().refined(refinements), skfem.ElementTetP2())
    load = skfem.LinearForm(lambda v, w: 3 * np.pi**2 * exact(w.x) * v)
    matrix, rhs, u, interior = skfem.condense(laplace.assemble(basis), load.assemble(basis), D=basis.get_dofs())

    u[interior] = solve(*to_petsc(matrix, rhs))

    squared_error = skfem.Functional(lambda w: (w.u - exact(w.x)) ** 2).assemble(basis, u=basis.interpolate(u))
    PETSc.Sys.Print(f"L2 error {np.sqrt(squared_error):.4e}")


if __name__ == "__main__":
    main()
