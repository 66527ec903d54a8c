import contextlib
import json
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from support.labelled import BOX, LINE, coco_document, contents, make, texture, voc_xml, yolo

from pomoscope.datasets.check import check_dataset
from pomoscope.datasets.read import inspect_dataset, read_dataset
from pomoscope.datasets.write import write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.severity import labelled_area
from pomoscope.records import Category

fuzzing = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)


def boxes(path):
    dataset = read_dataset(path)
    return [(dataset.categories[label.category].name, label.box) for s in dataset.samples for label in s.labels]


def faults(path):
    return [(f.kind, f.file, f.line) for f in inspect_dataset(path).faults if f.severity == "fault"]


@pytest.mark.parametrize(
    "line",
    [
        LINE,
        "\ufeff" + LINE,
        LINE.replace("\n", "\r\n"),
        LINE.replace(" ", "\t"),
        f"\n\n{LINE}\n \n",
        LINE.replace(" ", ","),
        LINE.replace(" ", ", "),
        LINE.replace(".", ","),
        LINE.replace(".", ",").replace(" ", ";"),
        LINE.encode("utf-16"),
        LINE * 2,
        "1.0 5e-1 0.5 0.25 0.5",
        "1 0.375 0.25 0.625 0.25 0.5 0.75",
    ],
)
def test_yolo_labels_as_people_save_them(tmp_path, line):
    assert boxes(yolo(tmp_path, line)) == [("rust", BOX)]


def test_polygons_mix_with_boxes_and_a_slight_overshoot_is_clipped(tmp_path):
    assert boxes(yolo(tmp_path, f"{LINE}0 0 0 1.0001 0 0.5 0.5")) == [("rust", BOX), ("healthy", (0, 0, 160, 60))]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("1 80 60 40 60", "pixels"),
        ("2 0.5 0.5 0.2 0.2", "class_range"),
        ("-1 0.5 0.5 0.2 0.2", "class_range"),
        ("nan 0.5 0.5 0.2 0.2", "class_range"),
        ("1 0.5 0.5 0.2 0.2 0.93", "predictions"),
        ("1 0.5 nan 0.2 0.2", "not_a_number"),
        ("1 0.1 0.1 0.5 nan 0.2 0.6", "not_a_number"),
        ("rust 0.5 0.5 0.2 0.2", "not_a_number"),
        ("1 0.5 0.5", "columns"),
        ("1 0.1 0.2 0.6 0.9", "past_edge"),
        ("1 0.5 0.5 0 0.2", "empty_box"),
        ("0 0.5 0.5 0.25 0.5", "two_classes"),
        ("0 0.501 0.5 0.25 0.5", "two_classes"),
    ],
)
def test_a_bad_line_is_named_and_stops_the_reading(tmp_path, line, kind):
    assert faults(yolo(tmp_path, f"{LINE}\n{line}")) == [(kind, "labels/a.txt", 3)]
    with pytest.raises(PomoscopeError, match=r"labels/a\.txt, line 3"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"labels/classes.txt": "rust\nhealthy"}, ("class_order", "labels/classes.txt", 1)),
        ({"images/b.jpg": 1}, ("missing_labels", "images/b.jpg", None)),
        ({"labels/b.txt": LINE}, ("orphan_labels", "labels/b.txt", None)),
        ({"images/a.png": 1}, ("name_clash", "labels/a.txt", None)),
        ({"images/b.jpg": b"", "labels/b.txt": LINE}, ("unreadable", "images/b.jpg", None)),
    ],
)
def test_files_that_do_not_pair_up(tmp_path, more, expected):
    assert faults(yolo(tmp_path, **more)) == [expected]


def test_labels_in_a_folder_with_no_photos_are_orphans_too(tmp_path):
    assert faults(yolo(tmp_path, **{"labels/lost/b.txt": LINE})) == [("orphan_labels", "labels/lost/b.txt", None)]


