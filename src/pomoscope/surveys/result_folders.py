"""Reading result folders into a survey, with every file accounted for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.stored import stored_error
from pomoscope.phrases.voice import Message, message
from pomoscope.records import HEALTHY, UNKNOWN, Finding, Progress, Result, Run
from pomoscope.results.corrections import corrected, read_corrections
from pomoscope.results.promises import check_finished
from pomoscope.results.reading import read_results, read_run
from pomoscope.surveys.agreement import CheckedPhoto
from pomoscope.surveys.audit import is_checked, read_audit
from pomoscope.surveys.duplicates import Duplicates
from pomoscope.surveys.main_organ import behind_main, main_finding
from pomoscope.surveys.notes import note
from pomoscope.surveys.photo_list import Listed
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.visits import (
    AT_DRAW,
    BY_MODEL,
    EVERY_ACCOUNT,
    RECORDED,
    Cluster,
    Method,
    Observations,
    Rating,
    SurveyedPhoto,
    VisitKey,
)
from pomoscope.surveys.worst import Worst

# Any other setting can change what is found, so runs that differ in it are different methods.
HARMLESS_SETTINGS = ("engine", "precision", "gpx", "clock_offset_s", "notice")
MOST_BEHIND = 0.1  # of the counted organs, before a note says so


class ResultReader:
    def __init__(
        self, seen: Observations, placer: Placer, main_only: bool = False, progress: Progress | None = None
    ) -> None:
        self.photos: list[SurveyedPhoto] = []
        self.audited: dict[Method, list[CheckedPhoto]] = defaultdict(list)
        self.worst = Worst()
        self.names: list[str] = []
        self._behind = 0  # counted organs in the background of close-ups
        self.notices: list[str] = []  # what the runs' own reports say first, such as that the pictures are rendered
        self._seen, self._placer, self._main_only, self._progress = seen, placer, main_only, progress
        self._duplicates: dict[Method, Duplicates] = defaultdict(Duplicates)
        self._videos: dict[Cluster, dict[VisitKey, int]] = defaultdict(dict)

    def read(self, folders: Sequence[Path]) -> None:
        self.names = _short_names(folders)
        for folder, name in zip(folders, self.names, strict=True):
            run, corrections, audit = read_run(folder), read_corrections(folder), read_audit(folder)
            check_finished(folder)
            method = self._method(run, folder)
            self._placer.begin(folder)
            self._duplicates[method].next_folder()
            self.notices += [str(run.settings["notice"])] if run.settings.get("notice") else []
            for result in read_results(folder):
                reviewed = corrected(result, corrections) if corrections else None
                photo, listed = self._place(reviewed or result, name, method)
                self.photos.append(photo)
                if photo.status == "used":
                    photo.reviewed = reviewed is not None
                    photo.checked = photo.reviewed and is_checked(result, corrections)
                    photo.rank = audit.rank(result) if audit else None
                    photo.drawn = audit is not None and audit.is_drawn(result.identity, photo.rank)
                    at_draw = audit.edited_before.get(result.identity) if audit else None
                    self._count(method, photo, folder, result, self._accounts(result, reviewed, at_draw), listed)
                if self._progress and len(self.photos) % 1000 == 0:
                    self._progress(len(self.photos), None)

    def notes(self) -> list[Message]:
        """Which organs were counted, where that changes what the incidence means."""
        if self._main_only:
            return [note("main_only")]
        counted = sum(photo.findings or 0 for photo in self.photos)
        return [note("close_ups", n=self._behind, of=counted)] if self._behind > MOST_BEHIND * counted else []

    def _method(self, run: Run, folder: Path) -> Method:
        if self._main_only and run.unit == "lesion":
            raise PomoscopeError(f"{folder}: its model finds lesions, so no photo has a main leaf. Count them all.")
        settings = {name: value for name, value in run.settings.items() if value and name not in HARMLESS_SETTINGS}
        identity = run.model_checksum, run.model, run.scale, repr(sorted(settings.items()))
        return self._seen.method(identity, _method(run, settings))

    def _place(self, result: Result, results: str, method: Method) -> tuple[SurveyedPhoto, Listed | None]:
        if result.status == "error":
            self._placer.set_aside(result)
            reason = stored_error(result)
            return SurveyedPhoto(results=results, source=result.source, status="unreadable", reason=reason), None
        photo, listed = self._placer.place(result, results)
        if photo.status == "used" and result.unassessed:
            photo.status, photo.reason = "not assessed", message(f"reasons.{result.unassessed}")
        elif photo.status == "used" and (first := self._duplicates[method].original(result, photo)):
            photo.status = "duplicate"
            code = "reasons.copy" if first.results == results else "reasons.copy_in"
            photo.reason = message(code, source=first.source, results=first.results)
        return photo, listed

    def _accounts(
        self, result: Result, reviewed: Result | None, at_draw: list[Finding] | None
    ) -> dict[int, list[Finding]]:
        """The findings that count, by the accounts that they belong to. The recorded ones come first."""
        if reviewed is None and at_draw is None:
            accounts = {EVERY_ACCOUNT: result.findings}
        elif at_draw is None:
            accounts = {RECORDED: (reviewed or result).findings, AT_DRAW | BY_MODEL: result.findings}
        else:
            accounts = {RECORDED: (reviewed or result).findings, AT_DRAW: at_draw, BY_MODEL: result.findings}
        if not self._main_only:
            return accounts
        if result.frame is not None:
            raise PomoscopeError(f"{result.source}: is a video, which has no one main leaf. Survey it apart.")
        return {account: main_finding(result, findings) for account, findings in accounts.items()}

    def _count(
        self,
        method: Method,
        photo: SurveyedPhoto,
        folder: Path,
        result: Result,
        accounts: dict[int, list[Finding]],
        listed: Listed | None,
    ) -> None:
        seen = self._seen
        photo.block = seen.blocks[photo.block or ""]
        photo.treatment = photo.treatment and seen.treatments[photo.treatment]
        photo.tree = photo.tree and seen.trees[photo.tree]
        place = VisitKey(method, photo.block, photo.treatment, photo.date)
        cluster = Cluster("photo", photo.source, (photo.results, photo.block))
        # Only frames with a finding reach us, so for the share of photos a whole video has to count as one.
        samples = self._videos[cluster] if method.unit == "lesion" and photo.frame is not None else {}
        if place not in samples:
            samples[place] = seen.add_sample(place, photo.tree, cluster, photo)

        for heading, text in listed.details if listed else ():
            seen.add_detail(place, photo.tree, heading, text)
        for account, findings in accounts.items():
            self._add(method, samples[place], findings, account)
        findings, *earlier = accounts.values()
        if photo.drawn and photo.checked:
            self.audited[method].append((earlier[-1], findings))
        diseased = [finding for finding in findings if finding.disease not in (HEALTHY, UNKNOWN)]
        photo.unknown = sum(finding.disease == UNKNOWN for finding in findings)
        photo.findings, photo.diseased = len(findings) - photo.unknown, len(diseased)
        self._behind += behind_main(result, findings) if method.unit == "organ" else 0
        if diseased:
            self.worst.offer(method, photo, folder, result, diseased)
        if not findings and method.unit == "organ":
            photo.status = "no organ found"

    def _add(self, method: Method, sample: int, findings: list[Finding], accounts: int) -> None:
        for finding in findings:
            area, grade, second_area = _percent(finding.area_pct), finding.grade, None
            if finding.second_disease:
                # Where only both together are known, as in earlier results, they count for the first.
                area = area if finding.first_area_pct is None else _percent(finding.first_area_pct)
                grade, second_area = finding.first_grade or grade, _percent(finding.second_area_pct)
            method.has_area |= bool(area)
            said = finding.organ, finding.disease, finding.second_disease, grade, finding.second_grade
            self._seen.add_unit(sample, _rating(method, *said, accounts, finding.area_estimated), area, second_area)


@lru_cache(maxsize=4096)
def _rating(
    method: Method,
    organ: str | None,
    disease: str,
    second: str | None,
    grade: str | None,
    second_grade: str | None,
    accounts: int,
    estimated: bool,
) -> Rating:
    organ = None if disease == UNKNOWN and not organ else method.organ_of(organ)
    place = 0 if disease == HEALTHY and method.scale else method.place_of(grade)
    return Rating(organ, disease, second, place, method.place_of(second_grade), None, accounts, estimated)


def _percent(area: float | None) -> float | None:
    return area if area is not None and 0 <= area <= 100 else None


def _method(run: Run, settings: dict[str, object]) -> Method:
    plants = [category for category in run.categories if category.disease != UNKNOWN]
    organs = {category.organ for category in plants if category.organ}
    known = [category for category in plants if category.disease or not category.organ]  # `leaf` is no disease
    # Without a class for healthy organs, every organ found is diseased, and their share would always be 100%.
    finds_healthy = not known or any((category.disease or category.name) == HEALTHY for category in known)
    method = Method(run.model, run.unit if finds_healthy else "lesion", run.scale, set(), is_model=True)
    method.settings = ", ".join(f"{name} {value}" for name, value in sorted(settings.items()))
    method.organ = " or ".join(sorted(organs)) or "leaf"
    method.pools_organs = any(category.disease == HEALTHY and not category.organ for category in known)
    method.has_area = bool(run.scale and run.scale.kind == "area")
    method.diseases = {(method.organ_of(category.organ), category.disease or category.name) for category in known}
    return method


def _short_names(folders: Sequence[Path]) -> list[str]:
    """Enough of each path to tell the folders apart, and no more: outputs are shared."""
    paths = [folder.resolve().parts for folder in folders]
    depth = 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return ["/".join(path[-depth:]) for path in paths]
