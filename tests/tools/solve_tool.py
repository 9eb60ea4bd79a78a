#!/usr/bin/env -S python3 -B
"""gpuaij-solve chooses a solver that works, gives the right verdict, and reads each file format."""

import os
import re
import shlex
from pathlib import Path

from tool_support import (
    binary_matrix,
    binary_vector,
    expect,
    expect_solution,
    grid,
    main,
    refuse,
    run,
    save,
    save_vector,
    solve,
    times,
)

LARGE = 142  # the edge of the least grid that has more than 20,000 rows


def case_choice() -> None:
    output = solve(grid(12), "-log_view")
    expect(output, "^rows +144$", "^entries +672, from 3 to 5 ", "^bandwidth +12$", "^(symmetric|Hermitian) +yes")
    expect(
        output, "^diagonal +144 positive, 0 negative, 0 zero, 144 dominant", "^solver .*-pc_type gpucholesky", "^solved"
    )
    expect(output, *(rf"^{phase} +[\d.]+ s$" for phase in ["read", "assemble", "inspect", "set-up", "solve", "write"]))
    assert "was not used" not in output
    output = solve(grid(12, 0.3), "-log_view")
    expect(output, "^(symmetric|Hermitian) +no", "^solver .*gpubcgs -pc_type gpuilu", "^GpuaijSweep +[1-9]")
    output = solve(grid(12, 0.3), "-ksp_type", "gpugmres", "-pc_type", "jacobi", "-ksp_view", "-pc_tyep", "x")
    expect(output, "^solver .*-ksp_type gpugmres -pc_type jacobi$", "^  type: jacobi", "-pc_tyep was not used")


def solvers(output: str) -> list[str]:
    """The Krylov method and the preconditioner of each attempt."""
    return [" ".join(pair) for pair in re.findall(r"^solver .*-ksp_type (\w+) .*-pc_type (\w+)", output, re.MULTILINE)]


def case_multigrid() -> None:
    """Multigrid is the first choice for a large matrix whose diagonal has one sign."""
    negative = {pair: -value for pair, value in grid(LARGE).items()}
    for matrix, method in (grid(LARGE), "gpucg"), (negative, "gpucg"), (grid(LARGE, 0.02), "gpubcgs"):
        output = run(0, save("A.mtx", matrix))
        assert solvers(output) == [f"{method} gpuamg"]
        expect(output, r"^iterations +\d\d?,")


def case_beyond_multigrid() -> None:
    """Multigrid is left out where it cannot work, and the next solver takes over where it fails."""
    mixed = {(i, j): -value if i % 2 else value for (i, j), value in grid(LARGE).items()}
    assert solvers(run(0, save("A.mtx", mixed))) == ["gpubcgs gpuilu"]
    assert solvers(run(0, save("A.mtx", grid(LARGE)), "-pc_type", "gpuicc")) == ["gpucg gpuicc"]
    # A strongly indefinite chain. Its ILU is exact.
    rows = LARGE * LARGE
    chain = {(i, j): 0.7 if i == j else -1.0 for i in range(rows) for j in (i - 1, i, i + 1) if 0 <= j < rows}
    output = run(0, save("A.mtx", chain))
    expect(
        output,
        r"gpuamg: the matrix is strongly indefinite",
        r"^solver .*gpuamg .*\n(.+\n)*iterations +0, DIVERGED_PC_FAILED",
    )
    assert solvers(output)[-1] == "gpubcgs gpuilu"


def case_hard() -> None:
    """A saddle point, and an indefinite matrix whose facts are those of a definite one."""
    constraints = {pair: 1.0 for k in range(5) for pair in [(36 + k, 7 * k), (7 * k, 36 + k)]}
    expect(solve({**grid(6), **constraints}), "^diagonal +36 positive, 0 negative, 5 zero")
    rounding = {(36, 1): 1e-19, (2, 37): -1e-19, (38, 39): 1e-19}
    expect(solve({**grid(6), **constraints, **rounding}), "^(symmetric|Hermitian) +yes")
    expect(solve({**grid(6), **{(i, i): 0.3 for i in range(36)}}), r"^solver [\s\S]*^solver ")


