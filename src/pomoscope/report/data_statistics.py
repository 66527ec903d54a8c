"""A dataset's class counts, and where and how large its boxes are."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from pomoscope.datasets.counts import SIZES, Counts
from pomoscope.datasets.dataset import Dataset
from pomoscope.report import REPORT_FILE
from pomoscope.report.csv_file import write_csv
from pomoscope.report.figures import Plots, by_class, name_rows, rows_height, short, show_picture, side_by_side
from pomoscope.report.html import write_html
from pomoscope.report.palette import SERIES

OVERLAID = 500
SAMPLES_ACROSS, SAMPLED_CLASSES = 5, 16


def write_statistics(out: Path, dataset: Dataset, counts: Counts) -> Path:
    header = ["class", "organ", "disease", "grade", "photos", *counts.photos, *SIZES]
    rows = [
        [
            c.category.name,
            c.category.organ,
            c.category.disease,
            c.category.grade,
            c.photos,
            *c.labels.values(),
            *c.sizes.values(),
        ]
        for c in counts.classes
    ]
    write_csv(out / "classes.csv", header, rows)
    figures = Plots(out)
    if counts.labels and not dataset.photo_labels:
        _draw(figures, dataset, counts)
    if counts.labels:
        _draw_samples(figures, dataset)
    path = out / REPORT_FILE
    write_html(
        path, "statistics.html", name=dataset.root.name, counts=counts, header=header, rows=rows, figures=figures.shown
    )
    return path


def _draw_samples(figures: Plots, dataset: Dataset) -> None:
    classes = by_class(dataset.samples)
    rows = list(classes.items())[:SAMPLED_CLASSES]
    across = min(SAMPLES_ACROSS, max(len(photos) for _, photos in rows))
    caption = "Photos drawn at random from each class." if len(rows) == len(classes) else "Photos of the first classes."
    height = 1.3 * min(1.2, float(np.median([sample.height / sample.width for sample in dataset.samples])))
    with figures.draw("samples", caption, (0.3 + 1.3 * across, (height + 0.2) * len(rows)), wide=True) as figure:
        grid = figure.add_gridspec(len(rows), across)
        for row, (category, photos) in enumerate(rows):
            for column, index in enumerate(photos[:across]):
                sample = dataset.samples[index]
                shown = replace(sample, labels=[]) if dataset.photo_labels else sample
                title = "" if column else short(dataset.categories[category].name)
                show_picture(figure.add_subplot(grid[row, column]), side_by_side(shown, dataset.categories)[0], title)


def _draw(figures: Plots, dataset: Dataset, counts: Counts) -> None:
    from matplotlib.collections import PolyCollection  # here, so that its absence is first explained by `figures`

    names = [category.name for category in dataset.categories]
    pairs = [(sample, label) for sample in dataset.samples for label in sample.labels]
    boxes = np.array([label.box for _, label in pairs]) / [(s.width, s.height) * 2 for s, _ in pairs]
    classes = np.array([label.category for _, label in pairs])
    centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    tall = (4.8, rows_height(len(names)))

    with figures.draw("class-counts", "Labels of each class.", tall) as figure:
        axes, left = figure.subplots(), np.zeros(len(names), int)
        for split, colour in zip(counts.photos, SERIES, strict=False):
            widths = [own.labels[split] for own in counts.classes]
            bars = axes.barh(range(len(names)), widths, left=left, color=colour, label=split)
            left += widths
        axes.bar_label(bars, [f"{total:,}" for total in left], padding=2)
        axes.set(xlabel="labels", xlim=(0, 1.12 * left.max()))
        name_rows(axes, names)
        figure.legend(loc="outside upper center", ncols=4)
    with figures.draw("box-sizes", "Box size by class: median, quartiles and range.", tall) as figure:
        axes = figure.subplots()
        shares = [100 * sizes[classes == index].prod(1) for index in range(len(names))]
        style = {"positions": range(len(names)), "whis": (0, 100), "medianprops": {"color": SERIES[0]}}
        axes.boxplot(shares, orientation="horizontal", **style)  # type: ignore[arg-type]
        axes.set(xlabel="box area, % of the photo")
        name_rows(axes, names)
    chosen = np.random.default_rng(0).permutation(len(boxes))[:OVERLAID]
    with figures.draw("box-overlay", f"The shapes of {len(chosen)} boxes, laid on one centre.") as figure:
        axes = figure.subplots()
        corners = sizes[chosen, None] / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        axes.add_collection(
            PolyCollection(list(corners), facecolors="none", edgecolors=SERIES[0], linewidths=0.3, alpha=0.4)
        )
        axes.set(xlim=(-0.52, 0.52), ylim=(-0.52, 0.52), aspect=1, xlabel="share of width", ylabel="share of height")
    with figures.draw("box-scatter", "Centres and sizes, as shares of the photo.", (4.8, 2.6)) as figure:
        left_axes, right_axes = figure.subplots(1, 2)
        for axes, points in ((left_axes, centres), (right_axes, sizes)):
            axes.plot(
                *points.T,
                ".",
                color=SERIES[0],
                markersize=2,
                alpha=max(0.1, min(1, 500 / len(points))),
                rasterized=True,
            )
        left_axes.set(xlim=(0, 1), ylim=(1, 0), aspect=1, xlabel="centre x", ylabel="centre y")
        right_axes.set(xlim=(0, 1), ylim=(0, 1), aspect=1, xlabel="width", ylabel="height")
