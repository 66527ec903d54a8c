import shutil
from contextlib import suppress
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.models import GREEN, RED
from support.page import photo

from pomoscope.errors import PomoscopeError
from pomoscope.web.uploads import safe_name


@pytest.fixture
def files(start):
    client = start(upload_limit_mb=1)
    path = f"/api/batches/{client.post('/api/batches').json()['id']}/files"
    return lambda name, content=b"x", **options: client.post(path, params={"name": name}, content=content, **options)


@given(
    st.lists(st.sampled_from(["..", ".", "/", "\\", "C:", "nul", " ", "叶" * 70, "\0", "\ud800"]) | st.text(max_size=4))
)
def test_any_name_is_refused_or_stays_inside_on_every_system(parts):
    with suppress(PomoscopeError):
        path = safe_name("".join(parts) + "a.jpg", {".jpg"})
        assert PureWindowsPath(path).parts == path.parts and not PureWindowsPath(path).anchor
        assert all(part[0] != "." and part[-1] not in ". " and len(part.encode()) < 255 for part in path.parts)
        assert path.suffix == ".jpg"


@pytest.mark.parametrize(
    ("name", "stored"),
    [("北区/树 1/IMG.JPG", "北区/树 1/IMG.JPG"), ("a\\b.jpg", "a/b.jpg"), ("/a.jpg", "a.jpg"), ("NUL.jpg", "_NUL.jpg")],
)
def test_names_keep_their_folders(files, name, stored):
    assert files(name).json() == {"name": stored, "new": True}


def test_a_namesake_is_numbered_and_a_repeat_is_not(files):
    names = [files("image.png", photo(colour)).json()["name"] for colour in (GREEN, RED, GREEN, RED)]
    assert names == ["image.png", "image (2).png"] * 2


def test_what_is_refused_says_why_and_leaves_nothing(files, tmp_path, monkeypatch):
    large = bytes((1 << 20) + 1)
    assert (
        files("../a.jpg").status_code == files("._a.jpg").status_code == files("a/" * 20 + "a.jpg").status_code == 400
    )
    assert files("a.html").status_code == 415
    assert "--data-binary" in files("a.jpg", headers={"content-type": "multipart/form-data"}).json()["detail"]
    for content in (large, iter([large])):  # the second states no length
        assert "limit of 1 MB" in files("a.jpg", content).json()["detail"]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10))
    assert files("a.jpg").status_code == 507
    assert {path.name for path in (tmp_path / "work").rglob("*") if path.is_file()} <= {"batch.json", ".lock"}


def test_a_folder_cannot_take_a_files_name(files):
    files("a.jpg")
    assert "name of a file" in files("a.jpg/b.jpg", b"y").json()["detail"]
