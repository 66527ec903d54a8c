"""The models in the box. Rendered leaves check that they run and make sense, not how accurate they are."""

import numpy as np
import pytest

import pomoscope
from pomoscope.boxes import iou
from pomoscope.card import BUNDLED, bundled_names, read_card
from pomoscope.rendering.scenes import render_scene
from recipes.scoring import naming, papers, seen

NAMES = ["lesions", "mosaic", "orchard"]


def test_the_box_holds_three_documented_models_in_under_60_mb():
    assert bundled_names() == NAMES
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*.*")) < 57e6  # the code and the font need the rest
    for name in NAMES:
        card = read_card(BUNDLED / name)
        assert card.name == name
        assert card.results and card.sources and "non-commercial" in card.terms
        assert any("Valsa canker" in limit for limit in card.limits)


def test_the_papers_networks_are_as_published():
    assert pomoscope.describe_model("mosaic").parameters == 2_471_264
    assert read_card(BUNDLED / "lesions").detector.arch == "yolo11n-iia"


def test_orchard_names_and_measures_each_rendered_leaf():
    scene = render_scene([("healthy", 0), ("mosaic", 20), ("rust", 4)], background="paper", seed=1)
    findings = pomoscope.Analyser()(scene.pixels)
    overlaps = iou(np.array([leaf.box for leaf in scene.truth]), np.array([finding.box for finding in findings]))
    for leaf, row in zip(scene.truth, overlaps, strict=True):
        finding = findings[row.argmax()]
        assert row.max() > 0.7
        assert finding.disease == leaf.disease
        assert finding.area_pct == pytest.approx(leaf.area_pct, rel=0.5)
        assert (finding.grade == "healthy") == (leaf.disease == "healthy")


@pytest.mark.parametrize("name", NAMES)
def test_a_blank_picture_has_no_disease(name):
    findings = pomoscope.Analyser(name)(np.full((480, 640, 3), 200, np.uint8))
    assert {finding.disease for finding in findings} <= {"unknown"}


@pytest.mark.parametrize(
    ("name", "sets", "labels", "organs", "figure"),
    [
        ("mosaic", seen.LEAF_SETS[:3], ("mosaic", "healthy"), papers.largest, "mosaic_against_healthy"),
        ("orchard", seen.LEAF_SETS, (), naming.labelled, "leaves"),
    ],
)
def test_a_card_states_what_its_model_does_on_real_photos(shared, name, sets, labels, organs, figure):
    analyser = pomoscope.Analyser(name)
    photos = seen.look(analyser, shared / "data", sets, "test", labels)
    stated = analyser.card.results[figure]
    assert len(photos) == stated["photos"]
    # Processors without bf16 round differently.
    assert naming.recalls(organs(photos))["mean_recall"].value == pytest.approx(
        stated["mean_recall"]["value"], abs=0.025
    )
