from typer.testing import CliRunner

from pomoscope import __version__
from pomoscope.cli import output
from pomoscope.cli.app import build_app
from pomoscope.cli.score_tables import print_table


def test_a_file_gets_a_line_of_progress_now_and_then(capsys, monkeypatch):
    clock = iter([0, 10, 31, 40, 95])
    with monkeypatch.context() as patch:
        patch.setattr(output, "monotonic", lambda: next(clock))
        with output.progress_bar("Comparing") as progress:
            for done in (1, 2, 3, 4):
                progress(done, 5)
    assert capsys.readouterr() == ("", "Comparing: 40% after 0:00:31\nComparing: 80% after 0:01:35\n")


def test_the_version_is_printed():
    assert CliRunner().invoke(build_app(), ["--version"]).output == f"pomoscope {__version__}\n"


def test_chinese_names_keep_a_tables_columns(capsys):
    print_table(["class", "n"], [["锈病", 12]])
    assert capsys.readouterr().out == "class   n\n锈病   12\n"
