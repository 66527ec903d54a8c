"""Figures in one style, saved fit for print and handed on to an HTML page."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from msgspec import Struct

from pomoscope.boxes import Detections
from pomoscope.datasets.dataset import Sample
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.records import Category, Finding, Result
from pomoscope.report.html import data_uri
from pomoscope.report.palette import SERIES
from pomoscope.report.pictures import annotate
from pomoscope.storage.files import replacing

FIGURES = "figures"
PICTURE_SIDE = 480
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


class Plots:
    """Writes NAME.pdf and NAME.png (300 dpi) into the figures folder, and keeps what a page needs to show them."""

    def __init__(self, out: Path) -> None:
        self.folder = out / FIGURES
        self.shown: list[Shown] = []

    @contextmanager
    def draw(self, name: str, caption: str, size_inches: tuple[float, float] = (4.8, 3.2)) -> Iterator[Figure]:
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
        self.shown.append(Shown(caption, data_uri((self.folder / f"{name}.png").read_bytes(), "image/png")))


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


def side_by_side(sample: Sample, found: Sequence[Detections], categories: Sequence[Category]) -> list[np.ndarray]:
    """The photo with its labels, and then with each set of boxes."""
    pixels = read_photo(sample.path, PICTURE_SIDE).pixels
    sides: list[list[tuple[int, Any, str]]] = [[(label.category, label.box, "") for label in sample.labels]]
    for each in found:
        scores = [f"{score:.2f}" for score in each.scores]
        sides.append(list(zip(each.categories.tolist(), each.boxes.tolist(), scores, strict=True)))
    pictures = []
    for side in sides:
        findings = [_finding(categories[index], box, score) for index, box, score in side]
        result = Result(source=sample.name, width=sample.width, height=sample.height, findings=findings)
        pictures.append(annotate(fit(pixels, PICTURE_SIDE), result))
    return pictures


def _finding(category: Category, box: Any, score: str) -> Finding:
    # Pictures print a finding's grade but not its confidence, which matters here.
    text = " ".join(filter(None, (category.grade if category.grade != category.disease else None, score)))
    return Finding(
        organ=category.organ, disease=category.disease or category.name, confidence=1, box=box, grade=text or None
    )


def jpeg_uri(pixels: np.ndarray) -> str:
    return data_uri(to_jpeg(pixels, 80), "image/jpeg")
