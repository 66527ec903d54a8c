"""The files of LabelMe, X-AnyLabeling, CVAT and FiftyOne, and what must not go unread."""

import base64
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.labelled import BOX, LINE, coco_document, make, yolo

from pomoscope.datasets.read import inspect_dataset, read_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.data import split_data
from pomoscope.media.masks import fill_rings

CORNERS = [[60, 30], [100, 30], [100, 90], [60, 90]]
CVAT_BOX = '<box label="rust" xtl="60.00" ytl="30.00" xbr="100.00" ybr="90.00" z_order="0"/>'
RUNS = {"size": [120, 160], "counts": [60 * 120 + 30, *[60, 60] * 39, 60, 30 + 60 * 120]}  # BOX, filled


def labelme(*shapes, **more):
    shapes = [{"label": "rust", "group_id": None, "flags": {}} | shape for shape in shapes]
    return {
        "shapes": shapes,
        "imagePath": "..\\old.jpg",
        "imageData": None,
        "imageWidth": 160,
        "imageHeight": 120,
    } | more


def cvat(*shapes, more=""):
    labels = "".join(f"<label><name>{name}</name></label>" for name in ("healthy", "rust", "lesion"))
    image = f'<image id="0" name="a.jpg" subset="Validation" width="160" height="120">\n{"".join(shapes)}</image>'
    return f"<annotations><meta><task><labels>{labels}</labels></task></meta>{image}{more}</annotations>"


def png(mask):
    Image.fromarray(mask.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def only_label(root, files):
    dataset = read_dataset(make(root, {"images/a.jpg": 0} | files))
    ((label,),) = (sample.labels for sample in dataset.samples)
    assert dataset.categories[label.category].disease == "rust"
    return label


def kinds(root):
    return [(fault.kind, fault.severity) for fault in inspect_dataset(root).faults]


@pytest.mark.parametrize(
    ("shape", "box", "outlined"),
    [
        ({"shape_type": "rectangle", "points": [[100, 30], [60, 90]]}, BOX, False),
        ({"shape_type": "rectangle", "points": CORNERS, "score": None, "attributes": {}}, BOX, False),
        ({"points": CORNERS}, BOX, True),
        ({"shape_type": "rotation", "points": CORNERS, "direction": 0}, BOX, True),
        ({"shape_type": "circle", "points": [[80, 60], [92, 76]]}, (60, 40, 100, 80), True),
        ({"shape_type": "mask", "points": [[60, 30], [99, 89]], "mask": png(np.ones((60, 40)))}, BOX, True),
    ],
)
def test_labelme_shapes(tmp_path, shape, box, outlined):
    label = only_label(tmp_path, {"images/a.json": labelme(shape)})
    assert (label.box, bool(label.outline)) == (box, outlined)


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (CVAT_BOX, BOX),
        (CVAT_BOX.replace("z_order=", 'rotation="90.00" z_order='), (50, 40, 110, 80)),
        ('<polygon label="rust" points="60.00,30.00;100.00,30.00;80.00,90.00"/>', BOX),
        ('<ellipse label="rust" cx="80" cy="60" rx="20" ry="30"/>', BOX),
        ('<mask label="rust" rle="0, 2400" left="60" top="30" width="40" height="60"/>', BOX),
    ],
)
def test_cvat_shapes(tmp_path, shape, box):
    assert only_label(tmp_path, {"annotations.xml": cvat(shape)}).box == box
    dataset = read_dataset(tmp_path / "annotations.xml")
    assert ([c.name for c in dataset.categories], dataset.samples[0].split) == (["healthy", "rust"], "val")


def test_cvat_turns_clockwise(tmp_path):
    label = only_label(tmp_path, {"annotations.xml": cvat(CVAT_BOX.replace("z_order=", 'rotation="90" z_order='))})
    assert label.outline[0][:2] == [110, 40]  # the top left corner is now the top right


@given(seed=st.integers(0, 1000))
def test_masks_come_back_pixel_for_pixel(tmp_path_factory, seed):
    mask = np.random.default_rng(seed).random((7, 11)) < 0.6
    runs = np.diff([0, *np.flatnonzero(np.diff(mask.ravel(), prepend=False)), mask.size])
    drawn = f'<mask label="rust" rle="{", ".join(map(str, runs))}" left="20" top="5" width="11" height="7"/>'
    shape = {"shape_type": "mask", "points": [[20, 5], [30, 11]], "mask": png(mask)}
    for files in ({"annotations.xml": cvat(drawn)}, {"images/a.json": labelme(shape)}):
        filled = fill_rings(only_label(tmp_path_factory.mktemp("set"), files).outline, (120, 160))
        assert (filled[5:12, 20:31] == mask).all() and filled.sum() == mask.sum()


