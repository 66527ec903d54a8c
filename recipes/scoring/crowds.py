"""Trays, scans, grids and panoramas, put together from real leaves of one split. They share no code with training's."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pomoscope.inference.analyser import Analyser
from pomoscope.media.photos import read_photo
from pomoscope.records import Box
from recipes import public
from recipes.scoring.finding import found
from recipes.scoring.naming import is_named
from recipes.scoring.seen import Organ, Seen, matched, organ_boxes, photos, share

Leaf = tuple[Seen, Box]
Picture = tuple[np.ndarray, list[Box]]
CELL = 320  # each leaf's room, in pixels


def tray(leaves: list[Leaf], rng: np.random.Generator) -> Picture:
    """Cut out, turned any way and laid on a coloured tray, with shadows."""
    return _cut_out(
        leaves, rng, rng.choice([(200, 200, 195), (90, 110, 150), (150, 120, 90)]), degrees=180, shadow=0.35
    )


def scan(leaves: list[Leaf], rng: np.random.Generator) -> Picture:
    return _cut_out(leaves, rng, (250, 250, 250), degrees=10, shadow=0)


def grid(leaves: list[Leaf], rng: np.random.Generator) -> Picture:
    """Each leaf with the foliage around it."""
    return _in_place(leaves, _columns(len(leaves)))


def panorama(leaves: list[Leaf], rng: np.random.Generator) -> Picture:
    return _in_place(leaves, len(leaves))


# The sets that give the leaves, and how many each picture has.
Kinds = dict[Callable[..., Picture], tuple[tuple[str, ...], tuple[int, ...]]]
KINDS: Kinds = {
    tray: (("leaf-masks", "lab-leaves"), (12, 24, 48, 100)),
    scan: (("leaf-masks", "lab-leaves"), (12, 24, 48, 100)),
    grid: (("field-leaves", "mosaic", "leaf-masks"), (12, 24, 36, 100)),
    panorama: (("field-leaves", "mosaic", "leaf-masks"), (12, 12, 12, 12, 14, 14, 14, 14)),
}


def pictures(
    data: Path, split: str, kinds: Kinds = KINDS, labels: Sequence[str] = ()
) -> Iterator[tuple[str, bytes, list[Leaf], list[Box]]]:
    """Each picture's kind, its JPEG, its leaves and their boxes in it."""
    rng = np.random.default_rng(0)
    for kind, (sets, counts) in kinds.items():
        pool = [(photo, box) for photo in photos(data, sets, split, labels) for _, box in organ_boxes(data, photo)]
        for count in counts:
            leaves = [pool[index] for index in rng.choice(len(pool), count, replace=False)]
            pixels, boxes = kind(leaves, rng)
            Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=92)
            yield kind.__name__, file.getvalue(), leaves, boxes


def crowded(analyser: Analyser, data: Path, split: str, kinds: Kinds = KINDS, labels: Sequence[str] = ()) -> dict:
    by_kind: dict[str, list[Organ]] = {}
    for kind, file, leaves, boxes in pictures(data, split, kinds, labels):
        pairs = zip(leaves, matched(boxes, analyser(analyser.read(file)), "leaf"), strict=True)
        by_kind.setdefault(kind, []).extend(Organ(photo.group, photo.truth, finding) for (photo, _), finding in pairs)
    return {
        kind: {
            "leaves": len(organs),
            "found": found(organs),
            "named_rightly": share(organs, lambda organ: any(is_named(organ, disease) for disease in organ.truth)),
        }
        for kind, organs in ({"all": [o for own in by_kind.values() for o in own]} | by_kind).items()
    }


def _columns(count: int) -> int:
    return math.ceil(math.sqrt(count * 4 / 3))


def _cells(count: int, columns: int, ground: tuple[int, ...]) -> tuple[np.ndarray, list[tuple[int, int]]]:
    canvas = np.full((math.ceil(count / columns) * CELL, columns * CELL, 3), ground, np.uint8)
    return canvas, [(index % columns * CELL, index // columns * CELL) for index in range(count)]


def _framing(box: Box, length: float, degrees: float = 0) -> np.ndarray:
    """The map that puts a leaf in the middle of a cell."""
    centre = np.add(box[:2], box[2:]) / 2
    matrix = cv2.getRotationMatrix2D(centre.tolist(), degrees, length / max(box[2] - box[0], box[3] - box[1]))
    matrix[:, 2] += CELL / 2 - centre
    return matrix


def _cut_out(leaves: list[Leaf], rng: np.random.Generator, ground: tuple, degrees: float, shadow: float) -> Picture:
    (canvas, cells), boxes = _cells(len(leaves), _columns(len(leaves)), ground), []
    for (photo, box), (x, y) in zip(leaves, cells, strict=True):
        matrix = _framing(box, CELL * rng.uniform(0.68, 0.85), rng.uniform(-degrees, degrees))
        alpha = cv2.warpAffine((public.read_mask(photo.sample) > 0).astype(np.float32), matrix, (CELL, CELL))
        leaf = cv2.warpAffine(read_photo(photo.sample.path).pixels, matrix, (CELL, CELL), flags=cv2.INTER_CUBIC)
        cell = canvas[y : y + CELL, x : x + CELL]
        lit = cell * (1 - shadow * np.roll(cv2.blur(alpha, (13, 13)), 6, (0, 1)))[..., None]
        cell[:] = lit + alpha[..., None] * (leaf - lit)
        boxes.append(tuple(np.add(public.box_of(alpha > 0.5), (x, y, x, y))))
    return canvas, boxes


def _in_place(leaves: list[Leaf], columns: int) -> Picture:
    (canvas, cells), boxes = _cells(len(leaves), columns, (128, 128, 128)), []
    for (photo, box), (x, y) in zip(leaves, cells, strict=True):
        matrix, pixels = _framing(box, 0.78 * CELL), read_photo(photo.sample.path).pixels
        canvas[y : y + CELL, x : x + CELL] = cv2.warpAffine(pixels, matrix, (CELL, CELL), borderValue=(128,) * 3)
        boxes.append(tuple((np.reshape(box, (2, 2)) @ matrix[:, :2].T + matrix[:, 2] + (x, y)).ravel()))
    return canvas, boxes
