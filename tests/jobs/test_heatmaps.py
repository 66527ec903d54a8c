import numpy as np
import pytest
from support.models import GREEN, RED, colour_model, paint, write_photo

from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.occlusion import explain
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.heatmaps import heatmaps

LEAF, SPOT = (64, 48, 192, 144), (80, 60, 104, 84)


def test_a_detectors_heat_lies_on_the_leaf(tmp_path):
    found = explain(Analyser(colour_model(tmp_path)), paint((256, 192), [((100, 80, 130, 104), GREEN)]))
    assert found.name == "healthy" and found.heat[92, 115] > 1
    assert np.abs(found.heat[:40]).max() < 0.01
    assert found.without_background == pytest.approx(found.confidence, abs=0.01)


def test_an_examiners_heat_lies_on_the_lesion(tmp_path):
    found = explain(Analyser(colour_model(tmp_path, examiner=True)), paint((256, 192), [(LEAF, GREEN), (SPOT, RED)]))
    y, x = np.unravel_index(found.heat.argmax(), found.heat.shape)
    assert found.name == "rust" and SPOT[0] <= x <= SPOT[2] and SPOT[1] <= y <= SPOT[3]


def test_a_photo_without_findings_has_a_row_and_nothing_is_overwritten(tmp_path):
    write_photo(tmp_path / "photos/bare.png", [])
    model, out = colour_model(tmp_path / "mine"), tmp_path / "out"
    (row,) = heatmaps(tmp_path / "photos", models=[model], out=out).rows
    assert (row.photo, row.model, row.finding, row.confidence) == ("bare.png", "mine", None, None)
    assert (out / "figures/heatmaps.pdf").is_file()
    with pytest.raises(PomoscopeError, match="not be overwritten"):
        heatmaps(tmp_path / "photos", models=[model], out=out)
