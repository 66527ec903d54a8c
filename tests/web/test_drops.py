import pytest
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.web.arrivals import ARRIVALS_FILE, Arrival, Arrivals
from pomoscope.web.drops import place

KNOWN = [("north/tree-1/a.jpg", 1), ("south/tree-1/a.jpg", 2), ("b.jpg", 3)]


@pytest.mark.parametrize(
    ("dropped", "names"),
    [
        ([("orchard/north/new.jpg", 9)], ["north/new.jpg"]),
        ([("tree-1/a.jpg", 2), ("tree-1/new.jpg", 9)], ["south/tree-1/a.jpg", "south/tree-1/new.jpg"]),
        ([("all/orchard/b.jpg", 3), ("all/orchard/c.jpg", 9), ("all/d.jpg", 8)], ["b.jpg", "c.jpg", "all/d.jpg"]),
        ([("a.jpg", 1), ("new.jpg", 9)], ["north/tree-1/a.jpg", "new.jpg"]),
        # Other folders stay apart, whatever their names and sizes.
        ([("west/orchard/b.jpg", 9)], ["west/orchard/b.jpg"]),
        ([("west/b.jpg", 3)], ["west/b.jpg"]),
    ],
)
def test_a_drop_lands_where_its_known_files_are(dropped, names):
    assert place(dropped, KNOWN, "orchard") == names


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["missing", "arrived", "given_up"]), st.booleans())))
def test_the_last_word_on_each_file_outlasts_restarts_and_cut_lines(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("batch")
    arrivals, fates = Arrivals(folder), {}
    for name, fate, crash in steps:
        arrivals.note([Arrival(name=name, size=1, fate=fate)])
        fates[name] = fate
        if crash:
            with (folder / ARRIVALS_FILE).open("ab") as file:
                file.write(b'{"name": "a", "si')
            arrivals = Arrivals(folder)
    assert {each.name for each in Arrivals(folder).missing} == {name for name in fates if fates[name] == "missing"}
