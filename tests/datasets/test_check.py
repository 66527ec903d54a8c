import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageOps
from support.labelled import LINE, make, texture, yolo
from support.models import GREEN, YELLOW, paint

from pomoscope.datasets import copies
from pomoscope.datasets.check import check_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.data import check_data

SIZE = (320, 240)


def noisy(image):
    return Image.fromarray(
        (image + np.random.default_rng(0).normal(0, 20, (240, 320, 3))).clip(0, 255).astype(np.uint8)
    )


EDITS = {
    "same": lambda image: image,
    "halved": lambda image: image.reduce(2),
    "stretched": lambda image: image.resize((300, 300)),
    "mirrored": ImageOps.mirror,
    "quarter turn": lambda image: image.rotate(90, expand=True),
    "tilted": lambda image: image.rotate(12, Image.Resampling.BILINEAR),
    "mirrored and tilted": lambda image: ImageOps.mirror(image).rotate(40, Image.Resampling.BILINEAR),
    "noisy": noisy,
    "darker": lambda image: ImageEnhance.Brightness(image).enhance(0.7),
}


def across(root, train, val):
    files = {"classes.txt": "healthy\nrust"}
    for split, images in (("train", train), ("val", val)):
        for index, image in enumerate(images):
            files |= {f"{split}/{index}.jpg": image, f"{split}/{index}.txt": LINE}
    return make(root, files)


@pytest.mark.parametrize("edit", EDITS)
def test_a_copy_across_splits_stops_training(tmp_path, edit):
    photos = [texture(seed, SIZE) for seed in range(12)]
    across(tmp_path, photos[:10], [*photos[10:], EDITS[edit](photos[3])])
    with pytest.raises(PomoscopeError, match=r"has 1 fault:\n  val/2\.jpg: .* copy of train/3\.jpg"):
        check_dataset(tmp_path)


def test_a_second_shot_is_only_a_warning(tmp_path):
    scene = texture(0, (340, 260))
    report = check_data(across(tmp_path, [scene.crop((0, 0, *SIZE))], [scene.crop((6, 3, 326, 243))]))
    assert report.ok
    assert "lookalike_across_splits" in [warning.kind for warning in report.warnings]


def test_plain_shapes_that_merely_resemble_each_other_are_not_copies(tmp_path):
    shapes = [((100, 60, 220, 180), GREEN), ((100, 60, 220, 180), YELLOW), ((90, 50, 230, 190), GREEN)]
    first, *others = (Image.fromarray(paint(SIZE, [shape])) for shape in shapes)
    assert check_data(across(tmp_path, [first], others)).ok


def test_many_copies_in_each_split_do_not_hide_each_other(tmp_path):
    report = check_data(across(tmp_path, [texture(0, SIZE)] * 12, [noisy(texture(0, SIZE))] * 12))
    assert [fault.kind for fault in report.faults] == ["copy_across_splits"] * 12


def test_only_a_few_neighbours_of_each_photo_are_compared(monkeypatch):
    monkeypatch.setattr(copies, "MIN_CORRELATION", -np.inf)
    spectra = np.random.default_rng(0).normal(size=(500, copies.RINGS, copies.HARMONICS)).astype(np.complex64)
    assert len({pair[:2] for pair in copies.likely_pairs(spectra)}) <= 500 * copies.NEIGHBOURS


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=15))
def test_groups_are_the_connected_components(pairs):
    groups, expected = copies.Groups(12), list(range(12))
    for a, b in pairs:
        groups.join(a, b)
        joined = {expected[a], expected[b]}
        expected = [min(joined) if first in joined else first for first in expected]
    assert groups.firsts() == expected


def test_a_group_across_splits_and_a_cut_off_photo_are_faults(tmp_path):
    across(tmp_path, [0, 1], [2])
    cut = (tmp_path / "train/1.jpg").read_bytes()[:1500]
    make(tmp_path, {"photos.csv": "file,group\ntrain/0.jpg,oak\nval/0.jpg,oak", "train/1.jpg": cut})
    found = [(fault.kind, fault.file) for fault in check_data(tmp_path).faults]
    assert found == [("unreadable", "train/1.jpg"), ("group_across_splits", "val/0.jpg")]


def test_yolo_labels_on_a_turned_photo_and_an_absent_class_are_warned_of(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    texture(0).save(yolo(tmp_path) / "images/a.jpg", exif=exif)
    assert [warning.kind for warning in check_data(tmp_path).warnings] == ["absent_class", "maybe_rotated"]


def test_twelve_bit_data_in_a_sixteen_bit_file_is_warned_of(tmp_path):
    dim = Image.fromarray(np.asarray(texture(0).convert("L")).astype(np.uint16) * 16)
    report = check_data(make(tmp_path, {"a.png": dim, "a.txt": LINE.replace("1", "0"), "classes.txt": "rust"}))
    assert report.ok
    assert ["too dark" in warning.cause for warning in report.warnings] == [True]
