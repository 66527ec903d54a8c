"""What was seen, from any source, grouped into visits: one block on one date, assessed in one way."""

import datetime
import math
from array import array
from collections import Counter, defaultdict
from functools import cached_property
from itertools import count
from statistics import median
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from pomoscope.phrases.voice import Message
from pomoscope.records import HEALTHY, UNKNOWN, Finding, Scale, Unit
from pomoscope.surveys.names import Spellings, natural_key
from pomoscope.surveys.notes import note

Status = Literal["used", "no organ found", "not assessed", "duplicate", "outside every block", "unreadable"]
# The accounts of a photo that a unit can belong to: as it stands, as it stood at the audit's draw, and the model's.
RECORDED, AT_DRAW, BY_MODEL = 1, 2, 4
EVERY_ACCOUNT = RECORDED | AT_DRAW | BY_MODEL


class Method(Struct, eq=False, dict=True):
    """One model, or the tables, with one scale. Methods are never pooled."""

    name: str
    unit: Unit
    scale: Scale | None
    diseases: set[tuple[str, str]]  # the organs and diseases that were looked for
    is_model: bool = False
    has_area: bool = False
    settings: str = ""  # in words: those of `detect` that decide what is found
    organ: str = "leaf"  # of findings that name none
    pools_organs: bool = False  # a model that does not say whether a healthy finding is a leaf or a fruit

    def organ_of(self, named: str | None) -> str:
        return self.organ if self.pools_organs or not named else named

    def grade_of(self, finding: Finding) -> int | None:
        """The place of its grade on the scale."""
        return 0 if finding.disease == HEALTHY and self.scale else self.place_of(finding.grade)

    def place_of(self, grade: str | None) -> int | None:
        return self._places.get(grade)

    @cached_property
    def _places(self) -> dict[str | None, int]:
        return {grade.name: at for at, grade in enumerate(self.scale.grades)} if self.scale else {}


class VisitKey(NamedTuple):
    method: Method
    block: str
    treatment: str | None
    date: datetime.date | None

    @property
    def plot(self) -> str:
        return " · ".join(name for name in (self.block, self.treatment) if name)

    def named(self) -> Message | str:
        return note("visit", plot=self.plot, date=str(self.date)) if self.date else self.plot

    def __str__(self) -> str:
        return str(self.named())


class Cluster(NamedTuple):
    """What was sampled as a whole. A tree is the same cluster on every date."""

    kind: Literal["tree", "photo", "block"]
    name: str
    within: tuple[object, ...]


class Rating(NamedTuple):
    """What was said of a unit. A disease outside its `scope` was not assessed, which is not the same as absent."""

    organ: str | None  # None for an unknown object
    disease: str
    second_disease: str | None = None
    grade: int | None = None  # its place on the scale; None is ungraded, never 0
    second_grade: int | None = None
    scope: frozenset[str] | None = None  # None for any disease
    accounts: int = EVERY_ACCOUNT
    area_estimated: bool = False
    gradable: bool = True  # False in a table that holds no grades at all

    def covers(self, disease: str) -> bool:
        return self.scope is None or disease in self.scope

    def diseases(self) -> set[str]:
        """Those that it names or was assessed for."""
        return {self.disease, self.second_disease or HEALTHY, *(self.scope or ())} - {HEALTHY, UNKNOWN}


class SurveyedPhoto(Struct, kw_only=True, gc=False):
    """A photo, a video's frame, or a file that failed."""

    results: str  # the name of its result folder
    source: str
    frame: int | None = None
    status: Status = "used"
    reason: Message | None = None
    block: str | None = None
    treatment: str | None = None
    tree: str | None = None
    date: datetime.date | None = None
    lat: float | None = None
    lon: float | None = None
    findings: int | None = None  # without the unknown ones
    diseased: int | None = None
    unknown: int | None = None
    reviewed: bool = False  # the findings are a person's version
    checked: bool = False  # and the person confirmed that nothing else on it is wrong or missing
    drawn: bool = False  # for the audit
    rank: float | None = None  # in the audit's random order; None if it could not be drawn


