"""`demo`: the real pipeline on a rendered orchard, for someone who has no photos yet."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec import Struct

from pomoscope.card import DEFAULT_MODEL
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.jobs.detect import DetectReport, detect
from pomoscope.jobs.survey import SurveyReport, survey
from pomoscope.phrases import Language
from pomoscope.phrases.voice import Voice, message
from pomoscope.records import Progress
from pomoscope.rendering.visits import block_outlines, plan_visits, take_shot
from pomoscope.storage.files import write_json

NOTICE = str(message("notes.rendered"))
PHOTOS = "rendered-photos"


class DemoReport(Struct, kw_only=True):
    notice: str = NOTICE
    photos: Path
    detection: DetectReport
    survey: SurveyReport


def demo(
    out: str | Path = "pomoscope-demo",
    *,
    model: str | Path = DEFAULT_MODEL,
    language: Language = "en",
    progress: Progress | None = None,
) -> DemoReport:
    """Render three visits to two blocks of trees, then run `detect` and `survey` on them."""
    folder = Path(out)
    photos = folder / PHOTOS
    if folder.is_dir() and any(folder.iterdir()) and not photos.is_dir():
        raise PomoscopeError(f"{folder}: holds other files. Give a new or empty folder with --out.")
    analyser = Analyser(model, streams=usable_cores())
    report = progress or (lambda done, total: None)

    shots = list(plan_visits())
    missing = [shot for shot in shots if not (photos / shot.name).exists()]
    with ThreadPoolExecutor(usable_cores()) as threads:
        for done, _ in enumerate(threads.map(partial(take_shot, photos), missing), 1):
            report(done, 2 * len(shots))
    blocks = folder / "blocks.geojson"
    write_json(blocks, block_outlines())

    name = analyser.run.model_checksum[:6]  # so that the demo can be run again with another model
    detection = detect(
        photos,
        model=analyser,
        out=folder / f"results-{name}",
        notice=NOTICE,
        language=language,
        progress=lambda done, _: report(len(shots) + done, 2 * len(shots)),
    )
    title = Voice(language)("survey.rendered_title")
    surveyed = survey([detection.out], out=folder / f"survey-{name}", blocks=blocks, title=title, language=language)
    return DemoReport(photos=photos, detection=detection, survey=surveyed)
