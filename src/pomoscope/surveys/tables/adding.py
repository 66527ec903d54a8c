"""Adding one table's rated units, and the columns that pass through, to what a survey has seen."""

from collections import defaultdict

import numpy as np

from pomoscope.records import HEALTHY
from pomoscope.storage.tables import Column
from pomoscope.surveys.outlines import Outlines
from pomoscope.surveys.tables.copies import Copies, Holding
from pomoscope.surveys.tables.ratings import RatedUnits
from pomoscope.surveys.tables.rows import Places, distinct
from pomoscope.surveys.visits import Cluster, Method, Observations, VisitKey

MOST_DETAILS = 4  # for a tree, on average; what differs from leaf to leaf has no place in tables of trees and blocks


class Adder:
    def __init__(self, seen: Observations, places: Places, outlines: Outlines | None) -> None:
        self._seen, self._places, self._outlines = seen, places, outlines
        self._trees = [places.tree(row) for row in places.rows]
        self._samples: list[dict[VisitKey, int]] = [{} for _ in places.rows]

    def add(self, table: str, parts: list[RatedUnits], copies: Copies) -> None:
        """All but the visits that an earlier table holds too."""
        visits = [self._visits(part) for part in parts]
        copied = {place for place, held in self._holdings(table, parts, visits).items() if copies.is_copy(place, held)}
        for part, own in zip(parts, visits, strict=True):
            counts = part.units.counts
            samples = [
                -1 if place is None or place in copied else self._sample(at, place) for at, place in enumerate(own)
            ]
            of_row = np.array(samples, np.int32)[self._places.inverse]
            verdicts = np.array([self._seen.verdicts[rating] for rating in part.ratings], np.int32)[part.rating_of_row]
            counted = (of_row >= 0) & (counts > 0)
            rows = slice(None) if counted.all() else counted
            seconds = None if part.second_areas is None else part.second_areas[rows]
            self._seen.add_units(of_row[rows], verdicts[rows], part.units.areas[rows], counts[rows], seconds)

    def pass_through(self, heading: str, column: Column) -> bool:
        """Returns whether the column describes trees or blocks, and so reaches the outputs."""
        rows = distinct(self._places.inverse, column.codes)[0]
        if not any(column.texts) or len(rows) > MOST_DETAILS * len(self._trees):
            return False
        for at, code in zip(self._places.inverse[rows].tolist(), column.codes[rows].tolist(), strict=True):
            for place in self._samples[at]:
                self._seen.add_detail(place, self._trees[at], heading, column.texts[code])
        return True

    def _visits(self, part: RatedUnits) -> list[VisitKey | None]:
        """For each of the table's places; None where it has no units."""
        seen, places, units = self._seen, self._places, part.units
        method = seen.method(("table", units.scale), Method("table", "organ", units.scale, set()))
        method.has_area |= not np.isnan(units.areas).all()
        visits: list[VisitKey | None] = []
        for row, count in zip(places.rows, np.bincount(places.inverse, units.counts).tolist(), strict=True):
            block = places.block(row)
            given = places.treatment(row) or (self._outlines and self._outlines.treatment(block))
            treatment = seen.treatments[given] if given else None
            visits.append(VisitKey(method, block, treatment, places.date(row, units.date)) if count else None)
        return visits

    def _sample(self, at: int, place: VisitKey) -> int:
        if place not in self._samples[at]:
            photo = self._places.photo(self._places.rows[at]) if self._places.has_photos else ""
            other = Cluster("photo" if photo else "block", photo, place)
            self._samples[at][place] = self._seen.add_sample(place, self._trees[at], other)
        return self._samples[at][place]

    def _holdings(
        self, table: str, parts: list[RatedUnits], visits: list[list[VisitKey | None]]
    ) -> dict[VisitKey, Holding]:
        digests: dict[VisitKey, int] = defaultdict(int)
        trees: dict[VisitKey, set[str]] = defaultdict(set)
        for part, own in zip(parts, visits, strict=True):
            # A sum of hashes is the same in any order of rows, and however equal leaves are grouped into rows.
            said = [(each.organ, HEALTHY) if each.grade == 0 else each[:5] for each in part.ratings]
            hashes = np.array([hash(each) for each in said])[part.rating_of_row]
            hashes *= np.fmax(part.units.areas * 1000, 0).round().astype(np.int32) * 2 + 1
            hashes *= part.units.counts.astype(np.int32)
            sums = np.zeros(len(own), np.int64)
            np.add.at(sums, self._places.inverse, hashes)
            for place, tree, total in zip(own, self._trees, sums.tolist(), strict=True):
                if place:
                    digests[place] = (digests[place] + total * (2 * hash(tree) + 1)) % 2**64
                    trees[place].add(tree)
        ratings = {rating for part in parts for rating in part.ratings if rating.grade is not None or rating.scope}
        subjects = frozenset((each.organ, disease) for each in ratings for disease in each.scope or [HEALTHY])
        return {place: Holding(table, digests[place], frozenset(trees[place]), subjects) for place in digests}
