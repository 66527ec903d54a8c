"""A training run's figures by epoch, as a table and as curves."""

from pathlib import Path

from pomoscope.report.csv_file import write_csv
from pomoscope.report.palette import SERIES
from pomoscope.storage.files import replacing

History = list[dict[str, float]]
CURVES_EVERY = 10  # epochs; drawing takes a second, which a short epoch would feel


def is_score(column: str) -> bool:
    return not column.startswith(("epoch", "lr", "pictures_per_s", "score", "train_", "val_"))


def write_history(out: Path, stage: str, history: History, *, curves: bool) -> None:
    columns = list(dict.fromkeys(name for row in history for name in row))
    rows = [[f"{row[name]:g}" if name in row else None for name in columns] for row in history]
    write_csv(out / f"{stage}-history.csv", columns, rows)
    if curves or len(history) % CURVES_EVERY == 0:
        _draw(out / f"{stage}-curves.png", history, columns)


def _draw(path: Path, history: History, columns: list[str]) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    losses = [name.removeprefix("train_") for name in columns if name.startswith("train_")]
    panels = {f"{part} loss": [f"train_{part}", f"val_{part}"] for part in losses}
    panels["scores on val"] = [name for name in columns if is_score(name)]
    figure = Figure(figsize=(3.2 * len(panels), 3), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for name, colour in zip(names, SERIES, strict=False):
            if points := [(row["epoch"], row[name]) for row in history if name in row]:
                axes.plot(*zip(*points, strict=True), ".-", color=colour, label=name)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        if axes.lines:
            axes.legend(frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=150)
