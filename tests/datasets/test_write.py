import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support.labelled import BOX, make

from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.datasets.read import inspect_dataset, read_dataset
from pomoscope.datasets.write import WRITERS, write_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.records import Category, Grade, Scale

CATEGORIES = [
    Category("锈病 <&>", "fruit", "rust", "bad"),
    Category("null", None, "rot"),
    Category("scab", None, "scab"),
    Category("unused", "trunk", "canker"),
]
SCALE = Scale("mine", "visual", (Grade("clean", 0), Grade("bad", 3)), "a book")
RICH = Label(
    category=0,
    box=BOX,
    second_category=2,
    outline=[[60, 30, 100, 30, 80, 90]],
    lesions=[[70, 40, 80, 40, 75, 50]],
    area_pct=4.2,
    difficult=True,
    area=1200,
)


def dataset_in(root, *samples):
    make(root, {"photo.jpg": 0})
    defaults = {"path": root / "photo.jpg", "width": 160, "height": 120, "labels": [RICH]}
    samples = [Sample(**defaults | {"name": f"{index}.jpg"} | own) for index, own in enumerate(samples)]
    return Dataset(root=root, categories=CATEGORIES, samples=samples, unit="lesion", scale=SCALE)


def essence(dataset):
    samples = sorted(dataset.samples, key=lambda sample: Path(sample.name).name)
    photos = [replace(s, name=Path(s.name).name, path=s.path.read_bytes()) for s in samples]
    return dataset.categories, dataset.unit, dataset.scale, photos


@st.composite
def labels(draw):
    x, y, width, height = (draw(st.integers(200, 5000)) / 100 for _ in range(4))
    plain = Label(category=draw(st.integers(0, 2)), box=(x, y, round(x + width, 2), round(y + height, 2)))
    return draw(st.sampled_from([[], [plain], [plain, RICH], [replace(plain, lesions=[])]]))


SAMPLES = st.fixed_dictionaries(
    {
        "labels": labels(),
        "split": st.sampled_from([None, "train", "val", "test"]),
        "group": st.sampled_from([None, "Tree 1"]),
        "source": st.sampled_from([None, "phone"]),
        "complete": st.booleans(),
        "crowds": st.sampled_from([[], [Label(category=1, box=(0, 0, 9, 9))]]),
    }
)


@settings(max_examples=20)
@given(st.lists(SAMPLES, min_size=1, max_size=3), st.permutations(list(WRITERS)))
def test_a_chain_of_conversions_loses_nothing(samples, formats):
    with tempfile.TemporaryDirectory() as folder:
        dataset = original = dataset_in(Path(folder), *samples)
        for format in formats:
            dataset = read_dataset(write_dataset(dataset, Path(folder) / format, format))
            assert essence(dataset) == essence(original)


@pytest.mark.parametrize("format", WRITERS)
def test_clashing_and_hostile_names_stay_apart_and_inside(tmp_path, format):
    names = [
        "a.jpg",
        "A.png",
        "train/a.jpg",
        "x/a.jpg",
        "../../b.jpg",
        "/c.jpg",
        "classes.jpg",
        "labels/a.jpg",
        "test2/d.jpg",
        " e.jpg",
    ]
    out = write_dataset(dataset_in(tmp_path, *({"name": name} for name in names)), tmp_path / "out", format)
    assert [(sample.labels, sample.split) for sample in read_dataset(out).samples] == [([RICH], None)] * len(names)
    assert {path.name for path in tmp_path.iterdir()} == {"photo.jpg", "out"}


def test_pycocotools_opens_what_is_written(tmp_path):
    from pycocotools.coco import COCO

    out = write_dataset(dataset_in(tmp_path, {"split": "val"}), tmp_path / "out", "coco")
    coco = COCO(out / "annotations/instances_val.json")
    assert coco.loadAnns(coco.getAnnIds(iscrowd=False))[0]["bbox"] == [60, 30, 40, 60]
    assert (out / "images/val" / coco.imgs[1]["file_name"]).is_file()


def test_an_edited_label_file_outranks_the_details(tmp_path):
    out = write_dataset(dataset_in(tmp_path, {}), tmp_path / "out", "yolo")
    make(out, {"labels/default/0.txt": "0 0.2 0.2 0.1 0.1"})
    reading = inspect_dataset(out)
    assert [fault.kind for fault in reading.faults] == ["stale_details"]
    assert reading.dataset().samples[0].labels == [Label(category=0, box=(24, 18, 40, 30))]


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(tmp_path):
    dataset = dataset_in(tmp_path, {}, {"path": tmp_path / "gone.jpg"})
    with pytest.raises(PomoscopeError, match="not be overwritten"):
        write_dataset(dataset, tmp_path, "coco")
    with pytest.raises(FileNotFoundError):
        write_dataset(dataset, tmp_path / "out", "coco")
    assert [path.name for path in tmp_path.iterdir()] == ["photo.jpg"]


def test_version_1_still_reads(tmp_path):
    shutil.copytree(Path(__file__).parent / "samples/version-1", tmp_path / "set")
    dataset = read_dataset(make(tmp_path / "set", {"images/default/0.jpg": 0}))
    assert essence(dataset) == essence(dataset_in(tmp_path, {"group": "tree 1", "complete": False}))
