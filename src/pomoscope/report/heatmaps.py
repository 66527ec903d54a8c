"""Heat maps over photos."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from pomoscope.evaluation.occlusion import Explained
from pomoscope.media.resizing import fit
from pomoscope.report.figures import Plots, panels, short, show_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = 2.0
LEAST_RANGE = 1.0  # of log-odds, so that a finding which nothing disturbs shows no heat
HEAT_SIDE = 600  # as a panel is printed; the map is smooth
MOST_ACROSS = 5


def draw_occlusions(
    figures: Plots, photos: Mapping[str, np.ndarray], explained: Mapping[str, Sequence[Explained | None]]
) -> None:
    """A row for each photo, and a column for each model."""
    heights = [pixels.shape[0] / pixels.shape[1] for pixels in photos.values()]
    size = PANEL_INCHES * (1 + len(explained)), PANEL_INCHES * sum(heights) + 0.3 * len(heights)
    caption = "Red parts speak for the finding, and blue parts against it. Each map has its own scale."
    with figures.draw("heatmaps", caption, size, wide=True) as figure:
        grid = figure.subplots(len(photos), 1 + len(explained), squeeze=False, height_ratios=heights)
        for row, (name, pixels) in enumerate(photos.items()):
            show_picture(grid[row, 0], pixels, short(name.rpartition("/")[2]))
            for axes, (model, own) in zip(grid[row, 1:], explained.items(), strict=True):
                _occlusion(axes, pixels, model, own[row])


def _occlusion(axes: "Axes", pixels: np.ndarray, model: str, found: Explained | None) -> None:
    from matplotlib import colormaps

    pale = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if found is None:
        return show_picture(axes, pale, f"{short(model)}\nnames nothing")
    title = f"{short(found.name)} {found.confidence:.2f}; alone {found.without_background:.2f}"
    show_picture(axes, pale, f"{short(model)}\n{title}")
    x0, y0, x1, y1 = found.box
    heat, (height, width) = fit(found.heat, HEAT_SIDE), found.heat.shape
    reach = max(float(np.abs(heat).max()), LEAST_RANGE)
    colours = colormaps["bwr"]((1 + heat / reach) / 2, alpha=0.75 * np.sqrt(np.abs(heat) / reach), bytes=True)
    axes.imshow(colours, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    axes.plot([x0, x1, x1, x0, x0], [y0, y0, y1, y1, y0], color="yellow", linewidth=0.7, scalex=False, scaley=False)


def draw_gains(figures: Plots, name: str, title: str, pixels: np.ndarray, gains: Mapping[str, np.ndarray]) -> None:
    count = 1 + len(gains)
    across, down = min(count, MOST_ACROSS), -(-count // MOST_ACROSS)
    size = PANEL_INCHES * across, (PANEL_INCHES * pixels.shape[0] / pixels.shape[1] + 0.55) * down
    caption = f"{title}: the factor by which each attention block multiplies the features at each place."
    with figures.draw(name, caption, size, wide=True) as figure:
        first, *others = panels(figure, count, across)
        show_picture(first, pixels)
        for axes, (block, gain) in zip(others, gains.items(), strict=True):
            show_picture(axes, pixels, block)
            figure.colorbar(axes.imshow(gain, cmap="viridis", alpha=0.8), location="bottom", shrink=0.8, pad=0.02)
