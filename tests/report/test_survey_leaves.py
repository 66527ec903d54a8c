"""The quick writer of leaves.csv."""

from msgspec.structs import replace
from support.surveys import analysed, leaves, photo, write_results

from pomoscope.report.csv_file import write_csv
from pomoscope.report.survey.leaves import LEAF_COLUMNS, leaf_rows, write_leaves


def test_it_writes_what_the_plain_writer_would(tmp_path):
    found = leaves(1, 1, unknown=1, area=1 / 3)
    found.append(replace(found[0], second_disease="rust", second_area_pct=0.1, area_estimated=True))
    sources = ['-Cu, "old"/tree 1/2026-06-25/=1.jpg', "北/two\nlines,.jpg", "1.jpg"]
    results = write_results(tmp_path, [*(photo(source, found) for source in sources), photo("bare/1.jpg", [])])
    visits = analysed(results).visits
    write_csv(tmp_path / "plain.csv", LEAF_COLUMNS, leaf_rows(visits))
    write_leaves(tmp_path / "quick.csv", visits)
    assert len(list(leaf_rows(visits))) == 12
    assert (tmp_path / "quick.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()
