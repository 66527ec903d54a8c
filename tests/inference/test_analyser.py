import numpy as np
import pytest
from support.models import BLUE, GREEN, RED, YELLOW, colour_model, paint, write_photo

from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.media.masks import fill_rings
from pomoscope.records import Category


@pytest.fixture(scope="module")
def analyser(tmp_path_factory):
    return Analyser(colour_model(tmp_path_factory.mktemp("model")))


def test_nothing_in_view(analyser):
    assert analyser(paint((256, 192), [])) == []


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
def test_findings_come_largest_first_in_full_size_pixels(analyser, tmp_path, engine):
    leaves = [((2000, 400, 2600, 1000), GREEN), ((300, 600, 1500, 2100), YELLOW)]
    findings = Analyser(analyser.folder, engine=engine)(write_photo(tmp_path / "a.jpg", leaves, (3200, 2400)))
    assert [(f.organ, f.disease, f.grade, f.area_pct) for f in findings] == [
        ("leaf", "mosaic", "light", None),
        ("leaf", "healthy", "healthy", None),
    ]
    np.testing.assert_allclose([f.box for f in findings], [leaves[1][0], leaves[0][0]], atol=40)


def test_confidence_for_one_call(analyser):
    pixels = paint((256, 192), [((40, 40, 120, 120), RED)])
    assert len(analyser(pixels[:, ::-1])) == 1
    assert analyser(pixels, confidence=0.99) == []
    with pytest.raises(PomoscopeError, match="0 to 1"):
        analyser(pixels, confidence=50)


@pytest.mark.parametrize("pixels", [np.zeros((9, 9)), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8), None])
def test_wrong_arrays_are_described(analyser, pixels):
    with pytest.raises(PomoscopeError, match="but got"):
        analyser(pixels)


def test_area_decides_the_grade(tmp_path, analyser):
    leaves = [((100, 100, 1100, 900), GREEN), ((300, 300, 700, 500), RED), ((1300, 100, 1900, 700), GREEN)]
    photo = write_photo(tmp_path / "a.png", [*leaves, ((1300, 1000, 1700, 1400), BLUE)], (2048, 1536))
    model = colour_model(tmp_path / "model", examiner=True)
    rust, healthy, other = Analyser(model)(photo)
    assert (rust.disease, rust.grade, rust.lesion_count) == ("rust", "moderate", 1)
    assert rust.area_pct == pytest.approx(10, abs=1)
    rows, columns = np.nonzero(fill_rings(rust.lesions, (1536, 2048)))
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == pytest.approx(leaves[1][0], abs=15)
    assert (healthy.grade, healthy.area_pct) == ("healthy", 0)
    assert (other.disease, other.grade, other.area_pct) == ("unknown", None, None)
    assert Analyser(model, scale="horsfall-barratt")(photo)[0].grade == "6-12%"
    with pytest.raises(PomoscopeError, match="measures no area"):
        Analyser(analyser.folder, scale="horsfall-barratt")


def test_lesion_models_tile_large_photos_and_find_each_lesion_once(tmp_path):
    categories = [Category("canker", "trunk", "valsa_canker"), Category("spot", "leaf", "frogeye")]
    model = colour_model(tmp_path / "model", categories=categories, unit="lesion")
    # Steps of 97 put many of them across the edges of tiles.
    tiny = [(x, y, x + 40, y + 40) for x in range(20, 2000, 97) for y in (400, 500)]
    large = (300, 800, 1500, 1400)
    photo = write_photo(tmp_path / "a.png", [(large, GREEN), *((box, YELLOW) for box in tiny)], (2048, 1536))
    assert len(Analyser(model, tile=0)(photo)) == 1
    canker, *spots = Analyser(model)(photo)
    assert (canker.organ, canker.grade) == ("trunk", None)
    np.testing.assert_allclose(canker.box, large, atol=20)
    assert len(spots) == len(tiny)
    np.testing.assert_allclose(sorted((f.box for f in spots), key=lambda b: (b[0] // 97, b[1])), tiny, atol=6)


def test_a_class_that_names_only_an_organ_is_no_disease(tmp_path):
    analyser = Analyser(colour_model(tmp_path, categories=[Category("leaf", "leaf")]))
    (finding,) = analyser(paint((256, 192), [((40, 30, 120, 100), GREEN)]))
    assert (finding.organ, finding.disease, finding.grade, finding.category) == ("leaf", "unknown", None, "leaf")
