"""Files as 0.2.0 wrote them, from painted pictures and hand-built data. Never rewrite them: add a folder beside.

The samples of results, corrections, audits, weights and datasets lie with the tests of their readers.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
import torch
from msgspec.structs import astuple, replace
from support.models import GREEN, RED, paint
from support.stored import holds

from pomoscope.card import CARD_VERSION, Card, model_checksum, read_card
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.comparison import COMPARISON_VERSION, Comparison
from pomoscope.evaluation.summary import EVALUATION_VERSION, Evaluation, labels_checksum
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.compared_runs import TERMS_VERSION, Terms
from pomoscope.storage.stored import read_record
from pomoscope.training.checkpoint import load_checkpoint
from pomoscope.training.plan import PLAN_VERSION, Plan, dataset_checksum
from pomoscope.web.batch import BATCH_VERSION, BatchRecord
from pomoscope.web.routes.surveys import SHOWN_VERSION, ShownSurvey

SAMPLES = Path(__file__).parent / "samples/format-1"
RECORDS = {
    "model/card.json": (Card, CARD_VERSION),
    "train.json": (Plan, PLAN_VERSION),
    "compare.json": (Terms, TERMS_VERSION),
    "comparison.json": (Comparison, COMPARISON_VERSION),
    "evaluation.json": (Evaluation, EVALUATION_VERSION),
    "batch.json": (BatchRecord, BATCH_VERSION),
    "page.json": (ShownSurvey, SHOWN_VERSION),
}


@pytest.mark.parametrize("name", RECORDS)
def test_every_field_is_still_read(name):
    stored = json.loads((SAMPLES / name).read_bytes())
    record = read_record(SAMPLES / name, *RECORDS[name], "a sample", "Restore it")
    assert stored["format_version"] == 1
    assert holds(json.loads(msgspec.json.encode(record)), stored)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"format_version": 99, "stages": "another shape"}', "newer Pomoscope"),
        (b'{"format_version": 1', "not a plan"),
        (b'{"\xff": 1}', "not a plan"),
        (b'{"a":' * 100_000, "not a plan"),
        (b"", "not a plan"),
    ],
    ids=["newer", "cut", "bytes", "deep", "empty"],
)
def test_a_later_format_is_told_from_damage(tmp_path, content, cause):
    (path := tmp_path / "train.json").write_bytes(content)
    with pytest.raises(PomoscopeError, match=cause):
        read_record(path, Plan, PLAN_VERSION, "a plan", "Restore it")


def test_a_model_still_runs_under_its_checksum():
    """With another checksum, the results that it began could not be continued."""
    analyser = Analyser(SAMPLES / "model")
    assert analyser.run.model_checksum == "b3f3a4b3f0651ec47c8201e62f104f5017aa9fb0a735357f6ae42494034c7638"
    (finding,) = analyser(paint((256, 192), [((64, 48, 192, 144), GREEN), ((96, 72, 128, 120), RED)]))
    assert (finding.disease, finding.grade, finding.area_pct) == ("rust", "moderate", pytest.approx(12.5, abs=1.5))


def test_a_dataset_has_the_checksums_that_0_2_0_gave_it(tmp_path):
    """With others, its runs and comparisons could not be continued."""
    (path := tmp_path / "a.jpg").write_bytes(b"photo")
    label = Label(category=0, box=(1.0, 2.0, 3.0, 4.0))
    sample = Sample(path=path, name="a.jpg", width=9, height=9, labels=[label], split="train")
    assert dataset_checksum(Dataset(root=tmp_path, categories=[], samples=[sample])).startswith("bf101fc1d711b1ce")
    assert labels_checksum([sample]).startswith("a0666dcef84e6a9b")
    label.grade = "light"
    assert not labels_checksum([sample]).startswith("a0666dcef84e6a9b")


def test_a_checkpoint_still_resumes(tmp_path):
    network = torch.nn.Linear(2, 1)
    optimiser = torch.optim.AdamW(network.parameters())
    path = Path(shutil.copy(SAMPLES / "checkpoint.safetensors", tmp_path))
    position = load_checkpoint(path, {"live": network}, optimiser)
    assert (position.step, position.best_score, position.sums) == (3, 0.25, {"train_box": 2})
    assert network.weight.tolist() == [[0.5, 0.5]]
    assert optimiser.state[network.bias]["exp_avg"].item() == pytest.approx(0.1)

    content = path.read_bytes()
    for changed, cause in ((content.replace(b'version\\":1', b'version\\":2'), "newer"), (content[:-9], "damaged")):
        (path := tmp_path / f"{cause}.safetensors").write_bytes(changed)
        with pytest.raises(PomoscopeError, match=cause):
            load_checkpoint(path, {"live": network}, optimiser)


def test_version_1_cards_get_the_values_that_were_constants_then():
    card = read_card(SAMPLES / "model")
    assert astuple(card.detector.search)[:6] == (800, 300, 3000, 0.2, 40, 0.6)
    assert astuple(card.examiner.viewing) == (1000, 0.06, 56, 1.5, 0.5, 0.05, 0.1, 0.6, 0.85, 256)


@pytest.mark.parametrize(("stage", "part"), [("detector", "search"), ("examiner", "viewing")])
def test_every_setting_is_in_the_checksum(stage, part):
    folder = SAMPLES / "model"
    card = read_card(folder)
    settings = getattr(getattr(card, stage), part)
    for name in settings.__struct_fields__:
        changed = replace(getattr(card, stage), **{part: replace(settings, **{name: 7})})
        assert model_checksum(folder, replace(card, **{stage: changed})) != model_checksum(folder, card)
