from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import grade_for, load_scale

MINE = """name: trial
grades:
  - name: healthy
    score: 0
    up_to_pct: 0
  - name: 01
    score: 1
    up_to_pct: 10.5
  - name: 重
    score: 9
    up_to_pct: 100
"""


def load(folder, text, encoding="utf-8"):
    (folder / "mine.yaml").write_text(text, encoding)
    return load_scale(folder / "mine.yaml")


@pytest.mark.parametrize(
    ("disease", "area", "default", "classic"),
    [
        ("healthy", 0, "healthy", "healthy"),
        ("rust", 0, "light", "0-3%"),
        ("rust", 5, "light", "3-6%"),
        ("rust", 5.01, "moderate", "3-6%"),
        ("rust", 25, "moderate", "12-25%"),
        ("rust", 99.99, "severe", "97-100%"),
        ("rust", 100, "severe", "100%"),
        ("rust", None, None, None),
        ("unknown", 10, None, None),
    ],
)
def test_built_in_scales(disease, area, default, classic):
    assert grade_for(load_scale(), disease, area) == default
    assert grade_for(load_scale("Horsfall-Barratt"), disease, area) == classic


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "edit",
    [
        ("", ""),
        ("    ", "\t\t"),
        (": ", ":\xa0"),
        ("10.5", "10,5 %"),
        ("up_to_pct", "Up to pct"),
        ("healthy", "Healthy"),
    ],
)
def test_a_scale_as_people_type_it(tmp_path, encoding, edit):
    scale = load(tmp_path, MINE.replace(*edit), encoding)
    assert [(g.name, g.score, g.up_to_pct) for g in scale.grades] == [
        ("healthy", 0, 0),
        ("01", 1, 10.5),
        ("重", 9, 100),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a scale"),
        (MINE.replace("100", "1"), "must both rise"),
        (MINE.replace("100", "90"), "reach up_to_pct 100"),
        (MINE.replace("10.5", "nan"), "must both rise"),
        (MINE.replace("重", "01"), "name of its own"),
        (MINE.replace("    score: 9\n", ""), "'score' is missing"),
        (MINE.replace("    score: 1\n", "    score: 1\n    score: 2\n"), "twice"),
        (MINE.replace("healthy", "light"), "first grade"),
        ("grades: !!python/object/apply:builtins.print [hello]", "not a scale"),
        ("[" * 3000, "not a scale"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_scales(tmp_path, text, cause):
    with pytest.raises(PomoscopeError, match=cause):
        load(tmp_path, text)


@settings(max_examples=150)
@given(st.integers(0, len(MINE)), st.integers(0, 20), st.text("019-:.,[]{}&*a\n ", max_size=5), st.floats(0, 100))
def test_no_edit_lets_a_diseased_leaf_be_healthy(tmp_path_factory, start, length, text, area):
    with suppress(PomoscopeError):
        scale = load(tmp_path_factory.getbasetemp(), MINE[:start] + text + MINE[start + length :])
        assert grade_for(scale, "rust", area) not in ("healthy", None)


def test_a_visual_scale_cannot_grade_areas():
    with pytest.raises(PomoscopeError, match="visual scale"):
        load_scale("0-5")