def test_a_background_photo_needs_an_empty_file_or_consent(tmp_path):
    yolo(tmp_path, **{"images/b.jpg": 1, "labels/b.txt": ""})
    assert len(read_dataset(tmp_path).samples) == 2
    make(tmp_path, {"images/c.jpg": 2, "data.yaml": "names: [a, b]\nmissing_labels: background"})
    assert [len(sample.labels) for sample in read_dataset(tmp_path).samples] == [1, 0, 0]


def test_odd_names_endings_and_nesting(tmp_path):
    files = {
        "classes.txt": "健康\n锈病\n",
        "images/train/果园 [1]/叶.JPG": 0,
        "images/train/._a.jpg": b"x",
    }
    make(tmp_path, files | {"labels/train/果园 [1]/叶.TXT": LINE, "images/val/b.jfif": 1, "images/val/b.txt": LINE})
    dataset = read_dataset(tmp_path)
    assert [(s.split, s.labels[0].box) for s in dataset.samples] == [("train", BOX), ("val", BOX)]
    assert dataset.categories[1] == Category("锈病", "leaf", "rust")


def test_text_in_an_old_encoding_is_refused_not_guessed(tmp_path):
    with pytest.raises(PomoscopeError, match=r"classes\.txt: not UTF-8"):
        read_dataset(yolo(tmp_path, **{"classes.txt": "健康\n锈病".encode("gbk")}))


def test_nothing_in_a_dataset_is_written_or_run(tmp_path):
    marker = tmp_path / "ran"
    description = f"names: [a, b]\ndownload: open({str(marker)!r}, 'w')\nx: !!python/object/apply:os.mkdir ['{marker}']"
    root = yolo(tmp_path / "set", **{"data.yaml": description, "images/a.npy": b"mine", "labels.cache": b"cos\n"})
    with (root / "images/a.jpg").open("ab") as photo:
        photo.write(b"a motion photo's video")
    before = contents(tmp_path)
    for path in (*before, root, root / "images", root / "labels"):
        path.chmod(0o555)
    assert len(check_dataset(root).samples) == 1
    assert contents(tmp_path) == before
    assert not marker.exists()


