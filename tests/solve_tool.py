#!/usr/bin/env python3
"""Runs gpuaij-solve as a user does, in a scratch folder: solve_tool.py CASE COMMAND...

Each case starts the program at most four times, since starting a GPU is slow.
"""

from __future__ import annotations

import os
import re
import shlex
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

Matrix = dict[tuple[int, int], float]
case, *command = sys.argv[1:]
os.environ.update(OMPI_MCA_odls_base_sigkill_timeout="0")  # or Open MPI lingers for seconds after a non-zero status


def run(status: int, *arguments: str) -> str:
    done = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(f"$ gpuaij-solve {shlex.join(arguments)}\n{done.stdout}")
    assert done.returncode == status, f"the exit status is {done.returncode}, not {status}"
    assert "PETSC ERROR" not in done.stdout
    return done.stdout


def expect(output: str, *patterns: str) -> None:
    for pattern in patterns:
        assert re.search(pattern, output, re.MULTILINE), f"no match for {pattern}"


def refuse(message: str, *arguments: str) -> None:
    output = run(2, *arguments)
    assert output.count("gpuaij-solve: ") == 1, "there should be one message"
    assert message in output


def grid(edge: int, wind: float = 0) -> Matrix:
    """Convection and diffusion on a square."""
    matrix = {(i, i): 4.0 for i in range(edge * edge)}
    for i in range(edge * edge):
        for j in [i - 1] * (i % edge > 0) + [i - edge] * (i >= edge):
            matrix[i, j], matrix[j, i] = -1 - wind, -1 + wind
    return matrix


def save(name: str, matrix: Matrix) -> str:
    rows, cols = (max(indices) + 1 for indices in zip(*matrix))
    lines = "".join(f"{i + 1} {j + 1} {value!r}\n" for (i, j), value in matrix.items())
    Path(name).write_text(f"%%MatrixMarket matrix coordinate real general\n{rows} {cols} {len(matrix)}\n{lines}")
    return name


def times(matrix: Matrix, x: list[float]) -> list[float]:
    product = [0.0] * len(x)
    for (i, j), value in matrix.items():
        product[i] += value * x[j]
    return product


def expect_solution(wanted: list[float]) -> None:
    _, size, *lines = Path("x.mtx").read_text().splitlines()
    assert size == f"{len(wanted)} 1" and len(lines) == len(wanted)
    assert max(abs(float(line.split()[0]) - value) for line, value in zip(lines, wanted)) < 1e-5
    Path("x.mtx").unlink()


def solve(matrix: Matrix, *options: str) -> str:
    """Takes b from the second of two columns, and checks the solution that is written."""
    x = [float(i % 7 - 3) for i in range(max(matrix)[0] + 1)]
    rhs = {(0, 0): 9.0, **{(i, 1): value for i, value in enumerate(times(matrix, x))}}
    output = run(0, save("my A.mtx", matrix), save("b.mtx", rhs), "-rhs_column", "2", "-solution", "x.mtx", *options)
    expect_solution(x)
    return output


def choice() -> None:
    output = solve(grid(12), "-log_view")
    expect(output, "^rows +144$", "^entries +672, from 3 to 5 ", "^bandwidth +12$", "^(symmetric|Hermitian) +yes")
    expect(output, "^diagonal +144 positive, 0 zero, 144 dominant", "^solver .*-pc_type gpucholesky", "^solved")
    expect(output, *(rf"^{phase} +[\d.]+ s$" for phase in ["read", "assemble", "inspect", "set-up", "solve", "write"]))
    assert "was not used" not in output
    output = solve(grid(12, 0.3), "-log_view")
    expect(output, "^(symmetric|Hermitian) +no", "^solver .*gpubcgs -pc_type gpuilu", "^GpuaijSweep +[1-9]")
    output = solve(grid(12, 0.3), "-ksp_type", "gpugmres", "-pc_type", "jacobi", "-ksp_view", "-pc_tyep", "x")
    expect(output, "^solver .*-ksp_type gpugmres -pc_type jacobi$", "^  type: jacobi", "-pc_tyep was not used")


def hard() -> None:
    """A saddle point, and an indefinite matrix whose facts are those of a definite one."""
    constraints = {pair: 1.0 for k in range(5) for pair in [(36 + k, 7 * k), (7 * k, 36 + k)]}
    expect(solve({**grid(6), **constraints}), "^diagonal +36 positive, 5 zero")
    expect(solve({**grid(6), **{(i, i): 0.3 for i in range(36)}}), r"^solver [\s\S]*^solver ")


