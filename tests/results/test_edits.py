from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from support.reviews import BOX, PHOTO, RUN, RUST

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import grade_for
from pomoscope.results.edits import Edit, apply_edits, with_edits_marked
from pomoscope.results.severities import Severities

BOTH = replace(
    RUST,
    second_disease="scab",
    grade="moderate",
    area_pct=10,
    first_grade="light",
    first_area_pct=2,
    second_grade="moderate",
    second_area_pct=8,
)


def edited(found=RUST, current=None, **change):
    shown = current or found
    names = ("box", "organ", "disease", "second_disease", "grade", "area_pct")
    edit = Edit(**{name: getattr(shown, name) for name in names} | change)
    (finding,) = apply_edits(
        replace(PHOTO, findings=[found]), [edit], RUN, current and replace(PHOTO, findings=[current])
    )
    return finding


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"disease": "rot"}, "wrong_organ"),
        ({"second_disease": "blotch"}, "wrong_organ"),
        ({"disease": "mosaic", "organ": "fruit"}, "wrong_organ"),
        ({"area_pct": 0}, "zero_area"),
        ({"second_disease": "scab", "second_area_pct": 0}, "zero_area"),
    ],
)
def test_what_cannot_be_is_refused(change, code):
    with pytest.raises(PomoscopeError) as caught:
        edited(**change)
    assert caught.value.code == code


def test_what_can_be_is_accepted():
    assert edited(disease="scab", organ="fruit").organ == edited(disease="unidentified", organ="fruit").organ == "fruit"
    assert edited(replace(RUST, area_pct=0), disease="scab").grade == "light"  # the model's own, rounded to 0
    healthy = replace(RUST, disease="healthy", grade="healthy", area_pct=0)
    assert Severities.of(edited(healthy, disease="rust", grade=None)).whole == (None, None)


def test_a_moved_box_stays_the_same_finding_through_later_edits():
    found = replace(RUST, track=7)
    nudged = edited(found, box=(2, 2, 32, 40), was=BOX)
    assert nudged == replace(found, box=(2, 2, 32, 40), confidence=1, edited=("box",))
    renamed = edited(found, nudged, disease="scab")
    assert (renamed.track, renamed.lesions, renamed.edited) == (7, found.lesions, ("box", "disease"))
    assert edited(found, nudged, box=BOX, was=nudged.box) == found
    elsewhere = edited(found, box=(50, 2, 90, 40), was=BOX)
    assert (elsewhere.track, elsewhere.lesions, elsewhere.area_pct, elsewhere.grade) == (7, None, None, None)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, [("moderate", 10), ("light", 2), ("moderate", 8)]),
        ({"disease": "scab", "second_disease": "rust"}, [("moderate", 10), ("moderate", 8), ("light", 2)]),
        ({"second_area_pct": 30}, [("severe", 32), ("light", 2), ("severe", 30)]),
        ({"first_grade": "severe"}, [("severe", None), ("severe", None), ("moderate", 8)]),
        ({"second_grade": "light"}, [("light", None), ("light", 2), ("light", None)]),
        ({"area_pct": 50}, [("severe", 50), (None, None), (None, None)]),
        ({"second_disease": None}, [("moderate", 10), (None, None), (None, None)]),
    ],
)
def test_each_of_two_diseases_has_its_grade_and_the_whole_follows(change, expected):
    assert list(Severities.of(edited(BOTH, **change))) == expected


def test_a_correction_ends_the_doubt_and_a_typed_area_is_an_estimate():
    found = replace(RUST, doubtful=True)
    assert edited(found).doubtful and not edited(found, disease="scab").doubtful
    assert (
        edited(area_pct=12).area_estimated
        and not edited(replace(RUST, area_estimated=True), grade="severe").area_estimated
    )
    assert edited(area_pct=12).edited == ("grade", "area")
    assert edited(BOTH, second_area_pct=30).edited == ("grade",)  # part of the total is still the model's


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, ("rust", "light", 3, True, 0.7)),
        ({"disease": "scab"}, ("scab", "light", 3, True, 1)),
        ({"grade": "severe"}, ("rust", "severe", None, False, 1)),
        ({"grade": None, "area_pct": 10}, ("rust", "moderate", 10, False, 1)),
        ({"disease": "healthy"}, ("healthy", "healthy", 0, False, 1)),
        ({"disease": "unknown"}, (None, None, None, False, 1)),
    ],
)
def test_an_edit_keeps_only_what_still_holds(change, expected):
    edit = replace(Edit(box=BOX, organ="leaf", disease="rust", grade="light", area_pct=3), **change)
    (f,) = apply_edits(PHOTO, [edit], RUN)
    assert (f.category, f.grade, f.area_pct, bool(f.lesions), f.confidence) == expected


@given(
    st.builds(
        Edit,
        box=st.just(BOX) | st.tuples(st.floats(max_value=50), st.just(0), st.floats(), st.just(900)),
        disease=st.sampled_from(["healthy", "unknown", "rust", "new"]),
        second_disease=st.sampled_from([None, "healthy", "rust"]),
        grade=st.sampled_from([None, "healthy", "light", "severe"]),
        area_pct=st.none() | st.floats(0, 100),
        first_grade=st.sampled_from([None, "light", "severe"]),
        second_area_pct=st.none() | st.floats(0, 100),
    )
)
def test_any_edit_is_refused_or_consistent(edit):
    with suppress(PomoscopeError):
        (f,) = apply_edits(PHOTO, [edit], RUN)
        assert 0 <= f.box[0] < f.box[2] <= 100 and 0 <= f.box[1] < f.box[3] <= 80
        assert (f.grade == "healthy") == (f.disease == "healthy") and f.second_disease not in (f.disease, "healthy")
        assert f.area_pct is None or f.grade == grade_for(RUN.scale, f.disease, f.area_pct)
        assert (f.second_area_pct or 0) <= (100 if f.area_pct is None else f.area_pct + 0.01)


def test_an_earlier_models_area_is_not_taken_for_a_persons():
    renamed = replace(RUST, disease="scab", confidence=1)
    for box in (BOX, (0, 0, 9, 9)):
        later = replace(PHOTO, findings=[replace(RUST, box=box, area_pct=40, grade="severe")])
        assert not {"area", "grade"} & set(with_edits_marked(renamed, later).edited)
