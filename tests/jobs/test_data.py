import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support.labelled import LINE, contents, make, texture, voc_xml, yolo
from typer.testing import CliRunner

from pomoscope.cli.app import build_app
from pomoscope.datasets.read import read_dataset
from pomoscope.datasets.split import assign
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.data import check_data, convert_data, data_statistics, data_template, split_data


@pytest.fixture(scope="module")
def orchard(tmp_path_factory):
    """Forty photos on ten trees. One in five has rust, and the last is the first mirrored."""
    files = {"classes.txt": "healthy\nrust"}
    for index in range(40):
        photo = ImageOps.mirror(texture(0)) if index == 39 else index
        files |= {f"images/{index}.jpg": photo, f"labels/{index}.txt": f"{int(index % 5 == 1)} 0.25 0.5 0.25 0.5"}
    files["trees.csv"] = "Photo,Tree\n" + "".join(f"{index}.jpg,{index // 4}\n" for index in range(40))
    return make(tmp_path_factory.mktemp("orchard"), files)


def splits(out):
    return {sample.path.stem: sample.split for sample in read_dataset(out).samples}


def run(*arguments):
    return CliRunner().invoke(build_app(), ["data", *map(str, arguments)])


def test_a_split_is_seeded_stratified_and_free_of_leaks(orchard, tmp_path):
    before = contents(orchard)
    first, again, other = (split_data(orchard, out=tmp_path / str(n), shares=(2, 1, 1), seed=n // 2) for n in range(3))
    assert splits(first.out) == splits(again.out) != splits(other.out)
    assert first.counts.photos == {"train": 20, "val": 10, "test": 10}
    assert first.counts.classes[1].labels == {"train": 4, "val": 2, "test": 2}
    assert splits(first.out)["0"] == splits(first.out)["39"]
    assert check_data(first.out).ok
    assert contents(orchard) == before


def test_named_groups_stay_together(orchard, tmp_path):
    result = run("split", orchard, "--out", tmp_path, "--group-by", "tree", "--photo-list", orchard / "trees.csv")
    assert result.exit_code == 0
    found = splits(tmp_path)
    assert all(found[str(index)] == found[str(index // 4 * 4)] for index in range(40))
    assert set(found.values()) == {"train", "val", "test"}


def test_the_day_comes_from_exif(tmp_path):
    root = make(tmp_path / "set", {f"{index}.xml": voc_xml() for index in range(6)})
    for index in range(6):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2026:06:0{1 + index // 2} 0{index}:00:00"
        texture(index).save(root / f"{index}.jpg", exif=exif)
    found = splits(split_data(root, out=tmp_path / "out", group_by=["date"]).out)
    assert [found[name] for name in "024"] == [found[name] for name in "135"]
    assert len(set(found.values())) == 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group_by": ["tree"]}, "has no tree"),
        ({"group_by": ["folder"]}, "only 1 group"),
        ({"shares": (0, 1, 1)}, "no split"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(orchard, tmp_path, options, cause):
    with pytest.raises(PomoscopeError, match=cause):
        split_data(orchard, out=tmp_path, **options)


def test_nothing_is_written_inside_the_dataset(orchard):
    with pytest.raises(PomoscopeError, match="inside the dataset"):
        convert_data(orchard, out=orchard / "coco", format="coco")


@given(st.lists(st.integers(1, 30), min_size=3, max_size=40), st.integers(0, 9))
def test_every_split_gets_about_its_share(sizes, seed):
    shares = np.array([0.7, 0.15, 0.15])
    got = np.bincount(assign(np.array(sizes, float)[:, None], shares, seed), sizes, 3)
    assert got.all()
    assert np.abs(got - shares * sum(sizes)).max() <= 2 * max(sizes)


def test_offline_copies_follow_their_original(orchard, tmp_path):
    out = split_data(orchard, out=tmp_path / "out", offline_copies=True, format="voc").out
    samples = {sample.path.stem: sample for sample in read_dataset(out).samples}
    original, flipped, noisy = (samples[name] for name in ("7", "7-flip", "7-noise"))
    assert len(samples) == 120
    assert len({(sample.split, sample.group) for sample in (original, flipped, noisy)}) == 1
    assert [sample.labels[0].box[::2] for sample in (original, flipped, noisy)] == [(20, 60), (100, 140), (20, 60)]
    pixels = [np.asarray(Image.open(sample.path), float) for sample in (original, flipped, noisy)]
    assert np.abs(pixels[0] - pixels[1][:, ::-1]).mean() < 4 < np.abs(pixels[0] - pixels[2]).mean()
    assert check_data(out).ok


def test_check_lists_every_fault_and_fails(tmp_path):
    assert run("check", yolo(tmp_path)).exit_code == 0
    result = run("check", yolo(tmp_path, "7 0.5 0.5 0.1 0.1\n" * 30), "--json")
    assert result.exit_code == 1
    assert [fault["line"] for fault in json.loads(result.stdout)["faults"]] == list(range(1, 31))


def test_statistics_keep_class_names_as_text(tmp_path):
    root = yolo(tmp_path / "set", **{"data.yaml": r"names: ['=1+1', '<b>$\x$']"})
    report = data_statistics(root, out=tmp_path / "out")
    assert report.counts.classes[1].sizes == {"small": 0, "medium": 1, "large": 0}
    assert "&lt;b&gt;" in report.out.read_text(encoding="utf-8")
    assert "'=1+1" in (tmp_path / "out/classes.csv").read_text(encoding="utf-8")
    assert len(list((tmp_path / "out/figures").glob("*.pdf"))) == 5


@pytest.mark.parametrize(("name", "classes", "diseases"), [("dtf", 4, 2), ("iia", 7, 7), ("iia-organs", 12, 7)])
def test_a_template_starts_a_dataset(tmp_path, name, classes, diseases):
    assert run("template", name, "--out", tmp_path).exit_code == 0
    dataset = read_dataset(make(tmp_path, {"a.jpg": 0, "a.txt": LINE}))
    assert (len(dataset.categories), len({category.disease for category in dataset.categories})) == (classes, diseases)
    with pytest.raises(PomoscopeError, match="not be overwritten"):
        data_template(name, out=tmp_path)
