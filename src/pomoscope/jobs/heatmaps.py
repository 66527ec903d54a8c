"""`heatmaps`: what models look at in a few photos."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from pomoscope.card import DEFAULT_MODEL, read_card, weights_path
from pomoscope.datasets.folder import check_outside
from pomoscope.datasets.write import check_empty
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.occlusion import Explained, explain
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.compared_models import named_models
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.networks.catalogue import VARIANTS
from pomoscope.records import Progress
from pomoscope.report import REPORT_FILE
from pomoscope.report.csv_file import write_csv
from pomoscope.report.html import write_html
from pomoscope.results.sources import find_inputs
from pomoscope.storage.paths import as_paths

MOST_PHOTOS = 12  # a figure has room for no more
SIDE = 1024
GATING_EDITS = ("triplet", "iia", "mscam")


class Reliance(Struct):
    photo: str
    model: str
    finding: str | None = None
    confidence: float | None = None
    without_background: float | None = None


class HeatmapReport(Struct):
    report: Path
    rows: list[Reliance]
    notes: list[str]


def heatmaps(
    photos: str | Path | Sequence[str | Path],
    *,
    out: str | Path,
    models: Sequence[str | Path] = (DEFAULT_MODEL,),
    progress: Progress | None = None,
) -> HeatmapReport:
    """Draw what each model's main finding rests on, and what its attention blocks do. `photos` may be folders."""
    from pomoscope.report.figures import Plots
    from pomoscope.report.heatmaps import draw_gains, draw_occlusions

    out, folders, notes = Path(out), named_models(models), list[str]()
    check_empty(out)
    pictures = _read(as_paths(photos), out)
    explained: dict[str, list[Explained | None]] = {name: [] for name in folders}
    rows = []
    for name, folder in folders.items():
        analyser = Analyser(folder, precision="f32")  # bf16's rounding would show as heat
        for photo, pixels in pictures.items():
            explained[name].append(found := explain(analyser, pixels))
            said = (found.name, round(found.confidence, 4), round(found.without_background, 4)) if found else ()
            rows.append(Reliance(photo, name, *said))
            if progress:
                progress(len(rows), len(folders) * len(pictures))

    figures = Plots(out)
    draw_occlusions(figures, pictures, explained)
    for model_number, (name, folder) in enumerate(folders.items(), 1):
        for number, (photo, pixels, gains) in enumerate(_gains(name, folder, pictures, notes), 1):
            draw_gains(figures, f"attention-model-{model_number}-photo-{number}", f"{name} on {photo}", pixels, gains)
    report = HeatmapReport(out / REPORT_FILE, rows, notes)
    write_csv(out / "heatmaps.csv", Reliance.__struct_fields__, map(astuple, rows))
    write_html(report.report, "heatmaps.html", result=report, figures=figures.shown)
    return report


def _read(sources: list[Path], out: Path) -> dict[str, np.ndarray]:
    for source in sources:
        check_outside(out, source)
    inputs = find_inputs(sources, out)
    if len(inputs) > MOST_PHOTOS:
        raise PomoscopeError(f"{len(inputs):,} photos are too many for a figure. Give at most {MOST_PHOTOS}.")
    for item in (item for item in inputs if item.is_video):
        raise PomoscopeError(f"{item.name}: a video has no heat map. Save a frame as a photo.")
    return {item.name: fit(read_photo(Path(item.file), SIDE).pixels, SIDE) for item in inputs}


def _gains(
    name: str, folder: Path, pictures: dict[str, np.ndarray], notes: list[str]
) -> Iterator[tuple[str, np.ndarray, dict[str, np.ndarray]]]:
    card, weights = read_card(folder).detector, weights_path(folder, "detector")
    if card.arch not in VARIANTS or not any(edit.startswith(GATING_EDITS) for edit in VARIANTS[card.arch].edits):
        return
    if not (find_spec("ultralytics") and weights.exists()):
        notes.append(f"{name} has attention blocks. Their maps need the train extra and its {weights.name}.")
        return
    from pomoscope.networks.gains import attention_gains
    from pomoscope.training.restore import restore
    from pomoscope.training.weights import read_tensors

    network = restore(card.arch, len(card.categories), read_tensors(weights), weights)
    for photo, pixels in pictures.items():
        scaled = fit(pixels, card.imgsz)
        yield photo, scaled, attention_gains(network, scaled)