def test_grouped_parts_are_one_leaf_and_lesions_join_it(tmp_path):
    parts = [[[60, 30], [100, 30], [80, 55]], [[60, 90], [100, 90], [80, 65]]]
    shapes = [{"points": part, "group_id": 0} for part in parts]
    spot = {"label": "lesion", "points": [[75, 35], [85, 35], [80, 40]], "group_id": 0}
    label = only_label(tmp_path, {"labels/a.json": labelme(*shapes, spot)})
    assert (label.box, len(label.outline), len(label.lesions)) == (BOX, 2, 1)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"images/a.json": labelme({"shape_type": "point", "points": [[9, 9]]})}, "shape 1: a point .* nothing"),
        ({"images/a.json": labelme({"points": [[9, 9], [20, 20]]})}, "three points"),
        ({"images/a.json": labelme({"shape_type": "mask", "points": CORNERS, "mask": "AAAA"})}, "mask is damaged"),
        ({"images/a.json": labelme(imageWidth=120, imageHeight=160)}, "EXIF"),
        ({"images/a.json": labelme(), "images/b.jpg": 1}, r"no \.json label file"),
        ({"images/a.json": labelme(), "images/b.jpg": 1, "images/b.json": "{"}, "broken JSON"),
        ({"images/a.json": labelme({"points": CORNERS}), "data.yaml": "names: [scab]"}, "'rust' is unknown"),
        ({"annotations.xml": cvat(more='<track id="0" label="rust"/>')}, "CVAT for images"),
        ({"annotations.xml": cvat(CVAT_BOX.replace("60.00", "x"))}, "line 2: its points are not"),
        ({"annotations.xml": cvat('<mask label="rust" rle="0, 9e9" left="0" top="0" width="9" height="1e9"/>')}, "fit"),
        ({"annotations.xml": cvat(more='<image name="gone.jpg"/>')}, "gone.jpg is not in the dataset"),
    ],
)
def test_faults_are_named(tmp_path, files, message):
    with pytest.raises(PomoscopeError, match=message):
        read_dataset(make(tmp_path, {"images/a.jpg": 0} | files))


def test_a_format_that_is_only_read_is_split_into_coco(tmp_path):
    files = {f"{index}.jpg": index for index in range(8)}
    make(tmp_path / "set", files | {f"{index}.json": labelme({"points": CORNERS}) for index in range(8)})
    reading = inspect_dataset(split_data(tmp_path / "set", out=tmp_path / "split").out)
    assert (reading.format, sum(len(s.labels) for s in reading.samples.values() if s.labels[0].outline)) == ("coco", 8)


@pytest.mark.parametrize(
    ("mask", "others", "labels"),
    [({"attributes": {"occluded": False}}, 1, 2), ({}, 0, 1), ({}, 1, 1)],
    ids=["cvat", "nothing but masks", "a true crowd"],
)
def test_iscrowd_on_a_mask_is_no_crowd_when_cvat_set_it(tmp_path, mask, others, labels):
    annotations = [{"iscrowd": 1, "segmentation": RUNS} | mask, *[{"bbox": [1, 1, 20, 20]}] * others]
    make(tmp_path, {"a.jpg": 0, "boxes.json": coco_document(annotations)})
    (sample,) = read_dataset(tmp_path).samples
    assert len(sample.labels) == labels == len(annotations) - len(sample.crowds)
    assert kinds(tmp_path) == [("unread", "warning")] * len(sample.crowds)


@pytest.mark.parametrize("keys", [("train", "validation"), ("Train", "Validation"), ("training", "valid")])
def test_splits_under_other_names(tmp_path, keys):
    files = {"images/one/a.jpg": 0, "images/two/b.jpg": 1, "labels/one/a.txt": LINE, "labels/two/b.txt": LINE}
    make(tmp_path, files | {"data.yaml": "names: [healthy, rust]\n{}: images/one\n{}: ./images/two/".format(*keys)})
    assert [sample.split for sample in read_dataset(tmp_path).samples] == ["train", "val"]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (
            {"data.yaml": "names: [a, b]\ntrain: images\nfold2: x", "x/b.jpg": 1, "x/b.txt": LINE},
            "x/b.txt: it is not read",
        ),
        ({"images/a.txt": LINE}, "images/a.txt: it is not read"),
        ({"data.yaml": "names: [a, b]\nformat: yolo", "images/a.json": labelme()}, "a.json: it is not read"),
        ({"data.yaml": "names: [healthy, mosiac]"}, "looks like mosaic"),
    ],
)
def test_every_command_says_what_it_left_unread(tmp_path, caplog, files, named):
    read_dataset(yolo(tmp_path, **files))
    assert named in caplog.text


def test_attributes_and_tags_are_mentioned_once(tmp_path):
    noted = CVAT_BOX.replace("/>", '><attribute name="grade">3</attribute></box>')
    make(tmp_path, {"a.jpg": 0, "annotations.xml": cvat(noted, *['<tag label="rust"/>'] * 2)})
    assert kinds(tmp_path) == [("unread", "warning")] * 2


@pytest.mark.parametrize("name", ["rust.", "Rust,", "锈病。", '"rust"', "rust_"])
def test_a_stray_sign_makes_no_new_disease(tmp_path, name):
    only_label(tmp_path, {"images/a.json": labelme({"label": name, "points": CORNERS})})