def centre(photos: list[SurveyedPhoto]) -> tuple[float, float] | None:
    """Longitude and latitude amid them. One wild fix does not move it."""
    located = [(photo.lon, photo.lat) for photo in photos if photo.lat is not None and photo.lon is not None]
    return (median(lon for lon, _ in located), median(lat for _, lat in located)) if located else None


class Visit(Struct, kw_only=True, dict=True):
    """A sample is a photo, or a table's rows for one tree. A unit is a leaf, fruit or lesion."""

    place: VisitKey
    clusters: list[Cluster]
    cluster_numbers: np.ndarray  # for each of those, its number in the whole survey
    verdicts: list[Rating]
    photos: list[SurveyedPhoto]  # for each sample; empty for tables
    sample_cluster: np.ndarray
    unit_sample: np.ndarray
    unit_verdict: np.ndarray
    unit_area: np.ndarray  # in percent; NaN where it is not known
    unit_second_area: np.ndarray
    unit_count: np.ndarray  # a table's row can stand for several leaves
    details: dict[str, dict[str, set[str]]]  # by tree ("" for none): the values of columns such as the cultivar

    def details_of(self, tree: str | None = None) -> dict[str, str]:
        """Of one tree, or of the whole visit."""
        values: dict[str, set[str]] = defaultdict(set)
        for columns in self.details.values() if tree is None else [self.details.get(tree, {})]:
            for heading, texts in columns.items():
                values[heading] |= texts
        listed = {heading: sorted(texts, key=natural_key) for heading, texts in values.items()}
        return {heading: "; ".join(texts[:10]) + "; …" * (len(texts) > 10) for heading, texts in listed.items()}

    @cached_property
    def trees(self) -> list[tuple[int, str]]:
        """Each tree's place among the clusters and its name, sorted by name."""
        trees = ((at, cluster.name) for at, cluster in enumerate(self.clusters) if cluster.kind == "tree")
        return sorted(trees, key=lambda tree: natural_key(tree[1]))

    @cached_property
    def tree_positions(self) -> dict[int, tuple[float, float]]:
        """Longitude and latitude amid each tree's photos, by its place among the clusters."""
        photos: dict[int, list[SurveyedPhoto]] = defaultdict(list)
        for at, photo in zip(self.sample_cluster.tolist(), self.photos, strict=False):
            if photo.tree:
                photos[at].append(photo)
        return {at: point for at, own in photos.items() if (point := centre(own))}

    @cached_property
    def has_video(self) -> bool:
        return any(photo.frame is not None for photo in self.photos)

    def by_sample(self, unit_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.unit_sample, unit_values * self.unit_count, len(self.sample_cluster))

    def totals(self) -> dict[tuple[str | None, bool], int]:
        """The recorded units, by organ and by whether they are unknown. Diseases that were rated apart share them."""
        counts = np.bincount(self.unit_verdict, self.unit_count, len(self.verdicts)).astype(int).tolist()
        diseases = {disease for verdict in self.verdicts for disease in verdict.scope or ()} or {HEALTHY}
        totals: dict[tuple[str | None, bool], Counter[str]] = defaultdict(Counter)
        for verdict, units in zip(self.verdicts, counts, strict=True):
            if verdict.accounts & RECORDED:
                totals[verdict.organ, verdict.disease == UNKNOWN].update(
                    dict.fromkeys(verdict.scope or diseases, units)
                )
        return {key: max(by_disease.values()) for key, by_disease in totals.items()}

    def by_cluster(self, sample_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.sample_cluster, sample_values, len(self.clusters))


