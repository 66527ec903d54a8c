"""`corrections`: the photos that people reviewed, as a dataset for `train`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace
from PIL import Image

from pomoscope.datasets.dataset import Dataset, Format, Label, Sample
from pomoscope.datasets.from_findings import reviewed_label
from pomoscope.datasets.split import split_dataset
from pomoscope.datasets.write import check_empty, write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.records import UNKNOWN, Category, Finding, Result, Run
from pomoscope.results.corrections import correction_of, read_corrections
from pomoscope.results.edits import category_of, with_edits_marked
from pomoscope.results.originals import read_originals, unchanged_original
from pomoscope.results.reading import read_results, read_run
from pomoscope.storage.files import scratch_beside
from pomoscope.storage.paths import as_paths


class CorrectionsReport(Struct, kw_only=True):
    out: Path
    photos: int
    labels: int
    classes: list[str]
    notes: list[str]


def export_corrections(
    results: str | Path | Sequence[str | Path],
    *,
    out: str | Path,
    format: Format = "yolo",
    photos: str | Path | None = None,
    seed: int = 0,
) -> CorrectionsReport:
    """Write every corrected or confirmed photo and frame of the result folders as a dataset, split for `train`.

    The model's classes keep their order, and those that only people used follow. `photos` is the folder that holds
    the photos now, if they were moved.
    """
    folders = as_paths(results)
    out, moved = Path(out).expanduser(), Path(photos).expanduser() if photos else None
    check_empty(out)
    runs = [read_run(folder) for folder in folders]
    if len({(run.unit, run.scale) for run in runs}) != 1:
        raise PomoscopeError("These results differ in their unit or grade scale. Export each kind on its own.")
    reviewed = _reviewed(folders)
    labeller = _Labeller(runs)
    with scratch_beside(out) as scratch:
        samples = list(_samples(reviewed, labeller, moved, scratch))
        dataset = Dataset(
            root=folders[0], categories=labeller.categories, samples=samples, unit=runs[0].unit, scale=labeller.scale
        )
        notes = []
        try:
            dataset = split_dataset(dataset, seed=seed)
        except PomoscopeError:
            notes.append("Too few different photos to split into train, val and test. Review more before you train.")
        written = write_dataset(dataset, out, format)
    if labeller.left_out:
        notes.append(f"{labeller.left_out:,} findings that are unknown or lack a grade were left unlabelled.")
    return CorrectionsReport(
        out=written,
        photos=len(samples),
        labels=sum(len(sample.labels) for sample in samples),
        classes=[category.name for category in dataset.categories],
        notes=notes,
    )


def _reviewed(folders: list[Path]) -> list[tuple[Result, bool]]:
    """Each person's version, and whether it was confirmed. Of copies of one photo, the last reviewed counts."""
    found = []
    for folder in folders:
        corrections = read_corrections(folder)
        found += [(line, result) for result in read_results(folder) if (line := correction_of(result, corrections))]
    last = {
        (result.fingerprint or result.source, result.frame): (
            replace(result, findings=[with_edits_marked(finding, result) for finding in line.findings or ()]),
            line.confirmed,
        )
        for line, result in sorted(found, key=lambda pair: pair[0].saved_at)
    }
    if not last:
        raise PomoscopeError(f"{folders[0]}: no photo has been reviewed. Correct or confirm some on the page first.")
    return sorted(last.values(), key=lambda pair: (pair[0].source, pair[0].frame or 0))


def _samples(
    reviewed: list[tuple[Result, bool]], labeller: "_Labeller", photos: Path | None, scratch: Path
) -> Iterator[Sample]:
    for result, confirmed in reviewed:
        if result.frame is None:
            yield labeller.sample(result, unchanged_original(result, photos), result.source, confirmed)
    frames = {id(result): (result, confirmed) for result, confirmed in reviewed if result.frame is not None}
    for index, (result, frame) in enumerate(read_originals((result for result, _ in frames.values()), photos)):
        Image.fromarray(frame.pixels).save(path := scratch / f"{index}.jpg", quality=95)
        yield labeller.sample(result, path, f"{result.source}/frame-{result.frame:06d}.jpg", frames[id(result)][1])


class _Labeller:
    def __init__(self, runs: list[Run]) -> None:
        self.categories = list({category.name: category for run in runs for category in run.categories}.values())
        self.scale = scale if (scale := runs[0].scale) and scale.kind == "visual" else None
        self.left_out = 0

    def sample(self, result: Result, path: Path, name: str, confirmed: bool) -> Sample:
        # `unknown` may be another plant or just a poor view, so it is neither a class nor background.
        usable = [f for f in result.findings if f.disease != UNKNOWN and (f.grade or not self.scale)]
        self.left_out += len(result.findings) - len(usable)
        return Sample(
            path=path,
            name=name,
            width=result.width or 0,
            height=result.height or 0,
            labels=[self._label(finding, confirmed) for finding in usable],
            group=None if result.frame is None else result.source,
            complete=confirmed and len(usable) == len(result.findings),
        )

    def _label(self, finding: Finding, confirmed: bool) -> Label:
        second = finding.second_disease and replace(finding, disease=finding.second_disease, category=None)
        category = self._index(finding)
        second_category = self._index(second) if second and not self.scale else None
        return reviewed_label(finding, category, second_category, confirmed=confirmed)

    def _index(self, finding: Finding) -> int:
        if not (category := category_of(finding, self.categories)):
            grade = finding.grade if self.scale else None
            name = "_".join(dict.fromkeys(filter(None, (finding.organ, finding.disease, grade))))
            self.categories.append(category := Category(name, finding.organ, finding.disease, grade))
        return self.categories.index(category)
