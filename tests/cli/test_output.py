from pomoscope.cli import output


def test_a_file_gets_a_line_of_progress_now_and_then(capsys, monkeypatch):
    clock = iter([0, 10, 31, 40, 95])
    with monkeypatch.context() as patch:
        patch.setattr(output, "monotonic", lambda: next(clock))
        with output.progress_bar("Comparing") as progress:
            for done in (1, 2, 3, 4):
                progress(done, 5)
    assert capsys.readouterr() == ("", "Comparing: 40% after 0:00:31\nComparing: 80% after 0:01:35\n")
