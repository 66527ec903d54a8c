"""Figures in one style, saved fit for print and handed on to an HTML page."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from pomoscope.boxes import Detections
from pomoscope.datasets.dataset import Sample
from pomoscope.errors import needs_extra
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.records import Category, Finding, Result
from pomoscope.report.html import data_uri
from pomoscope.report.palette import SERIES
from pomoscope.report.pictures import annotate
from pomoscope.storage.files import replacing

with needs_extra("figures"):
    from matplotlib import font_manager, rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURES = "figures"
PICTURE_SIDE = 400
LINES = [colour for colour in SERIES if colour != "#F0E442"]  # a thin yellow line vanishes on paper
CHINESE_FONTS = ("Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", "WenQuanYi Zen Hei")
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,  # a class name is text, whatever signs it has
}


class Shown(Struct):
    caption: str
    uri: str
    wide: bool = False  # it needs a page's whole width


class Plots:
    """Writes NAME.pdf and NAME.png (300 dpi) into the figures folder, and keeps what a page needs to show them."""

    def __init__(self, out: Path) -> None:
        self.folder = out / FIGURES
        self.shown: list[Shown] = []

    @contextmanager
    def draw(
        self, name: str, caption: str, size_inches: tuple[float, float] = (4.8, 3.2), *, wide: bool = False
    ) -> Iterator[Figure]:
        installed = {font.name for font in font_manager.fontManager.ttflist}
        families = ["DejaVu Sans", *(family for family in CHINESE_FONTS if family in installed)]
        with rc_context(STYLE | {"font.family": families}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(figsize=size_inches, layout="constrained")
            yield figure
            for ending in ("pdf", "png"):
                with replacing(self.folder / f"{name}.{ending}") as scratch:
                    figure.savefig(scratch, dpi=300)
                figure.set_layout_engine("none")  # laid out once is enough
        self.shown.append(Shown(caption, data_uri((self.folder / f"{name}.png").read_bytes(), "image/png"), wide))


def panels(figure: Figure, count: int, across: int) -> list[Axes]:
    return [figure.add_subplot(-(-count // across), across, number) for number in range(1, count + 1)]


def show_picture(axes: Axes, pixels: np.ndarray, title: str = "") -> None:
    axes.imshow(pixels)
    axes.set_axis_off()
    axes.set_title(title, size=7)


def line_style(index: int) -> dict[str, Any]:
    """Dashes as well as colours, so that lines stay apart in grey and beyond nine."""
    dashes = ("-", "--", "-.", ":")
    return {"color": LINES[index % len(LINES)], "linestyle": dashes[(index + index // 36) % len(dashes)]}


def short(name: str) -> str:
    name = name.replace("_", " ")
    return name if len(name) <= 28 else f"{name[:27]}…"


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)


def rows_height(count: int) -> float:
    return min(0.9 + 0.27 * max(count, 4), 20)


def size_beside_legend(lines: int) -> tuple[float, float]:
    """Tall enough for a legend at the side to show every line's name."""
    return 4.8, max(3.2, 0.18 * lines + 0.3)


def side_by_side(
    sample: Sample, categories: Sequence[Category], found: Sequence[tuple[Detections, Sequence[Category]]] = ()
) -> list[np.ndarray]:
    """The photo with its labels, and then with each set of boxes in that set's own classes."""
    pixels = fit(read_photo(sample.path, PICTURE_SIDE).pixels, PICTURE_SIDE)
    sides = [[_finding(categories[label.category], label.box, "") for label in sample.labels]]
    for each, own in found:
        rows = zip(each.categories.tolist(), each.boxes.tolist(), each.scores, strict=True)
        sides.append([_finding(own[index], box, f"{score:.2f}") for index, box, score in rows])
    results = (Result(source=sample.name, width=sample.width, height=sample.height, findings=side) for side in sides)
    return [annotate(pixels, result, PICTURE_SIDE) for result in results]


def by_class(samples: Sequence[Sample]) -> dict[int, list[int]]:
    """The positions of the photos with each class, in an order that is random but always the same."""
    found: dict[int, list[int]] = {}
    for index in np.random.default_rng(0).permutation(len(samples)).tolist():
        for category in {label.category for label in samples[index].labels}:
            found.setdefault(category, []).append(index)
    return dict(sorted(found.items()))


def _finding(category: Category, box: Any, score: str) -> Finding:
    # Pictures print a finding's grade but not its confidence, which matters here.
    text = " ".join(filter(None, (category.grade if category.grade != category.disease else None, score)))
    return Finding(
        organ=category.organ, disease=category.disease or category.name, confidence=1, box=box, grade=text or None
    )


def jpeg_uri(pixels: np.ndarray) -> str:
    return data_uri(to_jpeg(pixels, 80), "image/jpeg")