def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path):
    label = yolo(tmp_path) / "labels/a.txt"
    assert boxes(tmp_path)[0][0] == "rust"
    stat = label.stat()
    label.write_text("0" + LINE[1:])
    os.utime(label, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert boxes(tmp_path)[0][0] == "healthy"


def split_folders(root, description):
    files = {
        f"{split}/{name}": content
        for split in ("train", "valid")
        for name, content in (("images/a.jpg", 0), ("labels/a.txt", LINE))
    }
    return make(root, files | {"data.yaml": f"names: [healthy, rust]\n{description}"}) / "data.yaml"


@pytest.mark.parametrize(
    "description",
    [
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images",
        "path: .\ntrain: train/images\nval: valid\ntest:",
        "path: /moved/away\ntrain: train\\images\nval: [valid/images]",
        "train: train.txt\nval: valid",
    ],
)
def test_yaml_paths_are_resolved_against_the_yaml(tmp_path, description):
    path = split_folders(make(tmp_path / "set", {"train.txt": "./train/images/a.jpg"}), description)
    assert [sample.split for sample in read_dataset(path).samples] == ["train", "val"]


def test_a_path_that_could_mean_two_datasets_is_refused(tmp_path):
    split_folders(tmp_path, "")
    with pytest.raises(PomoscopeError, match="could mean"):
        read_dataset(split_folders(tmp_path / "set", "train: ../train/images\nval: ../valid/images"))


def test_no_file_reaches_outside_its_folder(tmp_path):
    yolo(tmp_path / "other")
    photo = tmp_path / "other/images/a.jpg"
    files = {
        "a/data.yaml": f"names: [a, b]\ntrain: {photo.parent}",
        "b/data.yaml": "names: [a, b]\npath: ../other\ntrain: images",
        "c/data.yaml": "names: [a, b]\ntrain: list.txt",
        "c/list.txt": str(photo),
        "d/boxes.json": coco_document(file_name="../other/images/a.jpg"),
        "e/boxes.json": coco_document(file_name=str(photo)),
    }
    make(tmp_path, files)
    for folder in "abcde":
        assert not inspect_dataset(tmp_path / folder).samples
        assert faults(tmp_path / folder)


def test_the_yaml_says_what_classes_mean(tmp_path):
    description = """
names: {1: '010', 0: no}
classes:
  no: {disease: healthy, organ: trunk}
  010: {disease: canker, organ: trunk, grade: bad}
unit: lesion
scale: {name: mine, kind: visual, grades: [{name: clean, score: 0}, {name: bad, score: 5}]}
"""
    dataset = read_dataset(yolo(tmp_path, **{"data.yaml": description}))
    assert dataset.categories == [
        Category("no", "trunk", "healthy", "clean"),
        Category("010", "trunk", "canker", "bad"),
    ]
    assert (dataset.unit, dataset.scale.grades[1].score) == ("lesion", 5)


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        ("names: {0: a, 2: b}", "gap"),
        ("names: {0: a, 0: b}", "twice"),
        ("names: [a, b]\nnc: 3", "`nc` is 3"),
        ("names: [a, b]\nclasses: {a: {grade: bad}}", "scale"),
        ("names: [a, b]\nclasses: {c: {organ: leaf}}", "not among"),
        ("names: [a, b]\nformat_version: 2", "newer"),
        ("names: " + "[" * 5000, "not a dataset YAML"),
        ("#" * 2**20 + "\nnames: [a]", "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_yaml_is_refused(tmp_path, description, cause):
    with pytest.raises(PomoscopeError, match=cause):
        read_dataset(yolo(tmp_path, **{"data.yaml": description}))


def test_voc_with_image_sets_and_classes_matched_by_name(tmp_path):
    files = {"Annotations/a.xml": voc_xml("Grey spot"), "Annotations/b.xml": voc_xml("grey_spot", size=(0, 0))}
    files |= {
        "JPEGImages/a.jpg": 0,
        "JPEGImages/b.png": 1,
        "ImageSets/Main/train.txt": "a",
        "ImageSets/Main/val.txt": "b",
    }
    assert boxes(make(tmp_path, files)) == [("Grey spot", BOX)] * 2
    assert [sample.split for sample in read_dataset(tmp_path).samples] == ["train", "val"]


@pytest.mark.parametrize(
    ("xml", "kind", "line"),
    [
        (voc_xml(box=(100, 30, 60, 90)), "empty_box", 3),
        (voc_xml(box=(0.1, 0.1, 0.5, 0.5)), "shares", 3),
        (voc_xml(box=(60, "", 100, 90)), "not_a_number", 3),
        (voc_xml(name=""), "class_range", 3),
        (voc_xml(size=(320, 240)), "wrong_size", None),
        (voc_xml()[:-5], "unreadable", None),
        ('<!DOCTYPE a [<!ENTITY e "rust">]>' + voc_xml("&e;"), "unreadable", None),
    ],
)
def test_voc_faults(tmp_path, xml, kind, line):
    assert faults(make(tmp_path, {"a.jpg": 0, "a.xml": xml})) == [(kind, "a.xml", line)]


def test_labels_drawn_before_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    texture(0).save(tmp_path / "a.jpg", exif=exif)
    assert faults(make(tmp_path, {"a.xml": voc_xml()})) == [("rotated", "a.xml", None)]
    assert boxes(make(tmp_path, {"a.xml": voc_xml(size=(120, 160))})) == [("rust", BOX)]
    assert faults(make(tmp_path, {"b.json": coco_document()}) / "b.json") == [("rotated", "b.json", None)]


def test_two_formats_in_one_folder_need_a_choice(tmp_path):
    make(tmp_path, {"a.jpg": 0, "a.xml": voc_xml("scab"), "a.txt": LINE, "classes.txt": "healthy\nrust"})
    with pytest.raises(PomoscopeError, match="format: voc"):
        read_dataset(tmp_path)
    assert boxes(make(tmp_path, {"data.yaml": "format: voc"})) == [("scab", BOX)]


@pytest.mark.parametrize(
    ("labels", "photos"),
    [
        ("annotations/instances_{}2017.json", "{}2017/a.jpg"),
        ("annotations/instances_{}.json", "images/{}/a.jpg"),
        ("{}/_annotations.coco.json", "{}/a.jpg"),
    ],
)
def test_coco_files_for_each_split_match_classes_by_name(tmp_path, labels, photos):
    documents = {"train": coco_document(), "val": coco_document([{"category_id": 1}], names=("Rust", "healthy"))}
    for split, document in documents.items():
        make(tmp_path, {labels.format(split): document, photos.format(split): 0})
    assert boxes(tmp_path) == [("rust", BOX)] * 2
    assert [sample.split for sample in read_dataset(tmp_path).samples] == ["train", "val"]
    assert [sample.split for sample in read_dataset(tmp_path / labels.format("val")).samples] == [None]


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"category_id": 9}, "class_range"),
        ({"second_category_id": 9}, "class_range"),
        ({"image_id": 9}, "orphan_labels"),
        ({"bbox": [60, 30, 150, 110]}, "past_edge"),
        ({"bbox": [0.1, 0.1, 0.5, 0.5]}, "bad_shape"),
        ({"bbox": [1, 2, 3]}, "bad_shape"),
        ({"area_pct": 120}, "bad_shape"),
        ({"segmentation": [[1, 2, 3]]}, "bad_shape"),
        ({"segmentation": {"size": [10**6, 10**6], "counts": [1]}}, "bad_shape"),
        ({"segmentation": {"size": [120, 160], "counts": [-1, 10**30]}}, "bad_shape"),
    ],
)
def test_coco_faults_name_the_annotation(tmp_path, change, kind):
    (fault,) = inspect_dataset(make(tmp_path, {"a.jpg": 0, "b.json": coco_document([change])})).faults
    assert (fault.kind, fault.cause.split(":")[0]) == (kind, "annotation 1")