class Observations:
    """Collects samples and units in flat arrays, so that a million leaves take a few tens of megabytes."""

    def __init__(self) -> None:
        self.blocks, self.treatments, self.trees = Spellings(), Spellings(), Spellings()
        self.methods: dict[object, Method] = {}
        self.verdicts: dict[Rating, int] = defaultdict(count().__next__)
        self._places: dict[VisitKey, int] = defaultdict(count().__next__)
        self._clusters: dict[Cluster, int] = defaultdict(count().__next__)
        self._photos: list[SurveyedPhoto | None] = []
        self._sample_place, self._sample_cluster = array("i"), array("i")
        self._sample, self._verdict, self._area, self._count = array("i"), array("i"), array("d"), array("d")
        self._second_area: dict[int, float] = {}  # by unit, since few have one
        self._details: dict[VisitKey, dict[str, dict[str, set[str]]]] = defaultdict(dict)

    def method(self, identity: object, method: Method) -> Method:
        """The method known under `identity`, else this one, under a name that no other has."""
        if identity not in self.methods:
            taken, name, numbers = {known.name for known in self.methods.values()}, method.name, count(2)
            while method.name in taken:
                method.name = f"{name} ({next(numbers)})"
            self.methods[identity] = method
        return self.methods[identity]

    def add_sample(self, place: VisitKey, tree: str | None, other: Cluster, photo: SurveyedPhoto | None = None) -> int:
        """`other` is the cluster when the tree is not known."""
        cluster = Cluster("tree", tree, (place.block, place.treatment)) if tree else other
        self._sample_place.append(self._places[place])
        self._sample_cluster.append(self._clusters[cluster])
        self._photos.append(photo)
        return len(self._photos) - 1

    def add_detail(self, place: VisitKey, tree: str | None, heading: str, text: str) -> None:
        if text:
            self._details[place].setdefault(tree or "", {}).setdefault(heading, set()).add(text)

    def add_unit(self, sample: int, verdict: Rating, area_pct: float | None, second_area: float | None = None) -> None:
        if second_area is not None:
            self._second_area[len(self._sample)] = second_area
        self._sample.append(sample)
        self._verdict.append(self.verdicts[verdict])
        self._area.append(math.nan if area_pct is None else area_pct)
        self._count.append(1)

    def add_units(
        self,
        samples: np.ndarray,
        verdicts: np.ndarray,
        areas: np.ndarray,
        counts: np.ndarray,
        second_areas: np.ndarray | None = None,
    ) -> None:
        if second_areas is not None:
            known = np.flatnonzero(~np.isnan(second_areas))
            self._second_area |= zip((known + len(self._sample)).tolist(), second_areas[known].tolist(), strict=True)
        stores: tuple[array, ...] = (self._sample, self._verdict, self._area, self._count)
        for store, values in zip(stores, (samples, verdicts, areas, counts), strict=True):
            store.frombytes(np.ascontiguousarray(values, store.typecode).data.cast("B"))

    def visits(self) -> list[Visit]:
        """Sorted by method, block, treatment and date."""
        clusters, verdicts = list(self._clusters), list(self.verdicts)
        sample_place, sample_cluster, sample, verdict, area, counts = map(
            np.asarray, (self._sample_place, self._sample_cluster, self._sample, self._verdict, self._area, self._count)
        )
        second_area = np.full(len(area), np.nan, np.float32)
        second_area[list(self._second_area)] = list(self._second_area.values())
        visits = []
        groups = (self._members(sample_place), self._members(sample_place[sample]))
        for place, samples, units in zip(self._places, *groups, strict=False):
            numbers, local_cluster = np.unique(sample_cluster[samples], return_inverse=True)
            used, local_verdict = np.unique(verdict[units], return_inverse=True)
            visits.append(
                Visit(
                    place=place,
                    clusters=[clusters[number] for number in numbers.tolist()],
                    cluster_numbers=numbers,
                    verdicts=[verdicts[number] for number in used.tolist()],
                    photos=[photo for number in samples.tolist() if (photo := self._photos[number])],
                    sample_cluster=local_cluster,
                    unit_sample=np.searchsorted(samples, sample[units]).astype(np.int32),
                    unit_verdict=local_verdict.astype(np.int32),
                    unit_area=area[units],
                    unit_second_area=second_area[units],
                    unit_count=counts[units],
                    details=self._details.get(place, {}),
                )
            )
        return sorted(visits, key=lambda visit: _order(visit.place))

    def _members(self, places: np.ndarray) -> list[np.ndarray]:
        ends = np.bincount(places, minlength=len(self._places)).cumsum()
        return np.split(np.argsort(places, kind="stable"), ends[:-1])


def _order(place: VisitKey) -> tuple[object, ...]:
    return place.method.name, natural_key(place.block), natural_key(place.treatment), place.date or datetime.date.max
