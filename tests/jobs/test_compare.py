import csv
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from filelock import FileLock
from support.labelled import LINE, contents, make

from pomoscope.errors import PomoscopeError
from pomoscope.evaluation import cost
from pomoscope.jobs import compare as job
from pomoscope.jobs import compared_models, compared_runs
from pomoscope.jobs.evaluate import evaluate
from pomoscope.report import comparison as report
from pomoscope.report.comparison import write_comparison
from pomoscope.report.epochs import read_history
from pomoscope.training.recipe import Recipe

ARCHS = ["yolo11n", "dtf-yolo11n"]
OPTIONS = {"recipe": Recipe(imgsz=64, epochs=1, batch=2), "seeds": 1, "resamples": 20}


@pytest.fixture(scope="module", autouse=True)
def one_round_of_timing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cost, "ROUNDS", 1)
        yield


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    files = {"classes.txt": "healthy\nlight\nmoderate\nsevere"}
    for index, split in enumerate(["train", "val", "test"] * 2):
        files |= {f"{split}/{index}.jpg": index, f"{split}/{index}.txt": LINE}
    return make(tmp_path_factory.mktemp("my_set"), files)


@pytest.fixture(scope="module")
def finished(dataset, tmp_path_factory):
    return job.compare(dataset, ARCHS, out=tmp_path_factory.mktemp("compare"), **OPTIONS)


@pytest.fixture
def out(finished, tmp_path, monkeypatch):
    """A copy of the finished comparison, which is neither timed nor drawn again."""
    monkeypatch.setattr(compared_models, "measure_costs", lambda models, _: [cost.Cost(1, 1)] * len(models))
    monkeypatch.setattr(report, "write_comparison", lambda *_: None)
    return shutil.copytree(Path(finished.report).parent, tmp_path / "out")


