"""`data check`, `stats`, `split`, `convert` and `template`."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pomoscope.datasets.check import check_photos
from pomoscope.datasets.counts import Counts, count
from pomoscope.datasets.dataset import Format, ReadFormat
from pomoscope.datasets.description import TEMPLATES, read_description
from pomoscope.datasets.faults import Fault, raise_on_faults
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.grouping import group_keys
from pomoscope.datasets.offline_copies import with_offline_copies
from pomoscope.datasets.read import inspect_dataset, read_dataset
from pomoscope.datasets.split import DEFAULT_SHARES, split_dataset
from pomoscope.datasets.write import check_empty, write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.records import Progress
from pomoscope.storage.files import scratch_beside


class CheckReport(Struct):
    ok: bool
    format: ReadFormat
    photos: int
    labels: int
    faults: list[Fault]
    warnings: list[Fault]


class DataReport(Struct):
    counts: Counts
    out: Path | None  # the dataset or report that was written


def check_data(dataset: str | Path, *, encoding: str | None = None, progress: Progress | None = None) -> CheckReport:
    """Every fault in the labels and photos, copies across splits among them."""
    reading = inspect_dataset(dataset, encoding=encoding, quiet=True)
    check_photos(reading, progress)
    samples = reading.dataset().samples
    faults, warnings = ([f for f in reading.faults if f.severity == severity] for severity in ("fault", "warning"))
    labels = sum(len(sample.labels) for sample in samples)
    return CheckReport(not faults, reading.format, len(samples), labels, faults, warnings)


def data_statistics(dataset: str | Path, *, out: str | Path | None = None, encoding: str | None = None) -> DataReport:
    """Counts by class, split and size. With `out`, also a page, a table and figures."""
    data = read_dataset(dataset, encoding=encoding)
    counts = count(data)
    if out is None:
        return DataReport(counts, None)
    from pomoscope.report.data_statistics import write_statistics

    check_outside(out, dataset)
    if not (Path(out) / "classes.csv").exists():
        check_empty(Path(out))
    return DataReport(counts, write_statistics(Path(out), data, counts))


def split_data(
    dataset: str | Path,
    *,
    out: str | Path,
    shares: Sequence[float] = DEFAULT_SHARES,
    seed: int = 0,
    group_by: Sequence[str] = (),
    photo_list: str | Path | None = None,
    encoding: str | None = None,
    offline_copies: bool = False,
    format: Format | None = None,
    progress: Progress | None = None,
) -> DataReport:
    """Write a copy with new splits, by default in the same format, or as COCO if that is one that is only read.

    Near-duplicates and the dataset's groups stay together, as do photos that agree in any one of `group_by`.
    """
    check_outside(out, dataset)
    check_empty(Path(out))
    reading = inspect_dataset(dataset, photo_list=photo_list, encoding=encoding)
    raise_on_faults(dataset, reading.faults)
    data = reading.dataset()
    together = [group_keys(data, name, photo_list, encoding) for name in group_by]
    data = split_dataset(data, shares=shares, seed=seed, together=together, progress=progress)
    with scratch_beside(Path(out)) as scratch:
        if offline_copies:
            data = with_offline_copies(data, scratch, seed)
        own = "coco" if reading.format == "labelme" or reading.format == "cvat" else reading.format
        return DataReport(count(data), write_dataset(data, out, format or own))


def convert_data(dataset: str | Path, *, out: str | Path, format: Format, encoding: str | None = None) -> DataReport:
    """Write a copy in another format, losing nothing."""
    check_outside(out, dataset)
    data = read_dataset(dataset, encoding=encoding)
    return DataReport(count(data), write_dataset(data, out, format))


def data_template(name: str, *, out: str | Path) -> Path:
    """Start a dataset's folder with a paper's classes: data.yaml, and classes.txt for LabelImg."""
    templates = {path.stem: path for path in sorted(TEMPLATES.glob("*.yaml"))}
    if name not in templates:
        raise PomoscopeError(f"{name}: no such template. Choose from: {', '.join(templates)}.")
    out = Path(out)
    classes = "".join(f"{each}\n" for each in read_description(templates[name]).class_names)
    files = {out / "data.yaml": templates[name].read_text(encoding="utf-8"), out / "classes.txt": classes}
    for path in files:
        if path.exists():
            raise PomoscopeError(f"{path}: exists, and will not be overwritten. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return out