def status() -> None:
    matrix = save("A.mtx", grid(12, 0.3))
    expect(run(0, matrix), r"^error +\S+e-(0[6-9]|1\d)")
    expect(run(1, matrix, "-ksp_max_it", "2", "-pc_type", "jacobi"), "DIVERGED_ITS", "^MISSED")
    expect(run(1, matrix, "-ksp_type", "preonly", "-pc_type", "jacobi"), "CONVERGED_ITS", "^MISSED")
    singular, rhs = save("S.mtx", {(0, 0): 1, (1, 1): 0}), save("b.mtx", {(0, 0): 1, (1, 0): 1})
    expect(run(1, singular, rhs, "-ksp_max_it", "20"), "^zero rows +1, so the matrix is singular", "^MISSED")


def binary_matrix(matrix: Matrix) -> bytes:
    matrix, rows = dict(sorted(matrix.items())), max(matrix)[0] + 1
    lengths = [sum(i == row for i, _ in matrix) for row in range(rows)]
    integers = [1211216, rows, rows, len(matrix), *lengths, *(j for _, j in matrix)]
    return struct.pack(f">{len(integers)}i{len(matrix)}d", *integers, *matrix.values())


def binary_vector(values: list[float]) -> bytes:
    return struct.pack(f">2i{len(values)}d", 1211214, len(values), *values)


def binary() -> None:
    matrix, x = grid(4, 0.3), [float(i) for i in range(16)]
    Path("A.bin").write_bytes(binary_matrix(matrix) + binary_vector(times(matrix, x)))
    Path("A.bin.info").write_text("-matload_block_size 2\n-pc_type none\n")
    expect(run(0, "A.bin", "-solution", "x.mtx", "-ksp_view"), "^rhs +A.bin", r"bs=2\b", "^  type: gpuilu")
    expect_solution(x)
    run(0, "A.bin", save("row.mtx", {(0, j): 2 * b for j, b in enumerate(times(matrix, x))}), "-solution", "x.mtx")
    expect_solution([2 * value for value in x])


def compare() -> None:
    """The table is in order, and a line's options repeat its solve."""
    matrix = grid(12, 0.3)
    table = re.findall(r"^ +(\d+) +(\S+) +\S+ +\S+ +(\d+) +(\S+)  (-.*)$", solve(matrix, "-compare"), re.MULTILINE)
    places, seconds, iterations, residuals, options = zip(*table)
    assert list(map(int, places)) == list(range(1, len(table) + 1))
    assert list(map(float, seconds)) == sorted(map(float, seconds))
    assert max(map(float, residuals)) <= 1e-8
    for word in "levelcolor", "-mat_type aij -ksp_type bcgs":
        line = next(i for i, text in enumerate(options) if word in text)
        expect(solve(matrix, *shlex.split(options[line])), f"^iterations +{iterations[line]},")


def compare_definite() -> None:
    output = solve(grid(12), "-compare")
    expect(output, *(rf"^ +\d+ .*-pc_type {name}$" for name in ["gpuicc", "gpucholesky", "gamg"]))
    output = solve(grid(12), "-compare", "-pc_gpuicc_precision", "double")
    expect(output, "levelcolor -pc_gpuicc_precision double$", "^fastest +-mat_type .* -ksp_rtol 1e-08$")


def inherited() -> None:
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


def extremes() -> None:
    refuse("made from a known solution is too large", save("A.mtx", {(0, 0): 1, (1, 0): 1e308, (1, 1): 1e308}))
    tiny, huge = save("tiny.mtx", {(0, 0): 1e-310, (1, 0): 1e-310}), save("huge.mtx", {(0, 0): 1e300, (1, 0): 1e300})
    once = "-mat_type", "aij", "-ksp_type", "preonly", "-pc_type"
    expect(run(1, save("A.mtx", {(0, 0): 2, (1, 1): 2}), tiny, *once, "none"), r"^MISSED: .* is 1.00e\+00")
    Path("x.mtx").write_text("old")
    matrix = save("A.mtx", {(0, 0): 1e-300, (1, 1): 1e-300})
    output = run(1, matrix, huge, *once, "jacobi", "-ksp_atol", "inf", "-solution", "x.mtx")
    expect(output, "nothing was written to x.mtx", "^MISSED")
    assert Path("x.mtx").read_text() == "old"


