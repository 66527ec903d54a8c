"""An evaluation as one HTML page, a table, and figures fit for print."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pomoscope.evaluation.average_precision import RECALLS
from pomoscope.evaluation.curves import CONFIDENCES, curves
from pomoscope.evaluation.intervals import Estimate, rounded
from pomoscope.evaluation.scores import FIGURES
from pomoscope.evaluation.summary import Evaluation, Trial
from pomoscope.report import REPORT_FILE
from pomoscope.report.confusion import draw_confusion
from pomoscope.report.csv_file import write_csv
from pomoscope.report.epochs import draw_histories, read_history
from pomoscope.report.figures import (
    Plots,
    jpeg_uri,
    line_style,
    name_rows,
    rows_height,
    short,
    side_by_side,
    size_beside_legend,
)
from pomoscope.report.html import write_html
from pomoscope.report.palette import SERIES


def write_evaluation(out: Path, evaluation: Evaluation, trial: Trial, run: Path | None = None) -> None:
    """`run` is the model's training folder, for its curves by epoch."""
    tables = {"class": evaluation.by_class, "size": evaluation.by_size, "organ": evaluation.by_organ}
    rows = []
    for kind, table in ({"overall": {"all": evaluation.overall}} | tables).items():
        for name, scores in table.items():
            estimates = [getattr(scores, figure) for figure in FIGURES]
            numbers = [rounded(value) for each in estimates for value in (each.value, each.low, each.high)]
            rows.append([kind, name, scores.labels, scores.found, scores.false_alarms, *numbers])
    header = [f"{figure}{ending}" for figure in FIGURES for ending in ("", "_low", "_high")]
    write_csv(out / "scores.csv", ["by", "name", "labels", "found", "false_alarms", *header], rows)

    figures = Plots(out)
    _draw_curves(figures, evaluation, trial)
    draw_confusion(figures, evaluation.confusion)
    _draw_classes(figures, evaluation)
    if evaluation.area_pairs:
        _draw_areas(figures, np.array(evaluation.area_pairs))
    if run and (history := read_history(run)):
        draw_histories(figures, {evaluation.subject.model: [history]})
    photos = {s.name: (s, prediction) for s, prediction in zip(trial.samples, trial.predictions, strict=True)}
    gallery = []
    for mistakes in evaluation.worst:
        sample, prediction = photos[mistakes.photo]
        if sample.path.is_file():
            pictures = side_by_side(sample, trial.categories, [(prediction.shipped, trial.categories)])
            gallery.append((mistakes, jpeg_uri(np.hstack(pictures))))
    write_html(
        out / REPORT_FILE, "evaluation.html", result=evaluation, tables=tables, figures=figures.shown, gallery=gallery
    )


def draw_estimates(
    figures: Plots, name: str, caption: str, rows: Mapping[str, tuple[Estimate, Estimate]], label: str
) -> None:
    """Each row's average precision at IoU 0.5 and over IoU 0.5 to 0.95, with their intervals."""
    with figures.draw(name, caption, (4.8, rows_height(len(rows)) + 0.3)) as figure:
        axes = figure.subplots()
        for column, title in enumerate(("IoU 0.5", "IoU 0.5 to 0.95")):
            value, low, high = np.array(
                [(p[column].value, p[column].low, p[column].high) for p in rows.values()], float
            ).T
            places = np.arange(len(rows)) + 0.3 * column - 0.15
            axes.hlines(places, low, high, color=SERIES[column])
            axes.plot(value, places, "os"[column], markersize=3.5, color=SERIES[column], label=title, clip_on=False)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set(xlabel=label)
        axes.grid(axis="x", linewidth=0.3)
        name_rows(axes, list(rows))
        figure.legend(loc="outside upper center", ncols=2)


def _draw_curves(figures: Plots, evaluation: Evaluation, trial: Trial) -> None:
    overall, by_class = curves(trial.samples, trial.predictions, trial.categories)
    for field, name, title in (
        ("by_recall", "precision-recall", "precision"),
        ("precision", "precision-confidence", "precision"),
        ("recall", "recall-confidence", "recall"),
        ("f1", "f1-confidence", "F1"),
    ):
        ranked = field == "by_recall"
        caption = "Precision against recall at IoU 0.5. The black line is the mean over classes."
        if not ranked:
            caption = f"{title.capitalize()} against confidence, at IoU 0.5. The grey line marks the threshold in use."
        with figures.draw(name, caption, size_beside_legend(len(by_class) + 1)) as figure:
            axes, x = figure.subplots(), RECALLS if ranked else CONFIDENCES
            for index, (label, own) in enumerate(by_class.items()):
                axes.plot(x, getattr(own, field), label=short(label), **line_style(index))
            axes.plot(x, getattr(overall, field), color="black", linewidth=2, label="all classes")
            if not ranked:
                axes.axvline(evaluation.subject.confidence, color="grey", linewidth=0.7)
            axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall" if ranked else "confidence", ylabel=title)
            figure.legend(loc="outside right upper")


def _draw_classes(figures: Plots, evaluation: Evaluation) -> None:
    rows = {name: (own.ap50, own.ap50_95) for name, own in evaluation.by_class.items() if own.labels}
    draw_estimates(figures, "ap-by-class", "Average precision by class, with 95% intervals.", rows, "average precision")


def _draw_areas(figures: Plots, pairs: np.ndarray) -> None:
    with figures.draw("area", "Diseased area of each organ that was measured. On the line, the two agree.") as figure:
        axes, top = figure.subplots(), max(1, 1.05 * pairs.max())
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.7)
        axes.plot(*pairs.T, ".", color=SERIES[0], alpha=0.6, clip_on=False)
        axes.set(xlim=(0, top), ylim=(0, top), aspect=1, xlabel="labelled area, %", ylabel="measured area, %")
