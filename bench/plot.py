#!/usr/bin/env python3
"""Draws the speed-ups in gpuaij-bench's tables against the number of rows, with a line for each kind of matrix.

Give it the output of the suites deep and wide. Where a problem was run twice at one size, the later run counts.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

PANELS = {
    "MatMult": "MatMult",
    "apply": "ILU(0): application",
    "set-up": "ILU(0): set-up",
    "refactor": "ILU(0): refactorization",
}
MARKERS = "os^vD<>PXph*"
TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500]

Curves = dict[str, dict[int, dict[str, float]]]
"""By kind of matrix, number of rows and column."""


def table_rows(text: str) -> Iterator[dict[str, str]]:
    """Yields each row of the tables that have every panel's column. Its third cell is under the key "label"."""
    header: list[str] = []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:2] == ["problem", "rows"]:
            header = cells
        elif len(cells) == len(header) and PANELS.keys() <= set(header):
            yield {**dict(zip(header, cells)), "label": cells[2]}


def kind_of(problem: str) -> str:
    name, _, block_size = [*problem.partition("@")[0].split(":"), "", ""][:3]
    return f"{name}, {block_size}x{block_size}" if block_size else name


def read_curves(text: str) -> Curves:
    curves: Curves = defaultdict(dict)
    peer = ""
    for row in table_rows(text):
        if row["label"] == "speed-up" and peer == "aijcusparse":
            ratios = {column: float(row[column][:-1]) for column in PANELS if row[column]}
            curves[kind_of(row["problem"])][int(row["rows"])] = ratios
        peer = row["label"]
    return curves


def draw_panel(axes: Axes, curves: Curves, column: str) -> None:
    ratios = [1.0]
    for number, (kind, sizes) in enumerate(curves.items()):
        rows = sorted(size for size in sizes if column in sizes[size])
        values = [sizes[size][column] for size in rows]
        # The palette pairs a dark and a light shade of each hue, and the dark ones are used first.
        color = plt.get_cmap("tab20")((2 * number + number // 10) % 20)
        axes.loglog(rows, values, marker=MARKERS[number % len(MARKERS)], markersize=4.5, color=color, label=kind)
        ratios += values
    low, high = min(ratios) / 1.3, max(ratios) * 1.3
    axes.axhspan(low, 1, color="0.93", zorder=0)
    axes.axhline(1, color="black", linewidth=1)
    ticks = sorted([*TICKS, 1.5, 3]) if high / low < 25 else TICKS
    axes.set_yticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set(title=PANELS[column], ylim=(low, high))
    axes.grid(color="0.85", linewidth=0.5)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="what gpuaij-bench printed")
    parser.add_argument("--output", required=True, type=Path, help="an .svg or .png file")
    parser.add_argument("--title", default="Speed-up over aijcusparse")
    arguments = parser.parse_args()
    curves = read_curves("\n".join(path.read_text() for path in arguments.tables))
    if not curves:
        parser.error("the tables hold no speed-up over aijcusparse; run gpuaij-bench -suite wide")

    # The same tables give the same file.
    plt.rcParams.update({"svg.hashsalt": "gpuaij", "svg.fonttype": "none", "font.size": 10})
    figure, panels = plt.subplots(2, 2, figsize=(10, 6.5), sharex=True, layout="constrained")
    for axes, column in zip(panels.flat, PANELS):
        draw_panel(axes, curves, column)
    for axes in panels[-1]:
        axes.set_xlabel("rows")
    figure.suptitle(arguments.title)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(arguments.output, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
