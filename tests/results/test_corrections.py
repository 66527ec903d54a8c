import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.reviews import PHOTO, RUST

from pomoscope.errors import PomoscopeError
from pomoscope.results.corrections import (
    StaleCorrection,
    corrected,
    read_corrections,
    read_history,
    revision_of,
    save_correction,
)

CORRECTIONS_FILE = "corrections.jsonl"
SAMPLE = Path(__file__).parent / "samples/corrections-1.jsonl"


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


def test_a_save_from_an_older_tab_is_refused(tmp_path):
    opened = revision_of(PHOTO, {})
    save_correction(tmp_path, replace(PHOTO, source="other"), [])
    graded = save_correction(tmp_path, PHOTO, [replace(RUST, area_pct=50)], confirmed=False, revision=opened)
    for findings in ([RUST], None):
        with pytest.raises(StaleCorrection):
            save_correction(tmp_path, PHOTO, findings, revision=opened)
    assert list(read_history(tmp_path))[-1] == graded
    save_correction(tmp_path, PHOTO, None, revision=revision_of(PHOTO, {(PHOTO.source, None): graded}))
    with pytest.raises(StaleCorrection):  # the folder was analysed again
        save_correction(tmp_path, replace(PHOTO, findings=[]), [RUST], revision=opened)
    assert not save_correction(tmp_path, PHOTO, [replace(RUST, doubtful=True)], revision=opened).findings[0].doubtful
