import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image
from support.models import GREEN, RED, paint

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.records import Category
from pomoscope.training.augment.crops import Crops
from pomoscope.training.augment.scene import UNLABELLED_WEIGHT
from pomoscope.training.augment.scenes import Scenes
from pomoscope.training.detector_task import DetectorTask
from pomoscope.training.recipe import load_recipe
from pomoscope.training.task import draw_chances

SAME_COLOURS = {"hue": 0, "saturation": 0, "value": 0, "harsh": 0}
LEAF, SPOT = (60, 30, 180, 120), (90, 50, 130, 80)
seeds = st.integers(0, 2**32)


def ring(box):
    x0, y0, x1, y1 = np.add(box, (0.5, 0.5, -0.5, -0.5)).tolist()
    return [[x0, y0, x1, y0, x1, y1, x0, y1]]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("augment") / "leaf.png"
    Image.fromarray(paint((240, 160), [(LEAF, GREEN), (SPOT, RED)])).save(path)
    label = Label(category=0, box=LEAF, outline=ring(LEAF), lesions=ring(SPOT))
    return Sample(path=path, name=path.name, width=240, height=160, labels=[label], complete=False)


def near(pixels, colour):
    return np.abs(pixels.astype(int) - colour).max(2) < 70


@given(seed=seeds, closing=st.booleans())
def test_boxes_stay_on_their_organs(sample, seed, closing):
    recipe = load_recipe("field", imgsz=128, mosaic=0.5, paste=0, **SAME_COLOURS)
    scene = Scenes([sample], np.ones(1), recipe)(0, np.random.default_rng(seed), closing=closing)
    coloured = np.ptp(scene.pixels.astype(int), axis=2) > 80
    assert len(scene.boxes) == 1 or not closing
    for x0, y0, x1, y1 in scene.boxes.round().astype(int):
        assert coloured[y0:y1, x0:x1].mean() > 0.75


@given(seed=seeds)
def test_every_pasted_organ_gets_a_box(sample, seed):
    recipe = load_recipe("field", imgsz=128, mosaic=0, paste=1, scale=0, **SAME_COLOURS)
    scene = Scenes([sample], np.ones(1), recipe)(0, np.random.default_rng(seed), closing=False)
    unboxed = np.abs(scene.pixels.astype(int) - GREEN).max(2) < 3
    for x0, y0, x1, y1 in scene.boxes.round().astype(int):
        unboxed[max(y0 - 1, 0) : y1 + 1, max(x0 - 1, 0) : x1 + 1] = False
    # A blurred scene is background by design, and keeps the colour of the leaf that it showed.
    assert not unboxed.any() or (scene.background == 1).all()


@given(seed=seeds)
def test_the_boxes_of_a_crowd_frame_its_organs(sample, seed):
    recipe = load_recipe("field", imgsz=192, crowds=1, **SAME_COLOURS)
    scene = Scenes([sample], np.ones(1), recipe)(0, np.random.default_rng(seed), closing=False)
    leaf = near(scene.pixels, GREEN) | near(scene.pixels, RED)
    assert len(scene.boxes) >= 2
    assert np.mean([leaf[y0:y1, x0:x1].mean() for x0, y0, x1, y1 in scene.boxes.round().astype(int)]) > 0.45


def test_a_crowd_region_is_not_background(sample):
    crowded = replace(sample, complete=True, crowds=[Label(category=0, box=(0, 0, 50, 50))])
    background = Scenes([crowded], np.ones(1), load_recipe("quick", imgsz=256)).plain(crowded).background
    assert (background[1, 1], background[1, -1]) == (0, 1)


def test_the_rest_of_a_partly_labelled_photo_is_hardly_background(sample):
    background = Scenes([sample], np.ones(1), load_recipe("quick", imgsz=256)).plain(sample).background
    assert background[1, 1] == pytest.approx(UNLABELLED_WEIGHT)
    assert background[10, 15] == background[-1, -1] == 1


@given(seed=seeds)
def test_a_crops_masks_follow_its_pixels(sample, seed):
    recipe = load_recipe("examiner", imgsz=128, paste=0, **SAME_COLOURS)
    crop = Crops([(sample, sample.labels[0])], [Category("rust", "leaf", "rust")], recipe)(
        0, np.random.default_rng(seed)
    )
    assert crop.lesions.sum() == pytest.approx(near(crop.pixels, RED).sum(), rel=0.12)
    assert near(crop.pixels, RED)[crop.lesions > 0.9].mean() > 0.9
    assert 100 * crop.lesions.sum() / crop.organ.sum() == pytest.approx(100 * 1200 / 10800, rel=0.2)


def test_a_decoy_is_shown_as_background_on_trays_too(sample):
    decoy = replace(sample, labels=[], decoys=sample.labels, split="train")
    dataset = Dataset(root=sample.path.parent, categories=[Category("healthy", "leaf", "healthy")], samples=[decoy])
    recipe = load_recipe("field", imgsz=128, crowds=0.5, **SAME_COLOURS)
    task = DetectorTask(dataset, "yolo11n", recipe, pretrained=False)
    pictures, _, categories, background = task.batch([0] * 8, 0, np.random.default_rng(0))
    assert all(near(picture, GREEN).any() for picture in pictures.numpy())
    assert (categories < 0).all() and (background.amax((1, 2)) == 1).all()


def test_full_balance_evens_classes_and_their_sources():
    kinds = [("rust", "lab")] * 90 + [("rust", "field")] * 9 + [("scab", "field")]
    chances = draw_chances(kinds, 1)
    assert [chances[:90].sum(), chances[90:99].sum(), chances[99]] == pytest.approx([0.25, 0.25, 0.5])
    assert draw_chances(kinds, 0) == pytest.approx([0.01] * 100)
