"""Training runs side by side, by epoch."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pomoscope.report.figures import Plots, line_style, panels
from pomoscope.report.training import History

SCORES = {"precision": "precision", "recall": "recall", "map50": "mAP50", "map50_95": "mAP50-95"}
SIDES = {"train_": "training", "val_": "validation"}
Histories = Mapping[str, Sequence[History]]


def read_history(run: Path) -> History:
    path = run / "detector-history.csv"
    if not path.is_file():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [{name: float(cell) for name, cell in row.items() if cell} for row in csv.DictReader(file)]


def draw_histories(figures: Plots, histories: Histories) -> None:
    """One style for each name, and a line for each of its runs."""
    columns = dict.fromkeys(name for runs in histories.values() for run in runs for row in run for name in row)
    if not columns:
        return
    totals = {f"{side} loss": [name for name in columns if name.startswith(start)] for start, side in SIDES.items()}
    scores = {f"{title} on val": [name] for name, title in SCORES.items() if name in columns}
    caption = "Training, by epoch. Precision and recall are at each epoch's best F1."
    _draw(figures, "training", caption, histories, totals | scores, 2)
    parts = [name.removeprefix("train_") for name in totals["training loss"]]
    losses = {f"{side} {part} loss": [start + part] for start, side in SIDES.items() for part in parts}
    _draw(figures, "losses", "Each part of the loss, by epoch.", histories, losses, len(parts))


def _draw(
    figures: Plots, name: str, caption: str, histories: Histories, sums: dict[str, list[str]], across: int
) -> None:
    """A panel for each title, with the sum of its columns."""
    down = -(-len(sums) // across)
    with figures.draw(name, caption, (2.4 * across, 1.8 * down + 0.3 + 0.1 * len(histories))) as figure:
        lines = {}
        for axes, (title, columns) in zip(panels(figure, len(sums), across), sums.items(), strict=True):
            for index, (label, runs) in enumerate(histories.items()):
                for run in filter(None, runs):
                    rows = [row for row in run if row.keys() & columns]
                    points = [(row["epoch"], sum(row.get(column, 0) for column in columns)) for row in rows]
                    (lines[label],) = axes.plot(*np.reshape(points, (-1, 2)).T, marker=".", ms=2, **line_style(index))
            axes.set(xlabel="epoch", ylabel=title)
            axes.locator_params("x", integer=True, nbins=5)
        figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=across)
