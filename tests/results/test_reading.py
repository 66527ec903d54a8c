import shutil
from pathlib import Path

import pytest

from pomoscope.errors import PomoscopeError
from pomoscope.results.planning import plan_run
from pomoscope.results.reading import read_lines, read_results, read_run
from pomoscope.results.sources import Sources
from pomoscope.results.store import Store

SAMPLE = Path(__file__).parent / "samples" / "results-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "results")


def test_format_1_stays_readable():
    assert read_run(SAMPLE).scale.grades[1].name == "ill"
    assert len(list(read_lines(SAMPLE))) == 4
    photo, failed, best = read_results(SAMPLE)
    assert (photo.lat, photo.findings[0].box, photo.findings[0].area_pct) == (40.54, (31, 42, 210, 265), 17.2)
    assert failed.status == "error"
    assert (best.frame, [finding.track for finding in best.findings]) == (1, [1])


def test_a_file_cut_anywhere_gives_its_whole_lines(folder):
    data = (SAMPLE / "results.jsonl").read_bytes()
    for end in range(0, len(data), 7):
        (folder / "results.jsonl").write_bytes(data[:end])
        assert len(list(read_lines(folder))) == data[: end + 1].count(b"\n")


def test_damage_in_the_middle_is_named(folder):
    (folder / "results.jsonl").write_bytes((SAMPLE / "results.jsonl").read_bytes().replace(b'"error",', b'"fine",'))
    with pytest.raises(PomoscopeError, match="line 2"):
        list(read_results(folder))


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format_version": 2}', "newer"), ("{}", "not the record"), ("", "not the")]
)
def test_other_run_files(folder, text, cause):
    (folder / "run.json").write_text(text)
    with pytest.raises(PomoscopeError, match=cause):
        read_run(folder)


def test_as_an_editor_saves_it_the_file_is_read_or_refused_but_never_taken_for_empty(folder):
    path, data = folder / "results.jsonl", (SAMPLE / "results.jsonl").read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    assert list(read_results(str(folder))) == list(read_results(SAMPLE))
    path.write_bytes(data.replace(b"\n", b"\r"))
    with pytest.raises(PomoscopeError, match="line endings"), Store(folder, read_run(folder)) as store:
        store.begin(plan_run(store.folder, Sources()), str)
    assert path.read_bytes() == data.replace(b"\n", b"\r")
