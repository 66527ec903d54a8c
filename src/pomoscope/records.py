"""What `detect` stores. Records hold no pixels, and what is not known is None, never 0."""

import datetime
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct, json

HEALTHY = "healthy"
UNIDENTIFIED = "unidentified"  # plainly damaged, but no name is sure enough
UNKNOWN = "unknown"  # could not be judged
RESULTS_VERSION = 1

# x0, y0, x1, y1 in pixels of the upright, full-size photo.
Box = tuple[float, float, float, float]
# Closed rings, each x0, y0, x1, y1, ... in the same pixels. A ring inside another is a hole.
Rings = list[list[float]]
# Whether a finding is a whole leaf or fruit, or one lesion on it.
Unit = Literal["organ", "lesion"]
# What a person can set in a finding.
Aspect = Literal["box", "disease", "grade", "area"]
# Why a picture that could be read says nothing about disease.
Unassessed = Literal["grey", "dark"]
# Called with the steps done and their total, which is None when it is not known.
Progress = Callable[[int, int | None], None]


class Category(Struct, frozen=True, omit_defaults=True):
    """A class of a dataset or model, and what it says about the plant."""

    name: str
    organ: str | None = None
    disease: str | None = None
    grade: str | None = None


class Grade(Struct, frozen=True):
    """One step of a scale. On an area scale it covers (the previous grade's `up_to_pct`, its own]."""

    name: str
    score: float
    up_to_pct: float | None = None


class Scale(Struct, frozen=True):
    """Ordered grades, healthy first. Visual grades and area grades are different things and are never pooled."""

    name: str
    kind: Literal["visual", "area"]
    grades: tuple[Grade, ...]
    source: str = ""


class Finding(Struct, kw_only=True):
    """One leaf, fruit or lesion."""

    organ: str | None
    disease: str
    confidence: float
    box: Box
    grade: str | None = None
    area_pct: float | None = None
    second_disease: str | None = None
    lesion_count: int | None = None
    category: str | None = None  # the model's class name; None for `unknown`
    track: int | None = None  # in video, the same number in every frame that shows this organ
    outline: Rings | None = None
    lesions: Rings | None = None
    area_estimated: bool = False  # the area was estimated from the organ's look, not counted on a mask
    doubtful: bool = False  # the verdict only just passed the model's thresholds
    # With two diseases, `area_pct` and `grade` are of both together, and these are each one's own.
    first_area_pct: float | None = None
    first_grade: str | None = None
    second_area_pct: float | None = None
    second_grade: str | None = None
    edited: tuple[Aspect, ...] = ()  # what a person set; the rest is the model's
    examined: bool = True  # false in video if the verdict is carried from another frame; it then has no vote


class Result(Struct, kw_only=True):
    """One photo or frame: a line of results.jsonl. A file that failed is never a photo without disease."""

    source: str  # unique in its run, with forward slashes; with `frame`, the key of a line
    status: Literal["ok", "error"] = "ok"
    error: str | None = None
    error_code: str | None = None  # its kind, for programs and other languages
    width: int | None = None
    height: int | None = None
    taken_at: str | None = None
    lat: float | None = None
    lon: float | None = None
    frame: int | None = None
    time_s: float | None = None
    path: str | None = None  # where the file was when it was read
    fingerprint: str | None = None  # of the file's contents: equal for copies, different after an edit
    stamp: str | None = None  # size and change times, so that a rerun need not read an untouched file
    notes: list[str] = []  # codes, which the catalogue puts into words
    findings: list[Finding] = []
    unassessed: Unassessed | None = None  # such a picture is not one without leaves
    known_as: str | None = None  # the identity, where it is not `source`
    observed: bool = True  # false for a frame that no network saw, whose boxes were carried by the picture's motion

    @property
    def identity(self) -> str:
        """The name under which corrections and audits know it. Unlike `source`, it stays when the file is moved."""
        return self.known_as or self.source

    @property
    def day(self) -> datetime.date | None:
        with suppress(ValueError):
            return datetime.date.fromisoformat((self.taken_at or "")[:10])
        return None

    @property
    def outer_folders(self) -> list[str]:
        """Those above `source`. The last is the one that `detect` was given."""
        path = "" if "://" in self.source else (self.path or "").replace("\\", "/")
        return path.split("/")[: -1 - self.source.count("/")]

    def to_json(self) -> str:
        """As its line in results.jsonl."""
        return json.encode(self).decode()

    def to_dict(self) -> dict[str, Any]:
        """The same, as plain dicts and lists."""
        return json.decode(json.encode(self))


class Run(Struct, kw_only=True):
    """run.json: what made a folder of results."""

    format_version: int = RESULTS_VERSION
    pomoscope_version: str
    model: str
    model_checksum: str
    unit: Unit
    categories: list[Category]  # all that the model can say
    scale: Scale | None
    settings: dict[str, Any]
    taught_on: list[str] = []  # the fingerprints of the photos that taught the model, which no audit may use
