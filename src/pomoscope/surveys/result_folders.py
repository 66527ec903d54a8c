"""Reading result folders into a survey, with every file accounted for."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pomoscope.records import HEALTHY, UNKNOWN, Finding, Progress, Result, Run
from pomoscope.results.corrections import corrected, read_corrections
from pomoscope.results.reading import read_results, read_run
from pomoscope.surveys.agreement import CheckedPhoto
from pomoscope.surveys.audit import is_checked, read_audit
from pomoscope.surveys.placing import Placer
from pomoscope.surveys.visits import Cluster, Method, Observations, Rating, SurveyedPhoto, VisitKey
from pomoscope.surveys.worst import Worst


class ResultReader:
    def __init__(self, seen: Observations, placer: Placer, progress: Progress | None = None) -> None:
        self.photos: list[SurveyedPhoto] = []
        self.audited: dict[Method, list[CheckedPhoto]] = defaultdict(list)
        self.worst = Worst()
        self.notices: list[str] = []  # what the runs' own reports say first, such as that the pictures are rendered
        self._seen, self._placer, self._progress = seen, placer, progress
        self._originals: dict[Method, dict[str, SurveyedPhoto]] = defaultdict(dict)
        self._videos: dict[Cluster, dict[VisitKey, int]] = defaultdict(dict)

    def read(self, folders: Sequence[Path]) -> None:
        for folder, name in zip(folders, _short_names(folders), strict=True):
            run, corrections, audit = read_run(folder), read_corrections(folder), read_audit(folder)
            method = self._seen.method((run.model_checksum, run.model, run.scale), _method(run))
            self.notices += [str(run.settings["notice"])] if run.settings.get("notice") else []
            for result in read_results(folder):
                reviewed = corrected(result, corrections) if corrections else None
                photo = self._place(result, name, method)
                self.photos.append(photo)
                if photo.status == "used":
                    photo.reviewed = reviewed is not None
                    photo.checked = photo.reviewed and is_checked(result, corrections)
                    photo.rank = audit.rank(result) if audit else None
                    photo.drawn = audit is not None and photo.rank is not None and photo.rank <= audit.cutoff
                    self._count(method, photo, folder, result, reviewed)
                if self._progress and len(self.photos) % 1000 == 0:
                    self._progress(len(self.photos), None)

    def _place(self, result: Result, results: str, method: Method) -> SurveyedPhoto:
        if result.status == "error":
            self._placer.set_aside(result)
            return SurveyedPhoto(results=results, source=result.source, status="unreadable", reason=result.error)
        photo = self._placer.place(result, results)
        if photo.status == "used" and result.fingerprint:
            first = self._originals[method].setdefault(result.fingerprint, photo)
            if (first.results, first.source) != (results, result.source):
                photo.status = "duplicate"
                photo.reason = f"a copy of {first.source}" + (
                    f" in {first.results}" if first.results != results else ""
                )
        return photo

    def _count(
        self, method: Method, photo: SurveyedPhoto, folder: Path, result: Result, reviewed: Result | None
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

        findings = (reviewed or result).findings
        self._add(method, samples[place], findings, overruled=False)
        if reviewed:
            self._add(method, samples[place], result.findings, overruled=True)
            if photo.drawn and photo.checked:
                self.audited[method].append((result.findings, findings))
        diseased = [finding for finding in findings if finding.disease not in (HEALTHY, UNKNOWN)]
        photo.unknown = sum(finding.disease == UNKNOWN for finding in findings)
        photo.findings, photo.diseased = len(findings) - photo.unknown, len(diseased)
        if diseased:
            self.worst.offer(method, photo, folder, result, diseased)
        if not findings and method.unit == "organ":
            photo.status = "no organ found"

    def _add(self, method: Method, sample: int, findings: list[Finding], overruled: bool) -> None:
        for finding in findings:
            area = finding.area_pct if finding.area_pct is not None and 0 <= finding.area_pct <= 100 else None
            method.has_area |= bool(area)
            organ = None if finding.disease == UNKNOWN and not finding.organ else method.organ_of(finding.organ)
            verdict = Rating(organ, finding.disease, finding.second_disease, method.grade_of(finding), overruled)
            self._seen.add_unit(sample, verdict, area)


def _method(run: Run) -> Method:
    plants = [category for category in run.categories if category.disease != UNKNOWN]
    organs = {category.organ for category in plants if category.organ}
    known = [category for category in plants if category.disease or not category.organ]  # `leaf` is no disease
    # Without a class for healthy organs, every organ found is diseased, and their share would always be 100%.
    finds_healthy = not known or any((category.disease or category.name) == HEALTHY for category in known)
    method = Method(run.model, run.unit if finds_healthy else "lesion", run.scale, set(), is_model=True)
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
