"""The catalogue is whole in both languages, and everything that is asked of it is there."""

import datetime
import re
from pathlib import Path

import msgspec
import pytest

import pomoscope
from pomoscope.errors import PomoscopeError
from pomoscope.phrases.catalogue import catalogue
from pomoscope.phrases.stored import SENTENCES, stored_error, stored_note
from pomoscope.phrases.voice import PLACEHOLDER, Voice, message, some
from pomoscope.records import Result

SOURCE = Path(pomoscope.__file__).parent
ENGLISH, CHINESE = (catalogue(language, with_page=True) for language in ("en", "zh"))


def asked(pattern, *globs):
    return {
        code for glob in globs for path in SOURCE.glob(glob) for code in re.findall(pattern, path.read_text("utf-8"))
    }


def test_both_languages_have_every_phrase():
    assert {name: set(section) for name, section in ENGLISH.items()} == {
        name: set(section) for name, section in CHINESE.items()
    }


def test_a_translation_needs_no_value_that_the_english_lacks():
    def names(phrase):
        return {name for name, _ in PLACEHOLDER.findall(str(phrase))}

    for section, phrases in CHINESE.items():
        for key, phrase in phrases.items():
            assert names(phrase) <= names(ENGLISH[section][key]), f"{section}.{key}"


def test_every_code_in_python_templates_and_scripts_has_a_phrase():
    codes = asked(r'\b(?:say|message)\("(\w+\.\w+)"[,)]', "**/*.py", "**/*.html") | set(SENTENCES.values())
    codes |= asked(r'"(faults\.\w+)"', "**/*.py")
    codes |= {f"notes.{key}" for key in asked(r'\bnote\("(\w+)"', "surveys/**/*.py")}
    codes |= {f"phrases.{key}" for key in asked(r'\bt\("(\w+)"', "web/static/**/*.js")}
    known = {f"{section}.{key}" for section, phrases in ENGLISH.items() for key in phrases}
    assert len(codes) > 200 and not codes - known


def test_messages_nest_and_are_plain_data():
    where = some(message("notes.finding", disease="grey_spot", visit=f"b{n}") for n in (1, 1, 2, 3, 4, 5, 6))
    note = message("notes.ungraded", n=1200, where=where)
    assert "1,200 (grey spot in b1, grey spot in b2," in str(note) and "b4 and 2 more" in str(note)
    assert "b1 的灰斑病、b2 的灰斑病" in Voice("zh")(note)
    assert msgspec.to_builtins(note)["values"]["where"]["code"] == "format.some_more"


def test_plurals_dates_and_names_of_the_users_own():
    english, chinese, day = Voice("en"), Voice("zh"), datetime.date(2026, 6, 5)
    assert [english.counted(n, "leaf") for n in (1, 2)] == ["1 leaf", "2 leaves"]
    assert (english.day(day), chinese.day(day)) == ("5 Jun 2026", "2026年6月5日")
    assert chinese.term("fire_blight") == "fire blight"
    assert english("format.verbatim", text="{n}") == "{n}"
    with pytest.raises(PomoscopeError, match="en or zh"):
        Voice("fr")


def test_sentences_that_0_2_0_stored_still_show():
    chinese, old = Voice("zh"), "Transparent parts were filled with white."
    assert str(stored_note(old)) == str(stored_note("transparent")) == old
    assert chinese(stored_note(old)) == "透明部分已填充为白色。"
    assert chinese(stored_note("Our own words.")) == "Our own words."
    failed = Result(source="a", status="error", error="a: the file is empty. Copy it from the camera again.")
    assert (str(stored_error(failed)), chinese(stored_error(failed))[:4]) == (failed.error, "文件为空")
