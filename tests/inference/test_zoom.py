import numpy as np
import pytest
from msgspec.structs import replace
from support.models import GREEN, RED, colour_model, paint, write_photo

from pomoscope.boxes import Detections, iou
from pomoscope.card import Search, Zoom, read_card, write_card
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.detector import Detector
from pomoscope.inference.zoom import _joined


@pytest.fixture(scope="module")
def analyser(tmp_path_factory):
    folder = colour_model(tmp_path_factory.mktemp("model"), examiner=True, imgsz=192)
    card = read_card(folder)
    write_card(folder, replace(card, detector=replace(card.detector, search=Search(zoom=Zoom()))))
    return Analyser(folder)


@pytest.fixture
def looks(monkeypatch):
    """The long side of each picture that the detector is given."""
    sides, detect = [], Detector.__call__

    def counted(self, pixels, confidence, longest):
        sides.append(longest)
        return detect(self, pixels, confidence, longest)

    monkeypatch.setattr(Detector, "__call__", counted)
    return sides


def tray(columns, rows, side, step):
    """Every other leaf has rust on a twenty-fifth of it."""
    corners = [(100 + step * column, 100 + step * row) for row in range(rows) for column in range(columns)]
    leaves = [(x, y, x + side, y + side) for x, y in corners]
    spots = [(x + 0.4 * side, y + 0.4 * side, x + 0.6 * side, y + 0.6 * side) for x, y in corners[::2]]
    return leaves, [*((box, GREEN) for box in leaves), *((box, RED) for box in spots)]


def test_a_close_up_takes_one_look_and_one_decoding(analyser, tmp_path, looks):
    photo = analyser.read(write_photo(tmp_path / "a.jpg", [((600, 500, 3000, 2400), GREEN)], (4000, 3000)))
    assert [finding.disease for finding in analyser(replace(photo, larger=pytest.fail))] == ["healthy"]
    assert looks == [192]


@pytest.mark.parametrize(("columns", "rows", "size"), [(8, 6, (4000, 3000)), (14, 1, (6800, 400))], ids=["tray", "row"])
def test_small_leaves_are_all_found_and_get_the_pixels_that_they_need(analyser, tmp_path, columns, rows, size):
    leaves, shapes = tray(columns, rows, 210, 470)
    findings = analyser(write_photo(tmp_path / "a.jpg", shapes, size, quality=95))
    assert len(findings) == len(leaves)
    assert iou(np.array(leaves), np.array([finding.box for finding in findings])).max(1).min() > 0.6
    areas = [finding.area_pct for finding in findings if finding.disease == "rust"]
    assert areas == pytest.approx([4] * (len(leaves) // 2), abs=1.2)


def test_a_leaf_too_small_to_judge_is_unknown_not_absent(analyser):
    leaves, shapes = tray(4, 3, 36, 120)
    assert [finding.disease for finding in analyser(paint((640, 480), shapes))] == ["unknown"] * len(leaves)


def test_an_empty_picture_takes_two_looks(analyser, looks):
    assert analyser(paint((1600, 1200), [])) == []
    assert looks == [192, 384]


def test_a_patch_of_a_leaf_goes_and_so_does_a_box_around_several():
    def boxes(*rows):
        table = np.array(rows, np.float32)
        return Detections(table[:, :4], table[:, 4], np.zeros(len(rows), int))

    members = [(200 + x, 0, 230 + x, 30, 0.8) for x in (0, 35, 70)]
    coarse = boxes((0, 0, 100, 100, 0.9), (200, 0, 300, 100, 0.4))
    found = _joined(coarse, boxes((10, 10, 40, 40, 0.6), *members), Zoom(), 0.5)
    assert found.boxes[:, 0].tolist() == [0, 200, 235, 270]
