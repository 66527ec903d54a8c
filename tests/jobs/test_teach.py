"""Teaching, on painted leaves. Nothing here says anything about accuracy on real ones."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support.models import BLUE, GREEN, RED, YELLOW, colour_model, spotted_leaf, teachable_model, write_photo
from typer.testing import CliRunner

import pomoscope
from pomoscope import Analyser, PomoscopeError, WorseModel, detect, photos_to_review, read_results, teach, train
from pomoscope.card import ADJUSTMENT_FILE, EXAMPLES_FILE, MEMORY_FILE, read_card
from pomoscope.cli.app import build_app
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.phrases.voice import message
from pomoscope.records import Category
from pomoscope.results.corrections import save_correction
from pomoscope.results.edits import Edit, apply_edits
from pomoscope.results.reading import read_run
from pomoscope.surveys.audit import audit_progress, draw_audit

BARK, CANKER = (130, 100, 130), (30, 20, 20)
SPOTS = {"healthy": [], "rust": [RED], "yellow_spot": [YELLOW]}


def leaves(folder, look, seeds=range(100, 108)):
    return [
        write_photo(folder / f"{look}{seed}.png", spotted_leaf(seed + 7 * len(look), SPOTS[look])) for seed in seeds
    ]


def trunks(folder, diseased, seeds=range(200, 208)):
    paths = []
    for seed in seeds:
        (box, _), spot = spotted_leaf(seed + 50 * diseased, [CANKER])
        bark = [((0, 0, 256, 192), BARK), (box, np.add(BARK, 10 + seed % 9))]
        paths.append(write_photo(folder / f"{seed}.png", bark + [spot] * diseased))
    return paths


def said(model, paths):
    analyser = Analyser(model)
    return {tuple((finding.organ, finding.disease) for finding in analyser(path)) for path in paths}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return teachable_model(tmp_path_factory.mktemp("base") / "model")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    root = tmp_path_factory.mktemp("examples")
    leaves(root / "Yellow spot", "yellow_spot")
    leaves(root / "healthy", "healthy")
    return root


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    root = tmp_path_factory.mktemp("unseen")
    return {look: leaves(root / look, look, range(300, 303)) for look in SPOTS}


@pytest.fixture(scope="module")
def taught(model, examples, tmp_path_factory):
    return teach(examples, model=model, out=tmp_path_factory.mktemp("taught"))


def test_a_new_disease_is_named_and_graded_and_all_else_stays(model, taught, unseen, tmp_path):
    before, after = Analyser(model), Analyser(taught.model)
    assert said(model, unseen["yellow_spot"]) == {(("leaf", "healthy"),)}
    for path in unseen["yellow_spot"]:
        (finding,) = after(path)
        assert (finding.disease, finding.area_estimated) == ("yellow_spot", True)
        assert 0.5 < finding.area_pct < 6 and finding.grade and finding.outline
    other_plant = write_photo(tmp_path / "other.png", spotted_leaf(0, leaf=BLUE))
    for path in (*unseen["healthy"], *unseen["rust"], other_plant):
        (old,), (new,) = before(path), after(path)
        old.confidence = new.confidence
        assert old == new
    assert after.run.model_checksum != before.run.model_checksum


def test_the_report_has_each_class_before_and_after(taught):
    found = taught.assessment
    rows = [(row.name, row.new, row.examples, row.before, row.after) for row in found.classes]
    assert rows == [("healthy", False, 8, 1, 1), ("yellow_spot", True, 8, 0, 1)]
    assert (found.old_lost, found.old_to_new, found.suspects, found.worse) == (0, 0, [], [])
    assert [(row.name, row.after) for row in found.abstaining] == [("other", 1)]


def test_copies_cannot_vouch_for_each_other_and_a_wrong_label_is_named(model, examples, tmp_path):
    root = shutil.copytree(examples, tmp_path / "examples")
    leaves(root / "healthy", "rust", [1])
    for quality in (80, 90, 95):
        write_photo(root / "mixed" / f"{quality}.jpg", spotted_leaf(5, [RED, YELLOW]), quality=quality)
    found = teach(root, model=model, out=tmp_path / "out", even_if_worse=True).assessment
    mixed = next(row for row in found.classes if row.name == "mixed")
    assert (mixed.examples, mixed.groups, mixed.after, mixed.needs_more) == (3, 1, None, True)
    assert [(s.photo, s.labelled, s.looks_like) for s in found.suspects] == [("healthy/rust1.png", "healthy", "rust")]


def test_a_worse_model_is_written_only_when_asked_for(model, tmp_path):
    leaves(tmp_path / "blight", "rust", range(40))
    with pytest.raises(WorseModel, match="rust falls") as refusal:
        teach(tmp_path / "blight", model=model, out=tmp_path / "out")
    assert not (tmp_path / "out").exists() and refusal.value.report.model is None
    arguments = ["teach", tmp_path / "blight", "--model", model, "--out", tmp_path / "out", "--even-if-worse"]
    printed = CliRunner().invoke(build_app(), list(map(str, arguments))).output
    assert "Worse than before" in printed and "No example is a healthy leaf" in printed
    assert any("rust falls" in limit for limit in read_card(tmp_path / "out").limits)


def test_trunks_go_from_teaching_again_to_the_survey(taught, unseen, tmp_path):
    trunks(tmp_path / "examples/trunk/valsa_canker", True)
    with pytest.raises(PomoscopeError, match="trunk/healthy"):
        teach(tmp_path / "examples", model=taught.model, out=tmp_path / "model")
    shutil.copytree(tmp_path / "examples/trunk", tmp_path / "bare")
    with pytest.raises(PomoscopeError, match="as in trunk/valsa_canker"):
        teach(tmp_path / "bare", model=taught.model, out=tmp_path / "model")
    trunks(tmp_path / "examples/trunk/healthy", False)
    report = teach(tmp_path / "examples", model=taught.model, out=tmp_path / "model")
    assert (report.photos, report.earlier_photos) == (16, 16)
    assert {look: said(report.model, paths) for look, paths in unseen.items()} == {s: {(("leaf", s),)} for s in SPOTS}
    leaf_on_bark = write_photo(tmp_path / "leaf.png", [((0, 0, 256, 192), BARK), ((40, 30, 160, 150), GREEN)])
    assert said(report.model, [leaf_on_bark]) == {(("leaf", "healthy"),)}

    visit = tmp_path / "photos/north/2026-06-01"
    trunks(visit / "tree 1", True, [301]), trunks(visit / "tree 2", False, [302, 303, 304])
    leaves(visit / "tree 2", "rust", [1])
    detect([tmp_path / "photos"], model=report.model, out=tmp_path / "results")
    found = [f for result in read_results(tmp_path / "results") for f in result.findings if f.organ == "trunk"]
    assert [(f.disease, f.box, f.area_pct) for f in found[:2]] == [
        (disease, (0, 0, 256, 192), None) for disease in ("valsa_canker", "healthy")
    ]
    rows = pomoscope.survey([tmp_path / "results"], out=tmp_path / "survey").summary
    row = next(row for row in rows if (row.organ, row.disease) == ("trunk", "valsa_canker"))
    assert (row.units, row.diseased, row.incidence_pct, row.dsi, row.area_pct) == (4, 1, 25, None, None)


@pytest.mark.parametrize("unit", ["organ", "lesion"])
def test_boxes_teach_too_and_the_test_split_does_not(model, unseen, unit, tmp_path):
    categories = [Category("spot", None, "spot"), *(Category(f"trunk_{d}", "trunk", d) for d in ("healthy", "canker"))]
    labelled = []
    for seed in range(8):
        rectangles = spotted_leaf(seed, [YELLOW])
        labelled.append((write_photo(tmp_path / f"data/{seed}.png", rectangles), 0, rectangles[unit == "lesion"][0]))
    labelled += [
        (path, 1 + sick, (9, 9, 99, 99)) for sick in (0, 1) for path in trunks(tmp_path / f"data/{sick}", sick)
    ]
    samples = [
        Sample(path=path, name=str(path), width=256, height=192, labels=[Label(category=category, box=box)])
        for path, category, box in labelled
    ]
    samples[0].split = "test"
    dataset = Dataset(root=tmp_path / "data", categories=categories, samples=samples, unit=unit)
    report = teach(dataset, model=model, out=tmp_path / "out")
    assert report.photos == 23 and "test photos of data were left out" in str(report.notes[0])
    assert said(report.model, unseen["yellow_spot"]) == {(("leaf", "spot"),)}
    assert said(report.model, trunks(tmp_path / "new", True, [300])) == {(("trunk", "canker"),)}


def review(folder, sources):
    for result in list(read_results(folder)):
        if result.source in sources:
            disease = "yellow_spot" if "yellow" in result.source else "healthy"
            edits = [Edit(box=result.findings[0].box, organ="leaf", disease=disease)]
            save_correction(folder, result, apply_edits(result, edits, read_run(folder)))


@pytest.fixture
def results(model, tmp_path):
    for look in ("healthy", "yellow_spot"):
        leaves(tmp_path / "photos/north/2026-06-01", look, range(10))
    detect([tmp_path / "photos"], model=model, out=tmp_path / "results", pictures=False)
    return tmp_path / "results"


def test_an_audits_photos_do_not_teach(model, results, unseen, tmp_path):
    drawn = draw_audit(results, 5, seed=1).photos
    review(results, drawn)
    with pytest.raises(PomoscopeError, match="no photo outside the audit"):
        teach(results, model=model, out=tmp_path / "model")
    offered = [result.source for result in photos_to_review(results)]
    assert len(offered) == 15 and not set(offered) & set(drawn)
    review(results, offered)
    report = teach(results, model=model, out=tmp_path / "model")
    assert report.photos == 15 and report.notes[0] == message("teach.in_audit", n=5)
    assert said(report.model, unseen["yellow_spot"]) == {(("leaf", "yellow_spot"),)}
    detect([tmp_path / "photos"], model=report.model, out=results, again=True, pictures=False)
    assert audit_progress(results).checked == drawn and not photos_to_review(results)


@pytest.mark.parametrize("audit_first", [True, False])
def test_photos_that_taught_do_not_certify(model, results, audit_first, tmp_path):
    """Even when they reached `teach` as copies in class folders."""
    if audit_first:
        assert len(draw_audit(results, 20).photos) == 20
    shutil.copytree(
        tmp_path / "photos/north/2026-06-01",
        tmp_path / "yellow_spot",
        ignore=lambda _, names: [n for n in names if "healthy" in n],
    )
    report = teach(tmp_path / "yellow_spot", model=model, out=tmp_path / "model")
    detect([tmp_path / "photos"], model=report.model, out=results, again=True, pictures=False)
    drawn = draw_audit(results, 20).photos
    assert len(drawn) == 10 and all("healthy" in source for source in drawn)


def test_export_and_evaluate_know_a_taught_model(taught, examples, tmp_path):
    exported = pomoscope.export(taught.model, out=tmp_path / "exported").out
    assert Analyser(exported).run.model_checksum == Analyser(taught.model).run.model_checksum
    assert teach(examples / "healthy", model=exported, out=tmp_path / "again").earlier_photos == 8
    scores = pomoscope.evaluate(examples, model=exported, resamples=0)
    assert scores.accuracy.value == 1 and any("16 of these photos taught" in note for note in scores.notes)


@pytest.mark.parametrize("name", [MEMORY_FILE, ADJUSTMENT_FILE, EXAMPLES_FILE])
@pytest.mark.parametrize("size", [None, 0, 300])
def test_a_missing_or_damaged_file_is_named(taught, examples, name, size, tmp_path):
    path = shutil.copytree(taught.model, tmp_path / "model") / name
    path.unlink() if size is None else path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(PomoscopeError, match=f"{name}.*Copy"):
        teach(examples, model=tmp_path / "model", out=tmp_path / "out")


@pytest.mark.parametrize(("examiner", "cause"), [(False, "only a detector"), (True, "from Pomoscope 0.2.0")])
def test_a_model_that_cannot_learn_says_why_and_is_not_made_to_forget(examples, examiner, cause, tmp_path):
    model = colour_model(tmp_path / "model", examiner=examiner)
    with pytest.raises(PomoscopeError, match=cause):
        teach(examples, model=model, out=tmp_path / "out")
    with pytest.raises(
        PomoscopeError, match=r"would make colours forget.* no (light, severe|rust, other)\. .*--replace"
    ):
        train(pomoscope.split_data(examples, out=tmp_path / "split").out, model=model, out=tmp_path / "out")


def test_teaching_and_training_that_keeps_the_classes_need_no_torch(model, examples, unseen, tmp_path):
    pomoscope.split_data(examples, out=tmp_path / "split")
    commands = [f"teach {examples} --model {model} --out taught", f"train split --model {model}"]
    runner = [sys.executable, "-m", "support.commands", "--without", "torch,matplotlib", *commands, commands[1]]
    paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    lines = subprocess.run(runner, cwd=tmp_path, env=os.environ | paths, capture_output=True, check=True).stdout
    assert [json.loads(line)[1:] for line in lines.splitlines()] == [[0, ""]] * 3
    for look, paths in unseen.items():
        assert said(tmp_path / "runs/train", paths) == {(("leaf", look),)}
