from pomoscope.media.folders import walk


def test_nested_sorted_and_without_hidden_files_or_loops(tmp_path):
    names = ["b.JPG", "a.heic", "._a.heic", "notes.txt", "北/a.jfif", "x/y/a.png", ".cache/a.jpg", "__MACOSX/a.jpg"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "x/loop").symlink_to(tmp_path)
    found = [path.relative_to(tmp_path).as_posix() for path in walk(tmp_path)]
    assert found == ["a.heic", "b.JPG", "x/y/a.png", "北/a.jfif"]
    assert len(list(walk(tmp_path, None, skip=lambda folder: folder.name == "x"))) == 4
