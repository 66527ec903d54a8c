import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import grade_for, load_scale
from pomoscope.records import Category, Finding, Result, Run
from pomoscope.results.corrections import corrected, read_corrections, read_history, save_correction
from pomoscope.results.edits import Edit, apply_edits

CORRECTIONS_FILE = "corrections.jsonl"
SAMPLE = Path(__file__).parent / "samples/corrections-1.jsonl"
BOX = (1, 2, 30, 40)
RUST = Finding(
    organ="leaf", disease="rust", confidence=0.7, box=BOX, grade="light", area_pct=3, lesions=[[5, 5]], category="rust"
)
PHOTO = Result(source="北区/a.jpg", fingerprint="f1", width=100, height=80, findings=[RUST])
RUN = Run(
    pomoscope_version="",
    model="",
    model_checksum="",
    unit="organ",
    categories=[Category(name, "leaf", name) for name in ("healthy", "rust", "scab")],
    scale=load_scale(),
    settings={},
)


def test_the_first_format_is_read(tmp_path):
    shutil.copyfile(SAMPLE, tmp_path / CORRECTIONS_FILE)
    corrections = read_corrections(tmp_path)
    assert list(corrections) == [("北区/a.jpg", None)]
    assert [(f.disease, f.confidence) for f in corrected(PHOTO, corrections).findings] == [("rust", 1)]


def test_a_correction_holds_only_for_what_the_person_saw(tmp_path):
    frame = replace(PHOTO, frame=0, findings=[replace(RUST, track=1)])
    for result in (PHOTO, frame):
        save_correction(tmp_path, result, [])
    corrections = read_corrections(tmp_path)
    assert corrected(PHOTO, corrections).findings == corrected(frame, corrections).findings == []
    assert corrected(replace(PHOTO, fingerprint="edited"), corrections) is None
    assert corrected(replace(frame, findings=[replace(RUST, track=2)]), corrections) is None


@given(st.integers(0, SAMPLE.stat().st_size))
def test_a_crash_at_any_byte_keeps_the_whole_lines_and_saving_goes_on(tmp_path_factory, cut):
    folder = tmp_path_factory.mktemp("cut")
    (folder / CORRECTIONS_FILE).write_bytes(SAMPLE.read_bytes()[:cut])
    before = list(read_history(folder))
    assert len(before) == SAMPLE.read_bytes()[: cut + 1].count(b"\n")
    saved = save_correction(folder, PHOTO, [RUST])
    assert list(read_history(folder)) == [*before, saved]


@given(st.integers(0, 400), st.binary(min_size=1, max_size=6))
def test_damage_is_read_or_named(tmp_path_factory, at, junk):
    folder = tmp_path_factory.mktemp("damaged")
    (folder / CORRECTIONS_FILE).write_bytes(SAMPLE.read_bytes()[:at] + junk + SAMPLE.read_bytes()[at:])
    try:
        assert len(list(read_history(folder))) == 3
    except PomoscopeError as error:
        assert CORRECTIONS_FILE in str(error)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / CORRECTIONS_FILE).write_text('{"format_version": 2, "findings": "another shape"}\n')
    with pytest.raises(PomoscopeError, match="newer Pomoscope"):
        read_corrections(tmp_path)


def test_other_line_endings_are_read_or_refused_but_never_dropped(tmp_path):
    path = tmp_path / CORRECTIONS_FILE
    path.write_bytes(SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    assert len(list(read_history(tmp_path))) == 3
    path.write_bytes(content := SAMPLE.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(PomoscopeError, match="line endings"):
        save_correction(tmp_path, PHOTO, [])
    assert path.read_bytes() == content


def test_many_reviewers_save_at_once(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: save_correction(tmp_path, replace(PHOTO, source=str(n)), [RUST] * 99), range(16)))
    assert len(read_corrections(tmp_path)) == 16


def test_a_full_disk_is_reported_and_spares_earlier_lines(tmp_path, full_disk):
    first = save_correction(tmp_path, PHOTO, [])
    size = (tmp_path / CORRECTIONS_FILE).stat().st_size
    with pytest.raises(PomoscopeError, match="disk is full"), full_disk(size + 50):
        save_correction(tmp_path, PHOTO, [RUST])
    assert list(read_history(tmp_path)) == [first]
    second = save_correction(tmp_path, PHOTO, [RUST])
    assert list(read_history(tmp_path)) == [first, second]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ("rust", "light", 3, True, 0.7)),
        ({"disease": "scab"}, ("scab", "light", 3, True, 1)),
        ({"grade": "severe"}, ("rust", "severe", None, False, 1)),
        ({"grade": None, "area_pct": 10}, ("rust", "moderate", 10, False, 1)),
        ({"disease": "healthy"}, ("healthy", "healthy", 0, False, 1)),
        ({"disease": "unknown"}, (None, None, None, False, 1)),
    ],
)
def test_an_edit_keeps_only_what_still_holds(change, expected):
    edit = replace(Edit(box=BOX, organ="leaf", disease="rust", grade="light", area_pct=3), **change)
    (f,) = apply_edits(PHOTO, [edit], RUN)
    assert (f.category, f.grade, f.area_pct, bool(f.lesions), f.confidence) == expected


@given(
    st.builds(
        Edit,
        box=st.just(BOX) | st.tuples(st.floats(max_value=50), st.just(0), st.floats(), st.just(900)),
        disease=st.sampled_from(["healthy", "unknown", "rust", "new"]),
        second_disease=st.sampled_from([None, "healthy", "rust"]),
        grade=st.sampled_from([None, "healthy", "light", "severe"]),
        area_pct=st.none() | st.floats(0, 100),
    )
)
def test_any_edit_is_refused_or_consistent(edit):
    with suppress(PomoscopeError):
        (f,) = apply_edits(PHOTO, [edit], RUN)
        assert 0 <= f.box[0] < f.box[2] <= 100 and 0 <= f.box[1] < f.box[3] <= 80
        assert (f.grade == "healthy") == (f.disease == "healthy") and f.second_disease not in (f.disease, "healthy")
        assert f.area_pct is None or f.grade == grade_for(RUN.scale, f.disease, f.area_pct)
