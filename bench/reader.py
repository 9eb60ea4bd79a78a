#!/usr/bin/env python3
"""Times the Matrix Market reader beside SciPy's, each on one core.

Without files it generates some. Every read is a new process, and a time is the least processor time of the repeats,
without start-up. "list" is the file's entries in memory: scipy.io.mmread(). "CSR" is sorted rows with repeats added
up: a PETSc matrix for us, and a csr_array for SciPy. Needs SciPy 1.12 or later, and threadpoolctl.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits  # type: ignore[import-not-found, import-untyped, unused-ignore]


class Reading(NamedTuple):
    """What one process reports, and its peak memory."""

    listed: float
    assembled: float
    entries: float
    norm: float
    megabytes: float


def read_with_scipy(path: Path) -> None:
    """Prints what gpuaij-bench-reader prints."""
    scipy.io.mminfo(path)  # loads the reader's library, so that its threads can be limited
    with threadpool_limits(limits=1):
        start = time.process_time()
        entries = scipy.io.mmread(path)
        listed = time.process_time()
        matrix = scipy.sparse.csr_array(entries)
        matrix.sum_duplicates()
        assembled = time.process_time()
    print(listed - start, assembled - start, matrix.nnz, abs(matrix).sum(axis=1).max())


def run(command: list[str]) -> Reading:
    """Runs one reader. Its peak memory includes this process's at the fork, so files are generated in another."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        words = process.stdout.read().split()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    listed, assembled, entries, norm = map(float, words)
    return Reading(listed, assembled, entries, norm, usage.ru_maxrss * 1024 / 1e6)


def generate(folder: Path, count: int, seed: int) -> None:
    """Writes files of `count` entries, in the layouts and number formats of common writers."""
    random = np.random.default_rng(seed)
    size = count // 10
    row = np.sort(random.integers(0, size, count))
    col = (row + random.integers(-2000, 2000, count)) % size
    value = random.standard_normal(count) * 10.0 ** random.integers(-6, 6, count)
    lower = np.maximum(row, col), np.minimum(row, col)
    by_column, shuffled = np.lexsort((row, col)), random.permutation(count)
    edge = math.isqrt(count)

    def write(name: str, kind: str, sizes: str, table: NDArray[np.float64], line: str) -> None:
        np.savetxt(folder / f"{name}.mtx", table, line, header=f"%%MatrixMarket matrix {kind}\n{sizes}", comments="")

    sizes, table = f"{size} {size} {count}", np.column_stack((row + 1, col + 1, value))
    triangle = np.column_stack((lower[0] + 1, lower[1] + 1, value))[np.lexsort(lower)]
    write("17-digits", "coordinate real general", sizes, table[by_column], "%d %d %.17g")
    write("6-digits", "coordinate real general", sizes, table[np.lexsort((col, row))], "%d %d %g")
    write("21-digits", "coordinate real general", sizes, table[by_column], "%d %d %.20e")
    write("padded-crlf", "coordinate real general", sizes, table[by_column], "%10d %10d %24.15E\r")
    write("shuffled", "coordinate real general", sizes, table[shuffled], "%d %d %.16e")
    write("symmetric", "coordinate real symmetric", sizes, triangle, "%d %d %.15g")
    write("integer", "coordinate integer general", sizes, table[by_column], "%d %d %d")
    write("pattern", "coordinate pattern general", sizes, table[by_column, :2], "%d %d")
    write("array", "array real general", f"{edge} {edge}", value[: edge * edge], "%.16e")


def compare(program: Path, paths: list[Path], repeats: int) -> Iterator[str]:
    """Yields a table, whose cells are ours / SciPy's."""
    yield "| file | MB | list, ms | speed-up | CSR, ms | speed-up | our peak MB |\n|---|---|---|---|---|---|---|"
    for path in paths:
        commands = (
            [str(program.resolve()), str(path.resolve())],
            [sys.executable, __file__, "--scipy", str(path.resolve())],
        )
        runs = [[run(command) for command in commands] for _ in range(repeats)]
        ours, theirs = (Reading(*map(min, zip(*readings))) for readings in zip(*runs))
        if ours.entries != theirs.entries or not math.isclose(ours.norm, theirs.norm, rel_tol=1e-12):
            sys.exit(f"{path}: the readers disagree: {ours} and {theirs}")
        times = (ours.listed, theirs.listed), (ours.assembled, theirs.assembled)
        cells = " | ".join(f"{1e3 * a:.1f} / {1e3 * b:.1f} | {b / a:.2f}x" for a, b in times)
        yield f"| {path.stem} | {path.stat().st_size / 1e6:.1f} | {cells} | {ours.megabytes:.0f} |"


def main() -> None:
    """Compares the readers, or does one child process's part."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--program", type=Path, default=Path("build/bench/gpuaij-bench-reader"))
    parser.add_argument("--entries", type=int, default=2_000_000, help="in each generated file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--scipy", type=Path, help="only read this file with SciPy")
    parser.add_argument("--generate", type=Path, help="only write the generated files to this folder")
    options = parser.parse_args()
    if options.scipy:
        return read_with_scipy(options.scipy)
    if options.generate:
        return generate(options.generate, options.entries, options.seed)

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        if not options.files:
            subprocess.run([sys.executable, __file__, *sys.argv[1:], "--generate", folder], check=True)
        for line in compare(options.program, options.files or sorted(Path(folder).iterdir()), options.repeats):
            print(line, flush=True)
    return None


if __name__ == "__main__":
    main()