def test_the_tables_hold_accuracy_and_cost(finished, dataset):
    folder = Path(finished.report).parent
    rows = list(csv.DictReader((folder / "comparison.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["arch"], row["start"]) for row in rows] == [(arch, "random") for arch in ARCHS]
    assert rows[1]["parameters"] == "2471264"
    assert all(float(rows[1][column]) > 0 for column in ("gflops", "file_mb", "latency_ms", "memory_mb"))
    assert [bool(row["map50_difference"]) for row in rows] == [False, True]
    assert "| dtf-yolo11n | random |" in (folder / "comparison.md").read_text(encoding="utf-8")
    assert r"my\_set" in (folder / "comparison.tex").read_text(encoding="ascii")
    assert float(rows[1]["frames_per_s"]) == pytest.approx(1000 / finished.entries[1].latency_ms, abs=0.001)
    drawn = {path.stem for path in folder.glob("figures/*.pdf")}
    assert drawn >= {"side-by-side", "confusion", "training", "losses", "ap-by-class", "speed"}
    assert {"precision", "recall"} <= read_history(folder / "runs/yolo11n/seed-0")[0].keys()
    alone = evaluate(dataset, model=folder / "runs/yolo11n/seed-0", resamples=0)
    assert finished.entries[0].accuracy["ap50"].by_seed == [pytest.approx(alone.map50)]


def test_a_rerun_does_only_what_is_missing_and_a_failure_spares_the_rest(dataset, out, monkeypatch):
    asked = []

    def train(data, *, arch, **_):
        asked.append(arch)
        raise RuntimeError("out of memory")

    monkeypatch.setattr(compared_runs, "train", train)
    result = job.compare(dataset, [*ARCHS, "yolo11s"], out=out, **OPTIONS)
    assert asked == ["yolo11s"]
    assert [entry.arch for entry in result.entries] == ARCHS
    assert result.failed == {"yolo11s, seed 0": "out of memory"}


def test_a_trained_model_joins_the_architectures(dataset, out):
    result = job.compare(dataset, ARCHS[:1], models=[out / "runs/yolo11n/seed-0"], out=out, **OPTIONS)
    trained, given = result.entries
    assert (given.arch, given.start, given.parameters) == ("seed-0", "already trained", trained.parameters)
    assert given.accuracy["ap50"].difference.value == pytest.approx(0)


KILLED_WHILE_SAVING = """
import os, sys
from pomoscope import compare
from pomoscope.training import checkpoint
from pomoscope.training.recipe import Recipe

def save_file(tensors, path, metadata):
    path.write_bytes(b"half of a checkpoint")
    os.kill(os.getpid(), 9)

checkpoint.save_file = save_file
compare(sys.argv[1], sys.argv[3:], out=sys.argv[2], recipe=Recipe(imgsz=64, epochs=1, batch=2), seeds=1)
"""


def test_a_full_disk_and_a_kill_lose_no_finished_run(dataset, out, full_disk):
    done, unfinished = (out / "runs" / arch / "seed-0" for arch in ARCHS)
    before, names = contents(done), set(contents(out))
    shutil.rmtree(unfinished)
    with pytest.raises(PomoscopeError, match="the disk is full"), full_disk(100):
        job.compare(dataset, ARCHS, out=out, **OPTIONS)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, dataset, out, *ARCHS], check=False)
    assert (killed.returncode, len(list(unfinished.glob(".partial-*")))) == (-9, 1)
    result = job.compare(dataset, ARCHS, out=out, **OPTIONS)
    assert ([entry.arch for entry in result.entries], result.failed) == (ARCHS, {})
    assert contents(done) == before
    assert set(contents(out)) == names


def test_differences_are_paired_by_photo_and_widened_by_seeds(dataset, out, monkeypatch):
    def difference(*found):
        """Each run, seed by seed and the baseline first, finds the leaf in the photos listed for it."""
        for number, photos in enumerate(found):
            run = out / "runs" / ARCHS[number % 2] / f"seed-{number // 2}"
            if not run.exists():
                shutil.copytree(run.with_name("seed-0"), run)
            rows = [{"image_id": photo, "category_id": 2, "bbox": [60, 30, 40, 60], "score": 1} for photo in photos]
            make(run, {"predictions.json": rows})
        result = job.compare(dataset, ARCHS, out=out, **OPTIONS | {"seeds": 2})
        return msgspec.structs.astuple(result.entries[1].accuracy["recall"].difference)

    assert difference([2], [2], [2], [2]) == (0, None, None)  # unpaired, it would vary with the photos
    assert difference([], [2, 5], [], [2, 5]) == (1, None, None)
    monkeypatch.setattr(report, "write_comparison", write_comparison)
    assert difference([], [2, 5], [], []) == (0.5, -1, 1)
    rows = csv.DictReader((out / "comparison.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [bool(row["map50_difference_high"]) for row in rows] == [False, True]


def test_other_settings_and_a_second_process_are_refused(dataset, out):
    with pytest.raises(PomoscopeError, match="differs in recipe"):
        job.compare(dataset, ARCHS, out=out, epochs=2, **OPTIONS)
    with FileLock(out / ".lock"), pytest.raises(PomoscopeError, match="another comparison is using it"):
        job.compare(dataset, ARCHS, out=out, **OPTIONS)
    with pytest.raises(PomoscopeError, match="Did you mean"):
        job.compare(dataset, ["yolo11nn"], out=out, **OPTIONS)


def test_a_cluster_on_loopback_gives_the_same_run(dataset, out):
    from distributed import LocalCluster

    predictions = out / "runs/yolo11n/seed-0/predictions.json"
    weights = predictions.parent / "model/detector.safetensors"
    local = weights.read_bytes(), predictions.read_bytes()
    shutil.rmtree(predictions.parent)
    options = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        result = job.compare(dataset, ARCHS[:1], out=out, scheduler=cluster.scheduler_address, **OPTIONS)
    assert not result.failed
    assert (weights.read_bytes(), predictions.read_bytes()) == local
