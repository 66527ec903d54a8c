"""A comparison as tables (CSV, Markdown, LaTeX), figures and one HTML page."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pomoscope.evaluation.average_precision import RECALLS
from pomoscope.evaluation.comparison import Comparison, Entry
from pomoscope.evaluation.curves import curves
from pomoscope.evaluation.intervals import Estimate
from pomoscope.evaluation.summary import Trial
from pomoscope.report import REPORT_FILE
from pomoscope.report.csv_file import write_csv
from pomoscope.report.evaluation import draw_estimates, draw_histories, read_history, rounded
from pomoscope.report.figures import Plots, jpeg_uri, line_style, side_by_side, size_beside_legend
from pomoscope.report.html import number, write_html
from pomoscope.storage.files import replacing

SAMPLE_PHOTOS = 6
COLUMNS = {"ap50": "map50", "ap50_95": "map50_95", "precision": "precision", "recall": "recall", "f1": "f1"}
HEADER = [
    *("Architecture", "Start", "mAP50", "Difference", "mAP50-95", "Difference", "P", "R"),
    *("Parameters", "GFLOPs", "File (MB)", "Latency (ms)", "Memory (MB)"),
]
LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "–": "--",
    "−": "$-$",
}


def write_comparison(
    out: Path, comparison: Comparison, trials: Mapping[str, Sequence[Trial]], runs: Mapping[str, Sequence[Path]]
) -> None:
    entries = comparison.entries
    records = [_record(entry, comparison.seeds) for entry in entries]
    write_csv(out / "comparison.csv", list(records[0]), [record.values() for record in records])
    rows, caption = [table_row(entry) for entry in entries], table_caption(comparison)
    for name, text in (("comparison.md", _markdown(rows, caption)), ("comparison.tex", _latex(rows, caption))):
        with replacing(out / name) as scratch:
            scratch.write_text(text, encoding="utf-8")

    figures = Plots(out)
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
    draw_histories(figures, {arch: [read_history(run) for run in runs[arch]] for arch in trials})
    gallery = _gallery(figures, {arch: own[0] for arch, own in trials.items()})
    values = {"header": HEADER, "rows": rows, "caption": caption, "figures": figures.shown, "gallery": gallery}
    write_html(out / REPORT_FILE, "comparison.html", result=comparison, **values)


def table_caption(comparison: Comparison) -> str:
    several = comparison.seeds > 1
    seeds = f"mean ± standard deviation of {comparison.seeds} seeds" if several else "one seed"
    covered = "photos and seeds" if several else "photos only"
    return (
        f"COCO mAP, precision (P) and recall (R) in percent, on {comparison.photos} {comparison.split} photos of "
        f"{comparison.dataset}: {seeds}, {comparison.recipe['epochs']} epochs at {comparison.recipe['imgsz']} px. "
        f"Differences from {comparison.entries[0].arch} are in points, with paired 95% intervals that cover {covered}."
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
        *(number(entry.file_mb, 1), number(entry.latency_ms, 1), number(entry.memory_mb)),
    ]


def _record(entry: Entry, seeds: int) -> dict[str, object]:
    record: dict[str, object] = {"arch": entry.arch, "start": entry.start, "seeds": seeds}
    for figure, column in COLUMNS.items():
        accuracy = entry.accuracy[figure]
        for name, each in ((column, accuracy.mean), (f"{column}_difference", accuracy.difference or Estimate(None))):
            record |= {name: rounded(each.value), f"{name}_low": rounded(each.low), f"{name}_high": rounded(each.high)}
    costs = ("parameters", "gflops", "file_mb", "latency_ms", "memory_mb")
    return record | {name: rounded(getattr(entry, name), 3) for name in costs}


def _markdown(rows: list[list[str]], caption: str) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_<>|\[\]])", r"\\\1", text)

    lines = [HEADER, ["---"] * 2 + ["---:"] * (len(HEADER) - 2), *rows]
    return "".join(f"| {' | '.join(map(plain, line))} |\n" for line in lines) + f"\n{plain(caption)}\n"


def _latex(rows: list[list[str]], caption: str) -> str:
    def plain(text: str) -> str:
        return "".join(LATEX.get(sign) or (f"\\{sign}" if sign in "&%$#_{}" else sign) for sign in text)

    header, *body = (" & ".join(map(plain, row)) + r" \\" for row in (HEADER, *rows))
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        rf"\caption{{{plain(caption)}}}",
        rf"\resizebox{{\textwidth}}{{!}}{{\begin{{tabular}}{{ll{'r' * (len(HEADER) - 2)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _gallery(figures: Plots, trials: Mapping[str, Trial]) -> list[tuple[str, list[str]]]:
    """The first seed of each architecture, on photos drawn at random with each class in turn."""
    first = next(iter(trials.values()))
    by_class: dict[int, list[int]] = {}
    for index in np.random.default_rng(0).permutation(len(first.samples)).tolist():
        if labels := first.samples[index].labels:
            by_class.setdefault(labels[0].category, []).append(index)
    chosen = [own[turn] for turn in range(SAMPLE_PHOTOS) for own in by_class.values() if turn < len(own)][
        :SAMPLE_PHOTOS
    ]
    pictures = [
        side_by_side(first.samples[index], [t.predictions[index].shipped for t in trials.values()], first.categories)
        for index in chosen
    ]
    titles = ["labels", *trials]
    with figures.draw("side-by-side", "", (1.5 * len(titles), 1.3 * len(chosen) + 0.3)) as figure:
        grid = figure.subplots(len(chosen), len(titles), squeeze=False)
        for (row, column), axes in np.ndenumerate(grid):
            axes.imshow(pictures[row][column])
            axes.set_axis_off()
            axes.set_title("" if row else titles[column], size=7)
    figures.shown.pop()  # the page shows these pictures themselves, larger
    return [(first.samples[index].name, list(map(jpeg_uri, own))) for index, own in zip(chosen, pictures, strict=True)]