def test_tabs_pasted_spaces_and_nan_are_read_as_meant(tmp_path):
    description = "names:\n\t0:\xa0healthy\n\t1: grey\xa0spot\nunit: Lesion"
    assert boxes(yolo(tmp_path / "a", **{"data.yaml": description})) == [("grey spot", BOX)]
    document = coco_document([{"area_pct": float("nan")}], names=("healthy", "rust\0"))
    assert boxes(make(tmp_path / "b", {"a.jpg": 0, "b.json": document})) == [("rust", BOX)]
    assert faults(make(tmp_path / "b", {"b.json": coco_document(names=("", "rust"))})) == [("class_range", ".", None)]


def test_run_lengths_become_an_outline_and_back(tmp_path):
    from pycocotools import mask as oracle

    from pomoscope.media.masks import fill_rings

    mask = np.zeros((120, 160), np.uint8, order="F")
    mask[30:90, 60:100], mask[40:50, 70:80] = 1, 0
    encoded = {"size": [120, 160], "counts": oracle.encode(mask)["counts"].decode()}
    dataset = read_dataset(make(tmp_path, {"a.jpg": 0, "b.json": coco_document([{"segmentation": encoded}])}))
    assert (fill_rings(dataset.samples[0].labels[0].outline, mask.shape) == mask).all()
    written = write_dataset(dataset, tmp_path / "out", "coco") / "annotations/instances_default.json"
    assert json.loads(written.read_bytes())["annotations"][0]["segmentation"] == encoded


