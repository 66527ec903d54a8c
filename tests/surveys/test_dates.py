import contextlib
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.surveys.dates import DateReader

IN_FIGURES = ["2026-06-25", "2026/6/25", "2026-06-25T09:12:00", "25.06.2026", "6/25/2026 9:12", "6/25/26", "20260625"]
IN_WORDS = ["25 Jun 2026", "25-JUN-26", "June 25, 2026", "2026年6月25日"]


def read(*texts, order=None):
    return list(map(DateReader(texts, order), texts))


@pytest.mark.parametrize("text", [*IN_FIGURES, *IN_WORDS, "46198", "46198.4"])
def test_spellings(text):
    assert read(text) == [date(2026, 6, 25)]


def test_one_clear_date_settles_the_column():
    assert read("05.06.2026", "25.06.2026")[0] == read("6/5/2026", "6/25/2026")[0] == date(2026, 6, 5)
    assert read("05.06.26", "25.06.26")[0] == date(2026, 6, 5)


def test_the_order_is_never_guessed():
    with pytest.raises(ValueError, match=r"day first it is 2026-06-05, month first 2026-05-06"):
        read("05/06/2026", "2026-06-25")
    with pytest.raises(ValueError, match="year first or last"):
        read("26/06/25", "26/07/09")
    with pytest.raises(ValueError, match="another order"):
        read("25/06/2026", "06/25/2026")
    assert read("05/06/2026", order="mdy") == [date(2026, 5, 6)]
    assert read("06/06/2026") == [date(2026, 6, 6)]


@pytest.mark.parametrize("text", ["2026-02-30", "June", "25.06.", "3"])
def test_what_is_no_date(text):
    with pytest.raises(ValueError, match="not a date"):
        read(text)


@given(st.dates(date(1990, 1, 1), date(2060, 1, 1)), st.sampled_from(["%d.%m.%Y", "%Y%m%d", "%d %B %Y", "%b %d %Y"]))
def test_written_dates_are_read_back(day, form):
    assert read(day.strftime(form), order="dmy") == [day]


@given(st.text("0123456789-./ Jun年", min_size=1))
def test_any_text_gives_a_date_or_a_message(text):
    with contextlib.suppress(ValueError):
        assert isinstance(read(text)[0], date)
