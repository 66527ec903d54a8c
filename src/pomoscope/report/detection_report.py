"""The HTML report of a result folder: the one in the folder, and a copy to send on its own."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from pomoscope.errors import PomoscopeError
from pomoscope.media.jpeg import to_jpeg
from pomoscope.media.photos import read_photo
from pomoscope.media.resizing import fit
from pomoscope.phrases import Language
from pomoscope.phrases.stored import stored_error, stored_note
from pomoscope.phrases.voice import Voice, message
from pomoscope.records import HEALTHY, UNKNOWN, Result
from pomoscope.report.folder_counts import MAX_GALLERY, MAX_ROWS, FolderCounts
from pomoscope.report.html import data_uri, write_html
from pomoscope.report.labels import label
from pomoscope.report.palette import grade_colour
from pomoscope.report.pictures import annotate, read_language, side_for
from pomoscope.results.corrections import read_reviewed
from pomoscope.results.folder import ResultFolder
from pomoscope.results.originals import read_originals
from pomoscope.results.promises import left_out, unfinished
from pomoscope.results.reading import read_run

THUMBNAIL = 560


def write_copy(
    path: Path, folder: Path, language: Language, name: str | None, photos: Path | None, has_links: bool = False
) -> None:
    """The folder's report as it stands, in any language. `photos` is as for `find_original`."""
    counts = FolderCounts(read_run(folder))
    for result in read_reviewed(folder):
        counts.add(result)
    counts.left_out = len(left_out(folder))
    write_report(path, folder, counts, language, name, photos, has_links)


def write_report(
    path: Path,
    folder: Path,
    counts: FolderCounts,
    language: Language,
    name: str | None = None,
    photos: Path | None = None,
    has_links: bool = True,
) -> None:
    """Links lead to the folder's other files, so they work only in a report that lies among them."""
    run, files, say = read_run(folder), ResultFolder(folder), Voice(language)
    grades, last = run.scale.grades if run.scale else (), (HEALTHY, UNKNOWN)
    shown = list(islice((result for result in counts.telling() if files.picture(result).is_file()), MAX_GALLERY))
    notice = run.settings.get("notice")
    write_html(
        path,
        "detections.html",
        language,
        name=name or folder.resolve().name,
        has_links=has_links,
        run=run,
        files=files,
        notice=notice and say(stored_note(str(notice))),
        notes=[(stored_note(note), count) for note, count in counts.notes.most_common(10)],
        failures=[(result.source, stored_error(result)) for result in counts.failures],
        counts=counts,
        lacking=unfinished(folder),
        corrected=files.corrections.exists(),
        diseased=counts.findings - sum(counts.diseases[name] for name in last),
        kinds=sorted(
            counts.kinds.items(), key=lambda item: (item[0][1] == UNKNOWN, item[0][1] == HEALTHY, -item[1].count)
        ),
        can_name=list(dict.fromkeys(say.word(each.disease or each.name) for each in run.categories)),
        grades=[(grade, grade_colour(index, len(grades))) for index, grade in enumerate(grades)],
        bounds=[message("detections.up_to", grade=grade.name, pct=grade.up_to_pct) for grade in grades[1:]],
        is_ranked=any(any(kind.grades) for (_, disease), kind in counts.kinds.items() if disease not in last),
        folders=list(islice(counts.folders.items(), MAX_ROWS)),
        videos=[(name, n, _link(folder, files.video(name))) for name, n in islice(counts.videos.items(), MAX_ROWS)],
        gallery=list(_cards(folder, shown, language, photos)),
    )


def _link(folder: Path, path: Path) -> str | None:
    return path.relative_to(folder).as_posix() if path.is_file() else None


def _cards(folder: Path, results: list[Result], language: Language, photos: Path | None) -> Iterator[dict[str, object]]:
    redrawn = {} if language == read_language(folder) else _redrawn(results, language, photos)
    for result in results:
        path = ResultFolder(folder).picture(result)
        with suppress(PomoscopeError):  # pictures are optional
            yield {
                "result": result,
                "image": redrawn.get(id(result)) or _thumbnail(read_photo(path, THUMBNAIL).pixels),
                "link": _link(folder, path),
                "labels": Counter((finding.disease, label(finding, language)) for finding in result.findings),
            }


def _redrawn(results: list[Result], language: Language, photos: Path | None) -> dict[int, str]:
    """Where a photo is gone, its picture keeps the labels that it has."""
    images = {}
    for source in {result.source for result in results}:
        with suppress(PomoscopeError):
            for result, photo in read_originals((each for each in results if each.source == source), photos, 1000):
                images[id(result)] = _thumbnail(annotate(photo.pixels, result, side_for(result), language))
    return images


def _thumbnail(pixels: np.ndarray) -> str:
    return data_uri(to_jpeg(fit(pixels, THUMBNAIL), 75), "image/jpeg")