def case_penalty() -> None:
    """Boundary values that are imposed by huge diagonal entries must not hide the other rows' residuals."""
    edge = 150
    x = [1 + i % edge / edge + (i // edge / edge) ** 2 for i in range(edge * edge)]
    for penalty, wind in (1e9, 0.0), (1e30, 0.0), (1e9, 0.3), (1e30, 0.3):
        matrix = grid(edge, wind)
        for i in range(edge * edge):
            if {i % edge, i // edge} & {0, edge - 1}:
                matrix[i, i] += penalty
        run(0, save("A.mtx", matrix), save_vector("b.mtx", times(matrix, x)), "-solution", "x.mtx")
        expect_solution(x)


def case_status() -> None:
    matrix = save("A.mtx", grid(12, 0.3))
    expect(run(0, matrix), r"^error +\S+e-(0[6-9]|1\d)")
    expect(run(1, matrix, "-ksp_max_it", "2", "-pc_type", "jacobi"), "DIVERGED_ITS", "^MISSED")
    expect(run(1, matrix, "-ksp_type", "preonly", "-pc_type", "jacobi"), "CONVERGED_ITS", "^MISSED")
    expect(run(0, matrix, "-ksp_rtol", "1e-20"), r"^solved: .* is \S+e-1[5-7], .*rounding allows no less")
    # One step meets the absolute tolerance. The weighted residual stays large, and rounding is not the cause.
    uneven = save("U.mtx", {(0, 0): 1e12, (1, 1): 2, (1, 2): -1, (2, 1): -1, (2, 2): 2})
    step = "-ksp_type", "preonly", "-pc_type", "jacobi", "-ksp_atol", "1"
    expect(run(0, uneven, save_vector("b.mtx", [1e12, 1, 1]), *step), r"^solved: .* is 5.00e-01, .* 1.00e-08$")
    singular, rhs = save("S.mtx", {(0, 0): 1, (1, 1): 0}), save("b.mtx", {(0, 0): 1, (1, 0): 1})
    expect(run(1, singular, rhs, "-ksp_max_it", "20"), "^zero rows +1, so the matrix is singular", "^MISSED")


def case_binary() -> None:
    matrix, x = grid(4, 0.3), [float(i) for i in range(16)]
    Path("A.bin").write_bytes(binary_matrix(matrix) + binary_vector(times(matrix, x)))
    Path("A.bin.info").write_text("-matload_block_size 2\n-pc_type none\n")
    expect(run(0, "A.bin", "-solution", "x.mtx", "-ksp_view"), "^rhs +A.bin", r"bs=2\b", "^  type: gpuilu")
    expect_solution(x)
    run(0, "A.bin", save("row.mtx", {(0, j): 2 * b for j, b in enumerate(times(matrix, x))}), "-solution", "x.mtx")
    expect_solution([2 * value for value in x])


def case_compare() -> None:
    """The table is in order, and a line's options repeat its solve."""
    matrix = grid(12, 0.3)
    table = re.findall(r"^ +(\d+) +(\S+) +\S+ +\S+ +(\d+) +(\S+)  (-.*)$", solve(matrix, "-compare"), re.MULTILINE)
    places, seconds, iterations, residuals, options = zip(*table)
    assert list(map(int, places)) == list(range(1, len(table) + 1))
    assert list(map(float, seconds)) == sorted(map(float, seconds))
    assert all(float(residual) <= 1e-8 for residual in residuals)
    for word in "levelcolor", "gpuamg", "-mat_type aij -ksp_type bcgs":
        line = next(i for i, text in enumerate(options) if word in text)
        expect(solve(matrix, *shlex.split(options[line])), f"^iterations +{iterations[line]},")


def case_compare_definite() -> None:
    output = solve(grid(12), "-compare")
    expect(output, *(rf"^ +\d+ .*-pc_type {name}$" for name in ["gpuicc", "gpucholesky", "gamg"]))
    expect(output, r"^ +\d+ .*gpucg -pc_type gpuamg ")
    output = solve(grid(12), "-compare", "-pc_gpuicc_precision", "double")
    expect(output, "levelcolor -pc_gpuicc_precision double$", "^fastest +-mat_type .* -ksp_rtol 1e-08$")


def case_inherited() -> None:
    """Only the command line replaces the choice."""
    os.environ["PETSC_OPTIONS"] += " -mat_type gpuaij -dm_mat_type gpuaij -pc_type gpuilu -ksp_type gpucg"
    os.environ["PETSC_OPTIONS"] += " -pc_gpuicc_precision double"
    output = solve(grid(6), "-ksp_view")
    expect(output, "^solver .*-pc_type gpucholesky$", "^  type: gpucholesky")
    assert "was not used" not in output
    expect(solve(grid(6), "-compare"), "-pc_gpuicc_precision single$", "-mat_type aij .*-pc_type gamg$", " gmres ")
    Path("mine").write_text("-pc_type jacobi\n")
    output = solve(grid(6), "-options_file", "mine", "-mat_type", "sbaij", "-ksp_view")
    expect(output, "^  type: jacobi", "type: (seq|mpi)sbaij")


def case_extremes() -> None:
    refuse(
        "made from a known solution is too large", save("A.mtx", {(0, 0): 1, (0, 1): 1, (1, 0): 1e308, (1, 1): 1e308})
    )
    tiny, huge = save("tiny.mtx", {(0, 0): 1e-310, (1, 0): 1e-310}), save("huge.mtx", {(0, 0): 1e300, (1, 0): 1e300})
    once = "-mat_type", "aij", "-ksp_type", "preonly", "-pc_type"
    expect(run(1, save("A.mtx", {(0, 0): 2, (1, 1): 2}), tiny, *once, "none"), r"^MISSED: .* is 1.00e\+00")
    matrix = save("A.mtx", {(0, 0): 1e-300, (1, 1): 1e-300})
    output = run(1, matrix, huge, *once, "jacobi", "-ksp_atol", "inf", "-solution", "x.mtx")
    expect(output, "nothing was written to x.mtx", "^MISSED")
    assert not Path("x.mtx").exists()


def case_info() -> None:
    Path("A.bin").write_bytes(binary_matrix(grid(4, 0.3)))
    text = "hello world\n-options_file missing\n# -matload_block_size 3\n-matload_block_size 2,2\n"
    Path("A.bin.info").write_text(text)
    expect(run(0, "A.bin", "-ksp_view"), r"bs=2\b")
    refuse("would replace the input A.bin.info", "A.bin", "-solution", "A.bin.info")


def case_bad_info() -> None:
    Path("A.bin").write_bytes(binary_matrix(grid(4)))
    for size in "3", "abc", "0":
        Path("A.bin.info").write_text(f"-matload_block_size {size}\n")
        refuse(f'A.bin.info: the block size "{size}" does not divide 16 rows', "A.bin")
    run(0, "A.bin", "-mat_block_size", "1")


def case_several_objects() -> None:
    matrix, vector = binary_matrix(grid(3)), binary_vector([1.0] * 9)
    for name, data in {"AAb": 2 * matrix + vector, "Abx": matrix + 2 * vector, "bb": 2 * vector, "b": vector}.items():
        Path(name).write_bytes(data)
    refuse("AAb: what follows the first matrix is not a vector", "AAb")
    refuse("bb: the file holds more than one object", "Abx", "bb")
    expect(run(0, "AAb", "b"), "^rhs +b$")
    expect(run(0, "Abx"), "^rhs +Abx$")


def case_laggards() -> None:
    """IC is exact on a chain, and Jacobi needs an iteration for each of its rows to carry b to the far end."""
    rows = 200_000
    chain = {(i, j): 2.0 if i == j else -1.0 for i in range(rows) for j in (i - 1, i, i + 1) if 0 <= j < rows}
    files = save("A.mtx", chain), save("b.mtx", {(rows - 1, 0): 1})
    output = run(0, *files, "-compare", "-pc_factor_mat_ordering_type", "natural", "-ksp_max_it", "1000000")
    expect(output, "^ +- .*gpucg -pc_type jacobi  # too slow$", "^ +- .* cg .*-pc_type jacobi  # too slow$")


def case_bad_files() -> None:
    matrix = save("A.mtx", grid(3))
    Path("cut.mtx").write_text("".join(Path(matrix).read_text().splitlines(keepends=True)[:7]))
    refuse("cut.mtx: the file ends after 5 of the 33 entries", "cut.mtx")
    refuse("must be square and not empty, and it is 1 x 2", save("wide.mtx", {(0, 1): 1}))
    refuse("b.mtx: the right-hand side is 2 x 1, and the matrix has 9 rows", matrix, save("b.mtx", {(1, 0): 1}))
    refuse("choose a right-hand side with -rhs_column, from 1 to 9", matrix, matrix)


def case_bad_options() -> None:
    matrix = save("A.mtx", grid(3))
    refuse("would replace the input A.mtx", matrix, "-solution", "./A.mtx")
    refuse("Cannot write missing/x.mtx", matrix, "-solution", "missing/x.mtx")
    refuse('"b.mtx" is out of place', matrix, "-ksp_rtol", "1e-6", "b.mtx")
    refuse("nonesuch", matrix, "-pc_type", "nonesuch")


def case_usage() -> None:
    for word in "-help", "--help", "-h":
        expect(run(0, word), "^Usage: gpuaij-solve MATRIX", "-compare", "-solution", "Exit status", "-gpuaij_device")
    refuse("Usage: gpuaij-solve MATRIX")


main()