def stray_files() -> None:
    matrix, rhs = save("A.mtx", grid(3)), save("b.mtx", {(8, 0): 1})
    Path("b.bin").write_bytes(binary_vector([1.0] * 9))
    refuse("The file b.mtx is among the options", matrix, "-rhs", rhs)
    refuse("The file b.mtx is among the options", matrix, f"--rhs={rhs}")
    refuse("The file b.bin is among the options", matrix, "-pc_factor_reuse_fill", "b.bin")
    run(0, matrix, "-solution", rhs)


def dashes() -> None:
    matrix, rhs = save("./-A.mtx", grid(3)), save("-b.mtx", {(8, 0): 1})
    for arguments in [matrix, rhs], ["-A.mtx"], [matrix, "-solution", "-x.mtx"]:
        refuse("leading dash is written like ./-b.mtx", *arguments)
    expect(run(0, matrix, f"./{rhs}"), "^rhs +./-b.mtx")


def info() -> None:
    Path("A.bin").write_bytes(binary_matrix(grid(4, 0.3)))
    text = "hello world\n-options_file missing\n# -matload_block_size 3\n-matload_block_size 2,2\n"
    Path("A.bin.info").write_text(text)
    expect(run(0, "A.bin", "-ksp_view"), r"bs=2\b")
    refuse("would replace the input A.bin.info", "A.bin", "-solution", "A.bin.info")
    assert Path("A.bin.info").read_text() == text


def bad_info() -> None:
    Path("A.bin").write_bytes(binary_matrix(grid(4)))
    for size in "3", "abc", "0":
        Path("A.bin.info").write_text(f"-matload_block_size {size}\n")
        refuse(f'A.bin.info: the block size "{size}" does not divide 16 rows', "A.bin")
    run(0, "A.bin", "-mat_block_size", "1")


def several_objects() -> None:
    matrix, vector = binary_matrix(grid(3)), binary_vector([1.0] * 9)
    for name, data in {"AAb": 2 * matrix + vector, "Abx": matrix + 2 * vector, "bb": 2 * vector, "b": vector}.items():
        Path(name).write_bytes(data)
    refuse("AAb: what follows the first matrix is not a vector", "AAb")
    refuse("bb: the file holds more than one object", "Abx", "bb")
    expect(run(0, "AAb", "b"), "^rhs +b$")
    expect(run(0, "Abx"), "^rhs +Abx$")


def laggards() -> None:
    """IC is exact on a chain, and Jacobi needs an iteration for each of its rows to carry b to the far end."""
    rows = 200_000
    chain = {(i, j): 2.0 if i == j else -1.0 for i in range(rows) for j in (i - 1, i, i + 1) if 0 <= j < rows}
    files = save("A.mtx", chain), save("b.mtx", {(rows - 1, 0): 1})
    output = run(0, *files, "-compare", "-pc_factor_mat_ordering_type", "natural", "-ksp_max_it", "1000000")
    expect(output, "^ +- .*gpucg -pc_type jacobi  # too slow$", "^ +- .* cg .*-pc_type jacobi  # too slow$")


def bad_files() -> None:
    matrix = save("A.mtx", grid(3))
    Path("cut.mtx").write_text("".join(Path(matrix).read_text().splitlines(keepends=True)[:7]))
    refuse("cut.mtx: the file ends after 5 of the 33 entries", "cut.mtx")
    refuse("must be square and not empty, and it is 1 x 2", save("wide.mtx", {(0, 1): 1}))
    refuse("b.mtx: the right-hand side is 2 x 1, and the matrix has 9 rows", matrix, save("b.mtx", {(1, 0): 1}))
    refuse("choose a right-hand side with -rhs_column, from 1 to 9", matrix, matrix)


def bad_options() -> None:
    matrix = save("A.mtx", grid(3))
    before = Path(matrix).read_bytes()
    refuse("would replace the input A.mtx", matrix, "-solution", "./A.mtx")
    assert Path(matrix).read_bytes() == before
    refuse("Cannot write missing/x.mtx", matrix, "-solution", "missing/x.mtx")
    refuse('"b.mtx" is out of place', matrix, "-ksp_rtol", "1e-6", "b.mtx")
    refuse("nonesuch", matrix, "-pc_type", "nonesuch")


def usage() -> None:
    for word in "-help", "--help", "-h":
        expect(run(0, word), "^Usage: gpuaij-solve MATRIX", "-compare", "-solution", "Exit status", "-gpuaij_device")
    refuse("Usage: gpuaij-solve MATRIX")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    globals()[case]()
