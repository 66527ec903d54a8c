import json

import pytest
from msgspec.structs import replace
from PIL import Image
from support.models import GREEN, RED, colour_model, paint
from support.videos import backdrop
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from pomoscope.datasets.check import check_dataset
from pomoscope.datasets.read import read_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.corrections import export_corrections
from pomoscope.jobs.detect import detect
from pomoscope.results.corrections import save_correction
from pomoscope.results.edits import Edit, apply_edits
from pomoscope.results.reading import read_results, read_run


@pytest.fixture
def reviewed(tmp_path):
    """Nine photos of a leaf with rust. Of these, 0 became scab, 1 unknown, 2 is half done and 8 was not looked at."""
    (tmp_path / "photos").mkdir()
    for n in range(9):
        pixels = backdrop(256, 192, seed=n)
        pixels[30:110, 10 + 15 * n : 90 + 15 * n] = paint((80, 80), [((20, 20, 40, 40), RED)], GREEN)
        Image.fromarray(pixels).save(tmp_path / f"photos/{n}.png")
    out = detect(tmp_path / "photos", model=colour_model(tmp_path / "m", examiner=True), out=tmp_path / "results").out
    for n, result in enumerate(list(read_results(out))[:8]):
        disease = {0: "scab", 1: "unknown"}.get(n, "rust")
        save_correction(out, result, [replace(result.findings[0], disease=disease)], confirmed=n != 2)
    return out


def test_the_command_writes_a_dataset_that_train_accepts(reviewed, tmp_path):
    reply = CliRunner().invoke(build_app(), ["corrections", str(reviewed), "--out", str(tmp_path / "data"), "--json"])
    assert json.loads(reply.stdout)["classes"] == ["healthy", "rust", "other", "leaf_scab"]
    dataset = check_dataset(tmp_path / "data")
    assert dataset.split("train") and dataset.split("val")
    samples = sorted(dataset.samples, key=lambda sample: sample.path.name)
    assert [[label.category for label in sample.labels] for sample in samples] == [[3], []] + [[1]] * 6
    assert [sample.complete for sample in samples] == [True, False, False] + [True] * 5


@pytest.mark.parametrize("format", ["yolo", "voc", "coco"])
@pytest.mark.parametrize("recorded", [True, False], ids=["now", "0.2.0"])
def test_labels_carry_peoples_grades_and_never_the_models_masks_or_areas(reviewed, tmp_path, format, recorded):
    results = list(read_results(reviewed))
    changes = {4: {"grade": "severe"}, 5: {"area_pct": 2}, 6: {"box": (0, 150, 30, 190), "area_pct": None}}
    for n, change in changes.items():
        (f,) = results[n].findings
        edit = replace(Edit(box=f.box, organ="leaf", disease="rust", grade=f.grade, area_pct=f.area_pct), **change)
        (finding,) = apply_edits(results[n], [edit], read_run(reviewed))
        save_correction(
            reviewed, results[n], [finding if recorded else replace(finding, edited=(), area_estimated=False)]
        )
    dataset = read_dataset(export_corrections(reviewed, out=tmp_path / "data", format=format).out)
    labels = [sample.labels[0] for sample in sorted(dataset.samples, key=lambda sample: sample.path.name)[2:7]]
    assert [(label.origin, label.grade, label.area_pct) for label in labels] == [
        ("model", None, None),
        ("confirmed", None, None),
        ("corrected", "severe", None),
        ("corrected", "light", 2),
        ("drawn", "moderate", None),
    ]
    assert not any(label.outline or label.lesions for label in labels)


def test_another_tools_grade_and_origin_do_not_stop_a_dataset(reviewed, tmp_path):
    out = export_corrections(reviewed, out=tmp_path / "data", format="coco").out
    for path in out.glob("annotations/*.json"):
        document = json.loads(path.read_bytes())
        document["annotations"] = [each | {"grade": 3, "origin": [0, 0]} for each in document["annotations"]]
        path.write_text(json.dumps(document))
    assert {(label.grade, label.origin) for s in read_dataset(out).samples for label in s.labels} == {("3", None)}


def test_moved_photos_are_found_and_changed_ones_refused(reviewed, tmp_path):
    moved = (tmp_path / "photos").rename(tmp_path / "moved")
    with pytest.raises(PomoscopeError, match=r"0\.png: the file is gone"):
        export_corrections(reviewed, out=tmp_path / "a")
    assert export_corrections([reviewed, reviewed], out=tmp_path / "a", photos=moved, format="coco").photos == 8
    with pytest.raises(PomoscopeError, match="already holds files"):
        export_corrections(reviewed, out=tmp_path / "a", photos=moved)
    (moved / "3.png").write_bytes((moved / "4.png").read_bytes())
    with pytest.raises(PomoscopeError, match=r"3\.png: has changed"):
        export_corrections(reviewed, out=tmp_path / "b", photos=moved)
    assert not (tmp_path / "b").exists()
