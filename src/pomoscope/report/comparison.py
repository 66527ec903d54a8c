"""A comparison as tables (CSV, Markdown, LaTeX), figures and one HTML page."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pomoscope.evaluation.average_precision import RECALLS
from pomoscope.evaluation.comparison import ALREADY_TRAINED, Comparison, Entry
from pomoscope.evaluation.confusion import Confusion, confusion, pair_up
from pomoscope.evaluation.curves import curves
from pomoscope.evaluation.intervals import Estimate, rounded
from pomoscope.evaluation.summary import Trial
from pomoscope.report import REPORT_FILE
from pomoscope.report.confusion import draw_confusions
from pomoscope.report.csv_file import write_csv
from pomoscope.report.epochs import draw_histories, read_history
from pomoscope.report.evaluation import draw_estimates
from pomoscope.report.figures import (
    LINES,
    Plots,
    by_class,
    jpeg_uri,
    line_style,
    short,
    show_picture,
    side_by_side,
    size_beside_legend,
)
from pomoscope.report.html import number, words, write_html
from pomoscope.report.paper_tables import PaperTable, write_table

SAMPLE_PHOTOS = 6
COLUMNS = {"ap50": "map50", "ap50_95": "map50_95", "precision": "precision", "recall": "recall", "f1": "f1"}
BY_CLASS = {"ap50": "AP50", "ap50_95": "AP50-95"}
HEADER = [
    *("Architecture", "Start", "mAP50", "Difference", "mAP50-95", "Difference", "P", "R"),
    *("Parameters", "GFLOPs", "File (MB)", "Latency (ms)", "FPS", "Memory (MB)"),
]


def write_comparison(
    out: Path, comparison: Comparison, trials: Mapping[str, Sequence[Trial]], runs: Mapping[str, Sequence[Path]]
) -> None:
    entries = comparison.entries
    records = [_record(entry) for entry in entries]
    write_csv(out / "comparison.csv", list(records[0]), [record.values() for record in records])
    classes = [name for name, value in entries[0].ap50_by_class.items() if value is not None]
    rows = [
        [entry.arch, name, rounded(entry.ap50_by_class[name]), rounded(entry.ap50_95_by_class[name])]
        for entry in entries
        for name in classes
    ]
    write_csv(out / "by-class.csv", ["arch", "class", *BY_CLASS], rows)
    table = PaperTable(HEADER, [table_row(entry) for entry in entries], table_caption(comparison), 2)
    write_table(out, "comparison", table)
    class_tables = {title: _class_table(comparison, figure, classes) for figure, title in BY_CLASS.items()}
    for title, own in class_tables.items():
        write_table(out, f"{title.lower()}-by-class", own)

    figures = Plots(out)
    _draw_accuracy(figures, entries, trials)
    _draw_speed(figures, entries)
    draw_histories(figures, {name: [read_history(run) for run in runs[name]] for name in trials})
    _draw_classes(figures, entries, classes)
    draw_confusions(figures, {name: [_confusion(trial) for trial in own] for name, own in trials.items()})
    gallery = _gallery(figures, {name: own[0] for name, own in trials.items()})
    write_html(
        out / REPORT_FILE,
        "comparison.html",
        result=comparison,
        table=table,
        class_tables=class_tables,
        figures=figures.shown,
        gallery=gallery,
    )


def table_caption(comparison: Comparison) -> str:
    several, recipe = comparison.seeds > 1, comparison.recipe
    seeds = f"mean ± standard deviation of {comparison.seeds} seeds" if several else "one seed"
    schedule = f": {seeds}, {recipe['epochs']} epochs at {recipe['imgsz']} px" if recipe else ""
    given = any(entry.start == ALREADY_TRAINED for entry in comparison.entries)
    return (
        f"COCO mAP, precision (P) and recall (R) in percent, on {comparison.photos} {comparison.split} photos of "
        f"{comparison.dataset}{schedule}. {'Models that were already trained run as they are. ' * given}"
        f"Differences from {comparison.entries[0].arch} are in points, with paired 95% intervals that cover "
        f"{'photos and seeds' if several else 'photos only'}."
    )


def table_row(entry: Entry) -> list[str]:
    def spread(figure: str) -> str:
        values = entry.accuracy[figure].by_seed
        if None in values:
            return "–"
        percent = 100 * np.array(values)
        return f"{percent.mean():.1f}" + (f" ± {percent.std(ddof=1):.1f}" if len(values) > 1 else "")

    def difference(figure: str) -> str:
        if (found := entry.accuracy[figure].difference) is None:
            return "baseline"
        points = Estimate(*(value and 100 * value for value in (found.value, found.low, found.high)))
        return f"{points:+.1f}".replace("-", "−")

    return [
        *(entry.arch, entry.start, spread("ap50"), difference("ap50"), spread("ap50_95"), difference("ap50_95")),
        *(spread("precision"), spread("recall"), number(entry.parameters), number(entry.gflops, 2)),
        *(number(entry.file_mb, 1), number(entry.latency_ms, 1), number(entry.frames_per_s)),
        number(entry.memory_mb),
    ]


def _record(entry: Entry) -> dict[str, object]:
    seeds = len(entry.accuracy["ap50"].by_seed)
    record: dict[str, object] = {"arch": entry.arch, "start": entry.start, "seeds": seeds}
    for figure, column in COLUMNS.items():
        accuracy = entry.accuracy[figure]
        for name, each in ((column, accuracy.mean), (f"{column}_difference", accuracy.difference or Estimate(None))):
            record |= {name: rounded(each.value), f"{name}_low": rounded(each.low), f"{name}_high": rounded(each.high)}
    costs = ("parameters", "gflops", "file_mb", "latency_ms", "memory_mb", "frames_per_s")
    return record | {name: rounded(getattr(entry, name), 3) for name in costs}


def _class_table(comparison: Comparison, figure: str, classes: list[str]) -> PaperTable:
    rows = []
    for entry in comparison.entries:
        values = [*map(getattr(entry, f"{figure}_by_class").get, classes), entry.accuracy[figure].mean.value]
        rows.append([entry.arch, *(number(value and 100 * value, 1) for value in values)])
    caption = (
        f"{BY_CLASS[figure]} of each class in percent, on {comparison.photos} {comparison.split} photos of "
        f"{comparison.dataset}{f': mean of {comparison.seeds} seeds' * (comparison.seeds > 1)}."
    )
    return PaperTable([HEADER[0], *map(words, classes), "Mean"], rows, caption)


def _draw_accuracy(figures: Plots, entries: list[Entry], trials: Mapping[str, Sequence[Trial]]) -> None:
    means = {e.arch: (e.accuracy["ap50"].mean, e.accuracy["ap50_95"].mean) for e in entries}
    draw_estimates(figures, "accuracy", "Mean over seeds, with 95% intervals.", means, "mAP")
    if differences := {
        e.arch: (e.accuracy["ap50"].difference or Estimate(None), e.accuracy["ap50_95"].difference or Estimate(None))
        for e in entries[1:]
    }:
        title = "Paired differences. An interval that crosses 0 leaves open which is better."
        draw_estimates(figures, "differences", title, differences, f"mAP minus that of {entries[0].arch}")
    title = "Precision against recall at IoU 0.5: mean over classes and seeds."
    with figures.draw("precision-recall", title, size_beside_legend(len(trials))) as figure:
        axes = figure.subplots()
        for index, (arch, own) in enumerate(trials.items()):
            mean = np.mean([curves(t.samples, t.predictions, t.categories)[0].by_recall for t in own], axis=0)
            axes.plot(RECALLS, mean, label=arch, **line_style(index))
        axes.set(xlim=(0, 1), ylim=(0, 1.02), xlabel="recall", ylabel="precision")
        figure.legend(loc="outside right upper")


def _draw_speed(figures: Plots, entries: list[Entry]) -> None:
    title = "Accuracy against speed on this machine, one photo at a time."
    with figures.draw("speed", title, size_beside_legend(len(entries))) as figure:
        axes = figure.subplots()
        for index, entry in enumerate(entries):
            point = np.array([entry.frames_per_s, entry.accuracy["ap50_95"].mean.value], float)
            style = {"marker": "os^Dv"[index % 5], "color": line_style(index)["color"], "clip_on": False}
            axes.plot(*point, linestyle="", label=entry.arch, **style)
        fastest = max(entry.frames_per_s or 0 for entry in entries)
        axes.set(xlim=(0, 1.1 * fastest), ylim=(0, 1), xlabel="frames a second", ylabel="mAP50-95")
        figure.legend(loc="outside right upper")


def _draw_classes(figures: Plots, entries: list[Entry], classes: list[str]) -> None:
    size = min(max(4.8, 0.16 * len(classes) * (len(entries) + 1)), 20), 3 + 0.06 * len(entries)
    with figures.draw("ap-by-class", "AP50-95 of each class: mean over seeds.", size, wide=size[0] > 7) as figure:
        axes, places, width = figure.subplots(), np.arange(len(classes)), 0.8 / len(entries)
        for index, entry in enumerate(entries):
            values = np.array([entry.ap50_95_by_class[name] for name in classes], float)
            colour, hatch = LINES[index % len(LINES)], ("", "////", "....")[index // len(LINES) % 3]
            axes.bar(places - 0.4 + (index + 0.5) * width, values, width, label=entry.arch, color=colour, hatch=hatch)
        axes.set_xticks(places, map(short, classes), rotation=30, ha="right", rotation_mode="anchor")
        axes.set(ylim=(0, 1), ylabel="AP50-95")
        figure.legend(loc="outside upper center", ncols=3)


def _confusion(trial: Trial) -> Confusion:
    pairs = [pair_up(sample, found.shipped) for sample, found in zip(trial.samples, trial.predictions, strict=True)]
    return confusion(trial.samples, trial.predictions, pairs, trial.categories)[0]


def _gallery(figures: Plots, trials: Mapping[str, Trial]) -> list[tuple[str, list[str]]]:
    """The first seed of each architecture, on photos drawn at random with each class in turn."""
    first = next(iter(trials.values()))
    classes = by_class(first.samples).values()
    in_turn = dict.fromkeys(own[turn] for turn in range(SAMPLE_PHOTOS) for own in classes if turn < len(own))
    chosen = list(in_turn)[:SAMPLE_PHOTOS]
    pictures = [
        side_by_side(
            first.samples[index],
            first.categories,
            [(t.predictions[index].shipped, t.categories) for t in trials.values()],
        )
        for index in chosen
    ]
    titles, heights = ["labels", *trials], [own[0].shape[0] / own[0].shape[1] for own in pictures]
    with figures.draw("side-by-side", "", (1.8 * len(titles), 1.8 * sum(heights) + 0.3)) as figure:
        grid = figure.subplots(len(chosen), len(titles), squeeze=False, height_ratios=heights)
        for (row, column), axes in np.ndenumerate(grid):
            show_picture(axes, pictures[row][column], "" if row else titles[column])
    figures.shown.pop()  # the page shows these pictures themselves, larger
    return [(first.samples[index].name, list(map(jpeg_uri, own))) for index, own in zip(chosen, pictures, strict=True)]
