"""A survey as GeoJSON layers (RFC 7946), for QGIS and its like."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import shapely

from pomoscope.report.survey.tables import details_in, flat, photo_columns, tree_columns, tree_rows
from pomoscope.storage.files import replacing
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.visits import VisitKey, centre

# Not blocks.geojson, which is what people call the outlines that they bring.
LAYER_FILES = ("summary.geojson", "trees.geojson", "photos.geojson")

Feature = tuple[Any, dict[str, object]]


def write_layers(out: Path, survey: Survey) -> list[str]:
    """Write the layers that have features, and return their names."""
    columns = photo_columns(coordinates=False)
    photos = (
        (
            _point(photo.lon, photo.lat),
            {name: getattr(photo, name) for name in columns} | {"reason": photo.reason and str(photo.reason)},
        )
        for photo in survey.photos
        if photo.lat is not None
    )
    layers = zip(LAYER_FILES, (_summary_features(survey), _tree_features(survey), photos), strict=True)
    return [name for name, features in layers if _write(out / name, features)]


def _tree_features(survey: Survey) -> Iterator[Feature]:
    """Each row of trees.csv, on a point amid that tree's photos. A tree keeps its place on a date without a fix."""
    known = {v.clusters[at]: point for v in survey.visits for at, point in v.tree_positions.items()}
    details = details_in(survey)
    columns = tree_columns(details)
    for tally in survey.tallies if known else ():
        for at, row in tree_rows(tally, details):
            if point := tally.visit.tree_positions.get(at) or known.get(tally.visit.clusters[at]):
                yield _point(*point), dict(zip(columns, row, strict=True))


def _point(lon: float | None, lat: float | None) -> dict[str, object]:
    return {"type": "Point", "coordinates": [lon, lat]}


def _summary_features(survey: Survey) -> Iterator[Feature]:
    """Each row of the summary on its block's outline or, where none was given, on a point amid its photos."""
    geometries: dict[VisitKey, Any] = {}
    for visit in survey.visits:
        if outline := survey.outline_of(visit.place):
            shape = shapely.orient_polygons(shapely.multipolygons(shapely.get_parts(outline.shape)))
            geometries[visit.place] = msgspec.Raw(shapely.to_geojson(shape))
        elif point := centre(visit.photos):
            geometries[visit.place] = _point(*point)
    return ((geometries[t.visit.place], flat(t.row)) for t in survey.tallies if t.visit.place in geometries)


def _write(path: Path, features: Iterable[Feature]) -> bool:
    lines = (msgspec.json.encode({"type": "Feature", "geometry": at, "properties": about}) for at, about in features)
    if (first := next(lines, None)) is None:
        return False
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(b'{"type":"FeatureCollection","features":[\n' + first)
        file.writelines(b",\n" + line for line in lines)
        file.write(b"\n]}\n")
    return True
