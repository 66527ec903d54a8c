from msgspec.structs import replace
from support.reviews import PHOTO, RUN, RUST

from pomoscope import photos_to_review
from pomoscope.results.corrections import save_correction
from pomoscope.storage.files import write_json

SMALL = replace(RUST, disease="unidentified", box=(50, 50, 55, 55))
FINDINGS = {
    "sure": [replace(RUST, confidence=0.99), SMALL],
    "doubtful": [replace(RUST, confidence=0.55)],
    "unnamed": [replace(RUST, disease="unidentified")],
    "reviewed": [replace(RUST, disease="unidentified")],
    "taught": [replace(RUST, disease="unidentified")],
    "empty": [],
}


def test_doubt_about_large_organs_comes_first_and_no_photo_twice(tmp_path):
    results = {name: replace(PHOTO, source=name, fingerprint=name, findings=own) for name, own in FINDINGS.items()}
    lines = [*results.values(), replace(results["unnamed"], source="copy")]
    write_json(tmp_path / "run.json", replace(RUN, taught_on=["taught"]))
    (tmp_path / "results.jsonl").write_text("".join(f"{line.to_json()}\n" for line in lines))
    save_correction(tmp_path, results["reviewed"], [RUST])
    assert [result.source for result in photos_to_review(tmp_path)] == ["unnamed", "doubtful", "sure"]
