"""A rendered orchard, photographed on three dates while disease spreads through it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
from msgspec import Struct
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from pomoscope.records import HEALTHY
from pomoscope.rendering.scenes import render_scene
from pomoscope.storage.files import replacing

DATES = (datetime(2026, 6, 4, 9), datetime(2026, 6, 25, 9), datetime(2026, 7, 16, 9))
# For each block: its disease, the share of its leaves that have it on each date, and their usual area at the last.
BLOCKS = {"north": ("mosaic", (0.2, 0.45, 0.8), 22), "south": ("rust", (0.1, 0.25, 0.45), 6)}
TREES, LEAVES = 4, 4
ORIGIN, STEP = (40.54, 81.28), 0.0002  # latitude and longitude, and about 20 m in them


class Shot(Struct):
    name: str
    leaves: list[tuple[str, float]]
    moment: datetime
    lat: float
    lon: float
    seed: int


def plan_visits(seed: int = 0) -> Iterator[Shot]:
    """One photo of each tree on each date. A leaf that has fallen ill stays ill."""
    random = np.random.default_rng(seed)
    for row, (block, (disease, shares, area_pct)) in enumerate(BLOCKS.items()):
        resistance = (random.permutation(TREES * LEAVES).reshape(TREES, LEAVES) + 0.5) / (TREES * LEAVES)
        for tree, (date, share) in product(range(TREES), zip(DATES, shares, strict=True)):
            leaves = [
                (disease, area_pct * (0.25 + 1.3 * (share - level) / shares[-1])) if level < share else (HEALTHY, 0)
                for level in resistance[tree]
            ]
            yield Shot(
                name=f"{block}/tree-{tree + 1}/{date:%Y-%m-%d}/rendered.jpg",
                leaves=leaves,
                moment=date + timedelta(minutes=3 * (row * TREES + tree)),
                lat=ORIGIN[0] - STEP * (2.2 * row + tree // 2 + 0.5),
                lon=ORIGIN[1] + STEP * (2 * (tree % 2) + 1),
                seed=int(random.integers(1 << 31)),
            )


def block_outlines() -> dict[str, object]:
    """The blocks, as GeoJSON."""
    features = []
    for row, block in enumerate(BLOCKS):
        corners = ((0, 0), (0, 2), (4, 2), (4, 0), (0, 0))
        ring = [[ORIGIN[1] + STEP * east, ORIGIN[0] - STEP * (2.2 * row + south)] for east, south in corners]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": {"block": block}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def take_shot(folder: Path, shot: Shot) -> None:
    """Render the photo, with its time and place where a phone would put them."""
    exif = Image.Exif()
    exif[Base.ImageDescription] = "Rendered by Pomoscope; not a photograph"
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"{shot.moment:%Y:%m:%d %H:%M:%S}"}
    lat, lon = ((float(value // 1), value * 60 // 1 % 60, value * 3600 % 60) for value in (shot.lat, shot.lon))
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: lat, GPS.GPSLongitudeRef: "E", GPS.GPSLongitude: lon}
    with replacing(folder / shot.name) as scratch:
        Image.fromarray(render_scene(shot.leaves, seed=shot.seed).pixels).save(scratch, "JPEG", quality=90, exif=exif)
