import pytest

from pomoscope.errors import PomoscopeError
from pomoscope.storage.photo_lists import read_photo_list


def read(folder, text, columns=("block",), saved_as="utf-8", encoding=None):
    (folder / "list.csv").write_text(text, saved_as)
    [(table, files)] = read_photo_list(folder / "list.csv", dict.fromkeys(columns, ()), encoding)
    return files, table.cells(columns[0])


@pytest.mark.parametrize("heading", ["file", "File_Name", "Photo", "name", "source", "文件名"])
def test_names_of_the_file_column(tmp_path, heading):
    assert read(tmp_path, f"{heading},block\n.\\North\\A.jpg,1") == ([("north", "a.jpg")], ["1"])


def test_a_source_that_was_asked_for_is_not_the_file(tmp_path):
    assert read(tmp_path, "source,name\nweb,a.jpg", ["source"]) == ([("a.jpg",)], ["web"])


@pytest.mark.parametrize(("encoding", "block"), [("gbk", "北区"), ("cp1252", "Süd")])
def test_an_older_encoding_is_read_only_when_given(tmp_path, encoding, block):
    text = f"file,block\na.jpg,{block}"
    assert read(tmp_path, text, saved_as=encoding, encoding=encoding)[1] == [block]
    with pytest.raises(PomoscopeError, match=r"list\.csv: not UTF-8.*--encoding"):
        read(tmp_path, text, saved_as=encoding)


@pytest.mark.parametrize("encoding", ["chinese-windows", "hex", "a\0"])
def test_what_is_no_encoding(tmp_path, encoding):
    with pytest.raises(PomoscopeError, match="not an encoding"):
        read(tmp_path, "file,block\na.jpg,1", encoding=encoding)
