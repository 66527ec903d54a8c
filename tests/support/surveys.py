"""Result folders and tables for survey tests, written without a model."""

import csv

import msgspec

from pomoscope.inference.scales import grade_for, load_any_scale, load_scale
from pomoscope.records import Category, Finding, Result, Run
from pomoscope.results.corrections import save_correction
from pomoscope.results.reading import read_results
from pomoscope.storage.files import write_json

AREA_SCALE = load_scale()
LEAF_CLASSES = [Category(name, "leaf", name) for name in ("healthy", "scab", "rust")]


def leaves(healthy=0, scab=0, *, area=10.0, **others):
    """Findings side by side, the diseased first, so that dropping healthy ones leaves the other boxes in place."""
    names = [name for name, count in {"scab": scab, **others, "healthy": healthy}.items() for _ in range(count)]
    areas = {"healthy": 0.0, "unknown": None}
    return [
        Finding(
            organ="leaf",
            disease=name,
            confidence=0.9,
            box=(20 * place, 0, 20 * place + 18, 30),
            area_pct=areas.get(name, area),
            grade=grade_for(AREA_SCALE, name, areas.get(name, area)),
        )
        for place, name in enumerate(names)
    ]


def photo(source, findings=None, **fields):
    fields = {"fingerprint": source, "width": 400, "height": 300} | fields
    return Result(source=source, findings=leaves(3, 1) if findings is None else findings, **fields)


def write_results(folder, results, **fields):
    run = {"model": "m", "model_checksum": "0", "unit": "organ", "categories": LEAF_CLASSES, "scale": AREA_SCALE}
    write_json(folder / "run.json", Run(pomoscope_version="0", **{"settings": {}} | run | fields))
    (folder / "results.jsonl").write_bytes(b"".join(msgspec.json.encode(result) + b"\n" for result in results))
    return folder


def check(folder, sources, findings, confirmed=True):
    for result in read_results(folder):
        if result.source in sources:
            save_correction(folder, result, findings, confirmed=confirmed)


def write_blocks(path, **corners):
    """Each block is a square of 0.001 degrees, given by its south-west corner's longitude and latitude."""
    features = [
        {
            "type": "Feature",
            "properties": {"Block": name},
            "geometry": {
                "type": "Polygon",
                "coordinates": [
                    [[x + dx / 1000, y + dy / 1000] for dx, dy in ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))]
                ],
            },
        }
        for name, (x, y) in corners.items()
    ]
    write_json(path, {"type": "FeatureCollection", "features": features})
    return path


def write_table(path, *rows, header="block,tree,date,disease,grade"):
    path.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return path


def analysed(*sources, scale=None, control=None, date_order=None, columns=None, fill=None, blanks=None, **placing):
    """The figures, without writing any output."""
    from pomoscope.surveys.analysis import SurveyInput, analyse
    from pomoscope.surveys.placing import Placer
    from pomoscope.surveys.tables.reader import TableOptions

    folders, tables = ([path for path in sources if path.is_dir() == wanted] for wanted in (True, False))
    placer = Placer(folders, date_order=date_order, control=control, **placing)
    options = TableOptions(
        scale=scale and load_any_scale(scale),
        columns=columns or {},
        fill=fill or {},
        blanks=blanks,
        date_order=date_order,
    )
    return analyse(SurveyInput(folders, tables, placer, options), control)


def rows_of(survey, disease=None):
    return [tally.row for tally in survey.tallies if disease in (None, tally.row.disease)]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
