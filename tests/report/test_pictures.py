from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.records import Finding, Result
from pomoscope.report.palette import disease_colour, rgb
from pomoscope.report.pictures import annotate, label
from pomoscope.results.folder import ResultFolder


def test_boxes_and_masks_are_drawn_in_place_on_a_shrunk_copy():
    pixels = np.full((600, 800, 3), 90, np.uint8)
    lesions = [[800, 800, 1600, 800, 1600, 1600, 800, 1600], [1000, 1000, 1200, 1000, 1200, 1200, 1000, 1200]]
    finding = Finding(organ="fruit", disease="rot", confidence=1, box=(400, 400, 2000, 2000), lesions=lesions)
    drawn = annotate(pixels, Result(source="a", width=3200, height=2400, findings=[finding]))
    assert (pixels == 90).all()
    assert tuple(drawn[300, 100]) == tuple(drawn[500, 300]) == rgb(disease_colour("rot"))
    assert drawn[350, 350, 0] > 110
    assert tuple(drawn[275, 275]) == tuple(drawn[450, 450]) == (90, 90, 90)


def test_labels():
    finding = Finding(organ="leaf", disease="grey_spot", confidence=1, box=(0, 0, 1, 1))
    assert label(finding) == "grey spot"
    finding.second_disease, finding.grade, finding.area_pct, finding.track = "rust", "light", 0.02, 7
    assert label(finding) == "#7 grey spot + rust, light, 0.02%"


@given(st.text("./\\:a\0"), st.none() | st.integers(0, 9))
def test_no_stored_name_leads_out_of_the_pictures_folder(source, frame):
    path = ResultFolder(Path("out")).picture(Result(source=source, frame=frame))
    assert path.parts[:2] == ("out", "pictures")
    assert not any(part == ".." or set(part) & set("\\:\0") for part in path.parts)