def square(x0, y0, x1, y1, category):
    return {
        "category_id": category,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]],
    }


def test_lesion_polygons_join_the_organ_around_them(tmp_path):
    shapes = [
        square(0, 0, 100, 100, 2),
        square(110, 0, 150, 50, 1),
        square(10, 10, 50, 50, 3),
        square(30, 10, 60, 50, 3),
    ]
    names = ("healthy", "rust", "lesion")
    dataset = read_dataset(make(tmp_path, {"a.jpg": 0, "b.json": coco_document(shapes, names)}))
    assert [category.name for category in dataset.categories] == ["healthy", "rust"]
    assert [labelled_area(label) for label in dataset.samples[0].labels] == [pytest.approx(20, abs=0.6), 0]
    make(tmp_path, {"b.json": coco_document([*shapes, square(120, 100, 130, 110, 3)], names)})
    assert faults(tmp_path) == [("stray_lesion", "b.json", None)]
    assert len(boxes(make(tmp_path, {"b.json": coco_document(shapes, names) | {"unit": "lesion"}}))) == 4


def test_a_folder_takes_splits_from_its_photo_list_but_a_bare_file_does_not(tmp_path):
    make(tmp_path, {"images/a.jpg": 0, "b.json": coco_document(), "photos.csv": "File;Split;Group\nA.jpg;Test;t1\n"})
    assert [(s.split, s.group) for s in read_dataset(tmp_path).samples] == [("test", "t1")]
    assert read_dataset(tmp_path / "b.json").samples[0].split is None


def test_the_shared_sets_read(shared):
    for path in (shared / "data").glob("*/boxes.json"):
        assert len(boxes(path)) == len(json.loads(path.read_text())["annotations"])


def read_or_refuse(path):
    with contextlib.suppress(PomoscopeError):
        for sample in read_dataset(path).samples:
            for x0, y0, x1, y1 in (label.box for label in sample.labels):
                assert 0 <= x0 < x1 <= sample.width
                assert 0 <= y0 < y1 <= sample.height


NUMBERS = st.floats() | st.floats(0, 1) | st.integers(-1, 200) | st.integers()
VALUES = st.recursive(
    NUMBERS | st.none() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=6), max_leaves=8
)


@fuzzing
@given(st.binary(max_size=40) | st.lists(NUMBERS, max_size=9).map(lambda row: " ".join(map(str, [1, *row]))))
def test_fuzzed_yolo_labels(tmp_path, line):
    read_or_refuse(yolo(tmp_path, line))


@fuzzing
@given(
    st.sampled_from(["names", "train", "path", "classes", "scale", "nc", "unit"]), VALUES.map(json.dumps) | st.text()
)
def test_fuzzed_yaml(tmp_path, key, value):
    start = "" if key == "names" else "names: [a, b]\n"
    read_or_refuse(yolo(tmp_path, **{"data.yaml": f"{start}{key}: {value}"}))


@fuzzing
@given(st.text(max_size=8), st.tuples(*[NUMBERS] * 4), st.just((160, 120)) | st.tuples(NUMBERS, NUMBERS))
def test_fuzzed_voc(tmp_path, name, box, size):
    read_or_refuse(make(tmp_path, {"a.jpg": 0, "a.xml": voc_xml(name, box, size)}))


@fuzzing
@given(
    st.dictionaries(
        st.sampled_from(["bbox", "segmentation", "lesions", "area", "category_id", "iscrowd"]),
        VALUES | st.fixed_dictionaries({"size": st.just([120, 160]), "counts": VALUES}),
        max_size=2,
    ),
    st.dictionaries(st.sampled_from(["file_name", "width", "split", "group"]), VALUES, max_size=1),
)
def test_fuzzed_coco(tmp_path, annotation, image):
    read_or_refuse(make(tmp_path, {"a.jpg": 0, "b.json": coco_document([annotation], **image)}) / "b.json")
