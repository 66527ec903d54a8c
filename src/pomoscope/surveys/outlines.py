"""Block outlines from GeoJSON, KML and KMZ."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import shapely
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, message
from pomoscope.storage.tables import tidy
from pomoscope.storage.texts import read_text
from pomoscope.surveys.kml import KML_SUFFIXES, read_placemarks
from pomoscope.surveys.names import name_key

NAME_PROPERTIES = ("block", "name", "plot", "id")
GIS_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".zip", ".gpkg", ".qgz")
REPROJECT = message("faults.reproject")


class Outline(Struct):
    block: str
    treatment: str | None
    shape: Any  # a valid Shapely polygon or multipolygon, in degrees


class Outlines:
    """Features with one name and treatment form one block. Points and lines are passed over."""

    def __init__(self, path: Path) -> None:
        self.all = _read(path)
        self._index = shapely.STRtree([outline.shape for outline in self.all])
        self._named: dict[str, list[Outline]] = defaultdict(list)
        for outline in self.all:
            self._named[name_key(outline.block)].append(outline)

    def named(self, block: str) -> list[Outline]:
        return self._named.get(name_key(block), [])

    def around(self, lat: float, lon: float) -> list[Outline]:
        """Smallest first, so that a block wins over the orchard that holds it."""
        found = [self.all[place] for place in sorted(self._index.query(shapely.points(lon, lat), "intersects"))]
        return sorted(found, key=lambda outline: outline.shape.area) if len(found) > 1 else found

    def treatment(self, block: str, lat: float | None = None, lon: float | None = None) -> str | None:
        """Where a block holds plots of several treatments, only a position can tell."""
        plots = self.named(block)
        if len(plots) > 1 and lat is not None and lon is not None:
            plots = [plot for plot in self.around(lat, lon) if plot in plots][:1]
        return plots[0].treatment if len(plots) == 1 else None


def _read(path: Path) -> list[Outline]:
    if not path.is_file():
        raise PomoscopeError(f"{path}: no such file. Check the path.")
    if path.suffix.lower() in GIS_SUFFIXES:
        raise PomoscopeError(message("faults.gis_file", path=str(path)))
    parts: dict[tuple[str, str], list[Outline]] = defaultdict(list)
    try:
        is_kml = path.suffix.lower() in KML_SUFFIXES
        document = {"features": read_placemarks(path)} if is_kml else msgspec.json.decode(read_text(path))
        if document.get("crs") and not re.search(r"CRS84|\b(4326|4258|4269|4490)\b", str(document["crs"])):
            raise PomoscopeError(message("faults.other_coordinates", path=str(path), remedy=REPROJECT))
        for number, feature in enumerate(document.get("features", [document]), 1):
            if outline := _outline(feature, message("faults.feature", path=str(path), n=number)):
                parts[name_key(outline.block), name_key(outline.treatment or "")].append(outline)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, shapely.errors.ShapelyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise PomoscopeError(
            message("faults.no_geojson", path=str(path), cause=str(cause), remedy=REPROJECT)
        ) from error
    if not parts:
        raise PomoscopeError(message("faults.no_polygon", path=str(path)))
    return [
        Outline(same[0].block, same[0].treatment, shapely.union_all([part.shape for part in same]))
        for same in parts.values()
    ]


def _polygons(geometry: dict[str, Any] | None) -> list[dict[str, Any]]:
    if geometry and geometry["type"] == "GeometryCollection":
        return [polygon for part in geometry["geometries"] for polygon in _polygons(part)]
    return [geometry] if geometry and geometry["type"] in ("Polygon", "MultiPolygon") else []


def _outline(feature: dict[str, Any], where: Message) -> Outline | None:
    if not (polygons := _polygons(feature["geometry"])):
        return None
    values = {"id": feature.get("id")} | {
        name_key(key): value for key, value in (feature.get("properties") or {}).items()
    }
    texts = {
        key: tidy(str(int(value) if isinstance(value, float) and value.is_integer() else value))
        for key, value in values.items()
        if value is not None
    }
    if not (block := next((texts[key] for key in NAME_PROPERTIES if texts.get(key)), None)):
        raise PomoscopeError(message("faults.unnamed_outline", where=where))
    shapes = shapely.force_2d([shapely.geometry.shape(polygon) for polygon in polygons])
    if not (abs(shapely.get_coordinates(shapes)) <= (180, 90)).all():
        raise PomoscopeError(message("faults.no_degrees", where=where, remedy=REPROJECT))
    # Hand-drawn outlines often cross themselves a little.
    shape = shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))
    if shape.is_empty:
        raise PomoscopeError(f"{where}: the outline of {block} encloses nothing. Draw it again.")
    return Outline(block, texts.get("treatment") or None, shape)
