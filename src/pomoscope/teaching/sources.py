"""Where examples come from: class folders, datasets, and the reviewed photos of result folders."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.datasets.faults import raise_on_faults
from pomoscope.datasets.read import inspect_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message, message, some
from pomoscope.records import UNKNOWN, Category, Finding, Result
from pomoscope.results.corrections import correction_of, read_corrections
from pomoscope.results.edits import with_edits_marked
from pomoscope.results.folder import ResultFolder
from pomoscope.results.originals import read_originals, unchanged_original
from pomoscope.results.reading import read_results, read_run
from pomoscope.surveys.audit import read_audit


def read_source(
    source: str | Path | Dataset, scratch: Path, notes: list[Message], photos: Path | None, encoding: str | None
) -> Dataset:
    """What may be learned from. `photos` is where a result folder's photos are now, and frames go into `scratch`."""
    if not isinstance(source, Dataset):
        path = Path(source).expanduser()
        if ResultFolder(path).holds_results():
            return _reviewed(path, scratch, notes, photos)
        reading = inspect_dataset(path, encoding=encoding, one_class=True)
        raise_on_faults(path, reading.faults)
        source = reading.dataset()
    if tests := len(source.split("test")):
        notes.append(message("teach.tests_left_out", n=tests, name=source.root.name))
    samples = [sample for sample in source.samples if sample.split != "test"]
    used = Counter(source.categories[label.category] for sample in samples for label in sample.labels)
    if bare := [category.name for category in used if not category.disease]:
        notes.append(message("teach.no_disease", names=some(bare)))
    if graded := [category.name for category in used if category.grade and category.grade != category.disease]:
        notes.append(message("teach.no_grades", names=some(graded)))
    return replace(source, samples=samples)


def in_audit(folder: Path) -> set[str]:
    """The fingerprints of the photos that the folder's audit drew. They certify a model, so they may not teach one."""
    if not (audit := read_audit(folder)):
        return set()
    drawn = (result for result in read_results(folder) if audit.is_drawn(result.identity, audit.rank(result)))
    return {result.fingerprint or result.source for result in drawn}


def reviewed_results(folder: Path) -> tuple[list[Result], int]:
    """Oldest review first, and how many more the audit has.

    A confirmed photo has all its findings, and any other only those that the person named.
    """
    corrections, audited = read_corrections(folder), in_audit(folder)
    reviewed, spared = [], 0
    for result in read_results(folder):
        if not (line := correction_of(result, corrections)):
            continue
        if (result.fingerprint or result.source) in audited:
            spared += 1
            continue
        findings = [with_edits_marked(finding, result) for finding in line.findings or ()]
        if said := [f for f in findings if _is_named(f) or (line.confirmed and f.disease != UNKNOWN)]:
            reviewed.append((line.saved_at, replace(result, findings=said)))
    return [result for _, result in sorted(reviewed, key=lambda pair: pair[0])], spared


def _reviewed(folder: Path, scratch: Path, notes: list[Message], photos: Path | None) -> Dataset:
    reviewed, spared = reviewed_results(folder)
    if not reviewed:
        raise PomoscopeError(
            f"{folder}: no photo{' outside the audit' * bool(spared)} has been reviewed. "
            "Correct or confirm some on the page first.",
            code="nothing_reviewed",
        )
    if spared:
        notes.append(message("teach.in_audit", n=spared))
    dataset = Dataset(root=folder, categories=[], samples=[], unit=read_run(folder).unit)
    for result, path in _files(reviewed, scratch, photos):
        sample = Sample(
            path=path,
            name=result.source if result.frame is None else f"{result.source}, frame {result.frame}",
            width=result.width or 0,
            height=result.height or 0,
            labels=[_label(finding, dataset.categories) for finding in result.findings],
            group=None if result.frame is None else result.source,
        )
        dataset.samples.append(sample)
    return dataset


def _is_named(finding: Finding) -> bool:
    """The model's own `unknown` may be just a poor view. A box that was only moved says nothing about its disease."""
    return "disease" in finding.edited


def _files(results: list[Result], scratch: Path, photos: Path | None) -> Iterator[tuple[Result, Path]]:
    yield from ((result, unchanged_original(result, photos)) for result in results if result.frame is None)
    for result, frame in read_originals([result for result in results if result.frame is not None], photos):
        Image.fromarray(frame.pixels).save(path := scratch / f"{result.fingerprint}-{result.frame}.jpg", quality=95)
        yield result, path


def _label(finding: Finding, categories: list[Category]) -> Label:
    def index(disease: str) -> int:
        if (category := Category(f"{finding.organ}_{name_key(disease)}", finding.organ, disease)) not in categories:
            categories.append(category)
        return categories.index(category)

    second = index(finding.second_disease) if finding.second_disease else None
    return Label(category=index(finding.disease), second_category=second, box=finding.box)
