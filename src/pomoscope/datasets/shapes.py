"""What people draw in LabelMe and CVAT, and how it becomes labels. A shape that cannot be right raises ValueError."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Label, Sample
from pomoscope.datasets.faults import Place
from pomoscope.datasets.lesions import LESION, NOT_OUTLINED, attach_lesions
from pomoscope.datasets.outlines import merged
from pomoscope.datasets.reading import Reading
from pomoscope.media.masks import move_rings, to_rings
from pomoscope.records import Box, Rings

ELLIPSE_POINTS = 32
Region = tuple[Box, Rings | None]  # a plain box has no outline


class Shape(Struct):
    sample: Sample
    place: Place
    name: str
    box: Box
    outline: Rings | None
    group: object = None
    difficult: bool = False


def rectangle(points: Sequence[Sequence[float]] | np.ndarray) -> Region:
    """Around the points: a box can be dragged from any corner."""
    corners = np.array(points, float)
    if corners.ndim != 2 or corners.shape[1] != 2 or len(corners) < 2 or not np.isfinite(corners).all():
        raise ValueError("its points are not pairs of numbers")
    (x0, y0), (x1, y1) = corners.min(0).tolist(), corners.max(0).tolist()
    if 0 < x1 <= 1 and 0 < y1 <= 1:
        raise ValueError("its coordinates look like shares from 0 to 1, not pixels")
    return (x0, y0, x1, y1), None


def polygon(points: Sequence[Sequence[float]] | np.ndarray) -> Region:
    if len(points) < 3:
        raise ValueError("a polygon needs three points")
    return rectangle(points)[0], [np.array(points, float).ravel().tolist()]


def turned(points: np.ndarray, degrees: float) -> Region:
    """Clockwise about their centre."""
    angle, centre = np.radians(degrees), points.mean(0)
    matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return polygon(((points - centre) @ matrix + centre).round(2))


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Region:
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_POINTS, endpoint=False)
    return turned(np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]), degrees)


def patch(mask: np.ndarray, left: int, top: int) -> Region:
    """A mask that lies with its first pixel at `left` and `top`."""
    if not mask.any():
        raise ValueError("its mask is empty")
    rings = move_rings(to_rings(mask), (1, 1), (left, top))
    points = np.concatenate(rings).reshape(-1, 2)
    return rectangle([points.min(0) - 0.5, points.max(0) + 0.5])[0], rings


def add_shapes(reading: Reading, shapes: list[Shape], listed: Sequence[str] = ()) -> None:
    """`listed` are the classes that the file declares. Those of a data.yaml outrank them, and admit no others."""
    drawn = [shape for shape in shapes if name_key(shape.name) == LESION]
    of_organs = reading.unit == "organ" and len(drawn) < len(shapes) and (not drawn or any(s.outline for s in drawn))
    if not reading.description.class_names:
        for name in (*listed, *sorted({shape.name for shape in shapes})):
            if name.strip() and not (of_organs and name_key(name) == LESION):
                reading.category(name)
    lesions = []
    for shape in _joined(shapes):
        if of_organs and name_key(shape.name) == LESION:
            if shape.outline:
                lesions.append((shape.sample, shape.outline, shape.place))
            else:
                reading.report_bad_shape(shape.place, NOT_OUTLINED)
        elif reading.knows(shape.name):
            category = reading.category(shape.name)
            label = Label(category=category, box=shape.box, outline=shape.outline, difficult=shape.difficult)
            reading.add_label(shape.sample, label, shape.place)
        else:
            reading.report_unknown_class(shape.place, shape.name)
    if lesions:
        attach_lesions(reading, lesions, list(reading.samples.values()))


def _joined(shapes: list[Shape]) -> list[Shape]:
    """Grouped shapes of one class are one object: the parts of a leaf behind a twig, or a box and its outline."""
    groups: dict[object, list[Shape]] = defaultdict(list)
    for number, shape in enumerate(shapes):
        alone = shape.group is None or name_key(shape.name) == LESION
        groups[number if alone else (shape.sample.name, name_key(shape.name), shape.group)].append(shape)
    joined = []
    for parts in groups.values():
        outlines = [part.outline for part in parts if part.outline]
        if len(parts) == 1 or len(parts) - len(outlines) > 1:  # several plain boxes are several objects
            joined += parts
        else:
            parts[0].box = rectangle(np.reshape([part.box for part in parts], (-1, 2)))[0]
            parts[0].outline = merged(outlines)
            joined.append(parts[0])
    return joined
