"""Pictures and the report of detect in Chinese, and downloads that follow the page's language."""

import logging

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from support.models import RED, colour_model, write_photo

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.detect import detect
from pomoscope.records import Finding
from pomoscope.report import lettering
from pomoscope.report.labels import label


def drawn(text):
    canvas = np.zeros((40, 300, 3), np.uint8)
    lettering.draw_text(canvas, text, (2, 25), 0.6, (255, 255, 255))
    return canvas.tobytes()


def test_a_label_in_chinese():
    finding = Finding(organ="fruit", disease="scab", confidence=1, box=(0, 0, 1, 1), grade="light", area_pct=3)
    finding.doubtful = finding.area_estimated = True
    assert label(finding, "zh") == "黑星病（果实、存疑），轻度，约3.0%"
    assert len({drawn(text) for text in ("", "黑", "锈", "?")}) == 4


def test_the_font_has_every_character_that_is_drawn_with_it():
    claimed = {code for code in range(0x10000) if lettering.can_draw(chr(code))}
    assert len(claimed) > 7000 and not claimed - set(TTFont(lettering.FONT_FILE).getBestCmap())


def test_a_character_that_the_font_lacks_is_spelled_out_and_named(monkeypatch):
    # Each character is named once in a process, and the libraries that other tests load change its logging.
    lettering._spelled.cache_clear()
    warnings = []
    monkeypatch.setattr(
        logging.getLogger(lettering.__name__), "warning", lambda text, *values: warnings.append(text % values)
    )
    assert drawn("病한") == drawn("病[U+D55C]")
    assert len(warnings) == 1 and "lacks '한'" in warnings[0]


def test_a_lost_font_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(lettering, "FONT_FILE", tmp_path / "gone.otf")
    with pytest.raises(PomoscopeError, match="Reinstall"):
        lettering.text_width("病", 9.9)


def test_a_folder_keeps_its_language_until_another_is_given(tmp_path):
    write_photo(tmp_path / "北区" / "a.jpg", [((40, 60, 200, 160), RED)])
    (tmp_path / "北区" / "b.jpg").touch()
    model, out = colour_model(tmp_path / "model"), tmp_path / "out"

    def run(language):
        detect(tmp_path / "北区", model=model, out=out, language=language)
        return [(out / name).read_bytes() for name in ("report.html", "pictures/a.jpg", "findings.csv", "photos.csv")]

    english, chinese, kept = run(None), run("zh"), run(None)
    assert chinese == kept and chinese[2:] == english[2:] and chinese[1] != english[1]
    assert all(text in chinese[0].decode() for text in ("检测结果：out", "花叶病", "b.jpg：文件为空", 'lang="zh-CN"'))
    assert run("en")[:2] == english[:2]
