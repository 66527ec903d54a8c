import json

import pytest
from msgspec.structs import replace
from PIL import Image
from support.models import GREEN, RED, colour_model, paint
from support.videos import backdrop
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from pomoscope.datasets.check import check_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.corrections import export_corrections
from pomoscope.jobs.detect import detect
from pomoscope.results.corrections import save_correction
from pomoscope.results.reading import read_results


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
    assert samples[3].labels[0].lesions and samples[3].labels[0].area_pct == pytest.approx(6.25, abs=1.5)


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
