"""Confusion matrices, alone and side by side."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pomoscope.evaluation.confusion import BACKGROUND, Confusion
from pomoscope.report.figures import Plots, name_rows, panels, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NUMBERS = 900
MOST_ACROSS = 3


def draw_confusion(figures: Plots, confusion: Confusion) -> None:
    side = min(max(4.0, 1.6 + 0.34 * len(confusion.names)), 14)
    for name, caption, as_shares in (
        ("confusion", "Confusion matrix at the threshold in use and IoU 0.5: counts.", False),
        ("confusion-normalised", "The same, as shares of each true class.", True),
    ):
        with figures.draw(name, caption, (side + 0.4, side)) as figure:
            _matrix(figure.subplots(), confusion.names, np.array(confusion.counts), as_shares)


def draw_confusions(figures: Plots, matrices: Mapping[str, Sequence[Confusion]]) -> None:
    """Each name's matrices are added up. All panels have the same classes and the same colours."""
    named = dict.fromkeys(name for own in matrices.values() for matrix in own for name in matrix.names[:-1])
    names = [*named, BACKGROUND]
    side, across = min(max(2.6, 1.2 + 0.32 * len(names)), 9), 2 if len(matrices) == 4 else MOST_ACROSS
    across = min(across, len(matrices))
    caption = "Confusion matrices as shares of each true class, over all seeds, at each model's own threshold."
    size = side * across, side * -(-len(matrices) // across)
    with figures.draw("confusion", caption, size, wide=True) as figure:
        for axes, (title, own) in zip(panels(figure, len(matrices), across), matrices.items(), strict=True):
            counts = np.zeros((len(names),) * 2, int)
            for matrix in own:
                places = [*map(names.index, matrix.names[:-1]), len(names) - 1]
                counts[np.ix_(places, places)] += matrix.counts
            _matrix(axes, names, counts, as_shares=True)
            axes.set_title(title, size=8)
            if not axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                axes.set(ylabel="", yticklabels=[])


def _matrix(axes: "Axes", names: list[str], counts: np.ndarray, as_shares: bool) -> None:
    values = counts / np.maximum(counts.sum(0), 1) if as_shares else counts
    top, places = 1 if as_shares else counts.max(), np.arange(len(names))
    axes.pcolormesh(places, places, values, cmap="Blues", vmin=0, vmax=top, shading="nearest")
    for row, column in np.argwhere(counts)[:MOST_NUMBERS]:
        text = format(values[row, column], ".2f" if as_shares else "d")
        ink = "white" if values[row, column] > 0.55 * top else "black"
        axes.text(column, row, text, ha="center", va="center", color=ink, size=7)
    axes.set_xticks(places, map(short, names), rotation=40, ha="right", rotation_mode="anchor")
    axes.set(xlabel="true", ylabel="predicted")
    name_rows(axes, names)
