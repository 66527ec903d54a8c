"""The placemarks of KML and KMZ files, which is what Google Earth and My Maps save, as GeoJSON features."""

import re
import zipfile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from pomoscope.errors import PomoscopeError
from pomoscope.storage.texts import MAX_TEXT_BYTES, read_bytes

KML_SUFFIXES = (".kml", ".kmz")


def read_placemarks(path: Path) -> list[dict[str, Any]]:
    try:
        roots = [ElementTree.fromstring(content.lstrip()) for content in _documents(path)]
        return [_feature(placemark) for root in roots for placemark in root.iterfind(".//{*}Placemark")]
    except (ParseError, DefusedXmlException, ValueError, LookupError) as error:
        raise PomoscopeError(f"{path}: not KML that can be read ({error}). Save it again, or as GeoJSON.") from error


def _documents(path: Path) -> list[bytes]:
    if not zipfile.is_zipfile(path):
        return [read_bytes(path)]
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member for member in archive.infolist() if re.search(r"(^|/)[^./][^/]*\.kml$", member.filename, re.I)
            ]
            if sum(member.file_size for member in members) <= MAX_TEXT_BYTES:
                return [archive.read(member) for member in members]
    except Exception as error:  # each of the decompressors has errors of its own
        raise PomoscopeError(f"{path}: damaged ({error}). Save it again.") from error
    raise PomoscopeError(
        f"{path}: unpacks to more than the limit of {MAX_TEXT_BYTES >> 20} MB. Export only the blocks."
    )


def _feature(placemark: Element) -> dict[str, Any]:
    properties = {"name": placemark.findtext("{*}name")}
    properties |= {data.get("name", ""): data.findtext("{*}value") for data in placemark.iterfind(".//{*}Data")}
    properties |= {data.get("name", ""): data.text for data in placemark.iterfind(".//{*}SimpleData")}
    polygons = [
        [
            _ring(ring.text or "")
            for side in ("outerBoundaryIs", "innerBoundaryIs")
            for ring in polygon.iterfind(f"{{*}}{side}//{{*}}coordinates")
        ]
        for polygon in placemark.iterfind(".//{*}Polygon")
    ]
    return {"properties": properties, "geometry": polygons and {"type": "MultiPolygon", "coordinates": polygons}}


def _ring(text: str) -> list[list[float]]:
    return [[float(number) for number in point.split(",")[:2]] for point in re.sub(r"\s*,\s*", ",", text).split()]
