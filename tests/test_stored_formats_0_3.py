"""Every format that is new or changed in 0.3.0, as that release wrote it from painted pictures. Never rewrite them."""

import json
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest
from support.models import RED, YELLOW, paint, spotted_leaf, write_photo
from support.stored import holds

from pomoscope import Analyser, read_reviewed, teach
from pomoscope.card import Card, read_card
from pomoscope.datasets.details import Details
from pomoscope.datasets.read import read_dataset
from pomoscope.evaluation.comparison import Comparison
from pomoscope.evaluation.photo_level import PhotoEvaluation
from pomoscope.inference.adjustment import read_adjustment
from pomoscope.jobs.compared_runs import Terms
from pomoscope.jobs.survey import survey
from pomoscope.jobs.teach import TeachReport
from pomoscope.phrases.voice import Message, Voice
from pomoscope.records import Result, Run
from pomoscope.report.pictures import read_language
from pomoscope.results.corrections import Correction
from pomoscope.results.promises import Inputs, Uploads, left_out, unfinished
from pomoscope.results.removals import Removals
from pomoscope.surveys.audit import Audit, audit_progress
from pomoscope.teaching.examples import read_examples
from pomoscope.teaching.memory import read_memory
from pomoscope.training.plan import Plan
from pomoscope.web.arrivals import Arrival
from pomoscope.web.batch import BatchRecord, read_batch
from pomoscope.web.routes.surveys import ShownSurvey
from pomoscope.web.routes.teaching import Learned

SAMPLES = Path(__file__).parent / "samples/release-0.3"
MODEL = SAMPLES / "model"
RECORDS = {
    "model/card.json": Card,
    "model/teaching.json": TeachReport,
    "results/run.json": Run,
    "results/results.jsonl": Result,
    "results/inputs.json": Inputs,
    "results/uploads.json": Uploads,
    "results/removed.json": Removals,
    "results/corrections.jsonl": Correction,
    "results/audit.json": Audit,
    "batch/batch.json": BatchRecord,
    "batch/arrivals.jsonl": Arrival,
    "batch/teaching.json": Learned,
    "opened-batch.json": BatchRecord,
    "page.json": ShownSurvey,
    "dataset/details.json": Details,
    "train.json": Plan,
    "compare.json": Terms,
    "comparison.json": Comparison,
    "evaluation.json": PhotoEvaluation,
}


def test_every_record_among_the_samples_is_tested():
    assert {path.relative_to(SAMPLES).as_posix() for path in SAMPLES.rglob("*.json*")} == set(RECORDS)


@pytest.mark.parametrize("name", RECORDS)
def test_every_field_is_still_read(name):
    content = (SAMPLES / name).read_bytes()
    for text in content.splitlines() if name.endswith(".jsonl") else [content]:
        stored, now = json.loads(text), json.loads(msgspec.json.encode(msgspec.json.decode(text, type=RECORDS[name])))
        if RECORDS[name] is Audit:  # a set, which has no order
            assert set(now.pop("taught")) == set(stored.pop("taught"))
        assert holds(now, stored)


def test_every_array_is_still_read():
    card = read_card(MODEL)
    assert card.format_version == 2
    for name, record in (("memory", read_memory(MODEL)), ("adjustment", read_adjustment(MODEL, card.examiner))):
        with np.load(MODEL / f"{name}.npz") as stored:
            for field in set(stored) - {"format_version", "features"}:
                assert np.array_equal(getattr(record, field), stored[field]), field
    with np.load(MODEL / "memory.npz") as stored:
        features = stored["features"].astype(float)
    assert read_memory(MODEL).features == pytest.approx(features / np.linalg.norm(features, axis=1)[:, None], abs=1e-5)
    examples = read_examples(MODEL)
    with np.load(MODEL / "examples.npz") as stored:
        assert holds(msgspec.to_builtins([each.about for each in examples]), json.loads(stored["about"].tobytes()))
        for field in ("features", "logits"):
            assert np.array_equal(np.concatenate([getattr(each, field) for each in examples]), stored[field])


def test_a_taught_model_runs_under_its_checksum_and_can_be_taught_further(tmp_path):
    """With another checksum, the results that it began could not be continued."""
    analyser = Analyser(MODEL)
    assert analyser.run.model_checksum == json.loads((SAMPLES / "results/run.json").read_bytes())["model_checksum"]
    for seed in range(3):
        write_photo(tmp_path / f"examples/rust/{seed}.png", spotted_leaf(100 + seed, [RED]))
    report = teach(tmp_path / "examples", model=MODEL, out=tmp_path / "model", even_if_worse=True)
    assert (report.photos, report.earlier_photos) == (3, 4)
    for model in (analyser, Analyser(tmp_path / "model")):
        assert [found.disease for found in model(paint((256, 192), spotted_leaf(51, [YELLOW])))] == ["yellow_spot"]


def test_a_result_folder_opens_whole(tmp_path):
    folder = Path(shutil.copytree(SAMPLES / "results", tmp_path / "results"))
    reviewed = {result.source: result for result in read_reviewed(folder)}
    names = {"a.png", "b.png", "c.png", "grey.png", "empty.jpg"}  # d.png was removed
    assert set(reviewed) == {"walk.mp4", *(f"north/{name}" for name in names)}
    (moved,) = reviewed["north/a.png"].findings  # whose correction has the name that it had before
    assert (moved.second_disease, moved.first_area_pct, moved.second_grade) == ("scab", 4, "moderate")
    assert (reviewed["north/grey.png"].unassessed, read_language(folder)) == ("grey", "zh")
    assert set(left_out(folder)) == {"notes.txt", "lost.png", "again.png"}
    assert set(audit_progress(folder).photos) == {"north/a.png", "north/c.png"}

    assert unfinished(folder).missing == ["late.png"]
    (folder / "uploads.json").unlink()
    assert unfinished(folder).missing == ["more/e.png", "more/f.png"]
    (folder / "inputs.json").unlink()
    rows = [row for row in survey(folder, out=tmp_path / "survey").summary if row.block == "north"]
    assert {(row.disease, row.diseased, row.units) for row in rows if row.diseased} == {
        (disease, 1, 3) for disease in ("rust", "scab", "yellow_spot")
    }


def test_a_batch_still_knows_what_it_lacks():
    arrivals = read_batch(SAMPLES / "batch").arrivals
    assert [each.name for each in arrivals.missing] == ["late.png"]
    assert {each.name: each.fate for each in arrivals.left_out} == {
        "notes.txt": "not_media",
        "lost.png": "given_up",
        "again.png": "copy",
    }


def test_stored_messages_can_still_be_said():
    def revived(value):
        if isinstance(value, dict):
            return Message(value["code"], {name: revived(each) for name, each in value["values"].items()})
        return list(map(revived, value)) if isinstance(value, list) else value

    page, taught = (json.loads((SAMPLES / name).read_bytes()) for name in ("page.json", "model/teaching.json"))
    assert page["messages"] and taught["notes"]
    assert all(map(Voice("zh"), revived(page["messages"] + taught["notes"])))


def test_a_reviewed_dataset_keeps_its_grades_and_origins(tmp_path):
    folder = Path(shutil.copytree(SAMPLES / "dataset", tmp_path / "dataset"))
    for name in "ab":
        write_photo(folder / f"images/default/north/{name}.png", [])
    labels = [label for sample in read_dataset(folder).samples for label in sample.labels]
    assert [(label.grade, label.first_grade, label.area_pct, label.origin) for label in labels] == [
        ("moderate", "light", 12, "corrected"),
        ("severe", None, None, "corrected"),
    ]
