#!/usr/bin/env python3
"""The calls of overhead.c, from petsc4py: overhead.py -dll_append PLUGIN [-rows N]"""

import math
import sys
import time

import petsc4py

CALLS = 200
ROUNDS = 200


def main() -> None:
    petsc4py.init(sys.argv)
    from petsc4py import PETSc

    rows = PETSc.Options().getInt("rows", 100)
    matrix = PETSc.Mat().createAIJ(rows, nnz=3)
    for row in range(rows):
        for col in range(max(row - 1, 0), min(row + 2, rows)):
            matrix[row, col] = 3 if row == col else -1
    matrix.assemble()
    matrix.convert("gpuaij")
    x, b = matrix.createVecs()
    b.set(1)
    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setType("gpucg")
    pc = ksp.getPC()
    pc.setType("gpuilu")

    kinds = {"MatMult": matrix.mult, "PCApply": pc.apply, "KSPSolve": ksp.solve}
    best = dict.fromkeys(kinds, math.inf)
    for _ in range(ROUNDS):
        for name, call in kinds.items():
            start = time.perf_counter()
            for _ in range(CALLS):
                call(b, x)
            norm = x.norm(PETSc.NormType.N1)
            best[name] = min(best[name], 1e6 * (time.perf_counter() - start) / CALLS)
    print("| petsc4py |", *(f"{name} {value:.3f} |" for name, value in best.items()), f"norm {norm:.6f} |")


if __name__ == "__main__":
    main()
