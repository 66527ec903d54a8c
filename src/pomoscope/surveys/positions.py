"""Columns of the user's own that hold positions, which must not pass through to outputs without coordinates."""

import re

from pomoscope.surveys.reading import Reading
from pomoscope.surveys.tables.clues import words_of
from pomoscope.surveys.visits import Visit

HEADING = re.compile(
    r"(?<![a-z])(lat(itude)?|lon(g|gitude)?|lng|x|y|east(ing)?|north(ing)?|gps|gnss|utm|geo[a-z]*|coord[a-z]*|wkt)"
    r"(?![a-z])|经|纬|坐标"
)
# Under any heading: decimal degrees, or degrees with minutes or a point of the compass.
CELL = re.compile(r"\d[.,]\d{4}|\d ?° ?[\dNSEW]")


def drop_positions(visits: list[Visit], reading: Reading) -> None:
    every = [columns for visit in visits for columns in visit.details.values()]
    hidden = {heading for table in reading.tables for heading in table.kept if HEADING.search(words_of(heading))}
    hidden |= {heading for columns in every for heading, texts in columns.items() if any(map(CELL.search, texts))}
    for columns in every:
        for heading in hidden & columns.keys():
            del columns[heading]
    for table in reading.tables:
        table.ignored += [heading for heading in table.kept if heading in hidden]
        table.kept = [heading for heading in table.kept if heading not in hidden]
