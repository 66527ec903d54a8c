from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pomoscope.records import Finding, Result
from pomoscope.report.labels import label
from pomoscope.report.palette import disease_colour, rgb
from pomoscope.report.pictures import annotate, side_for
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
    finding.doubtful, finding.area_estimated, finding.first_grade, finding.second_grade = True, True, "light", "light"
    assert label(finding) == "#7 grey spot + rust (doubtful), light + light, est. 0.02% in all"


def test_a_doubtful_box_is_dashed():
    finding = Finding(organ="leaf", disease="rust", confidence=1, box=(100, 100, 500, 500), doubtful=True)
    edge = annotate(np.zeros((640, 640, 3), np.uint8), Result(source="a", findings=[finding]))[500, 100:500]
    assert 0.3 < edge.any(axis=1).mean() < 0.8


def test_every_leaf_of_a_full_tray_has_its_whole_label_within_its_own_box(monkeypatch):
    leaf = {"organ": "leaf", "disease": "powdery_mildew", "confidence": 1, "grade": "moderate", "area_pct": 12.5}
    corners = [(400 * column, 300 * row) for row in range(10) for column in range(10)]
    findings = [Finding(**leaf, box=(x + 5, y + 5, x + 395, y + 295), doubtful=True) for x, y in corners]
    result, written = Result(source="a", width=4000, height=3000, findings=findings), defaultdict(list)
    scale = side_for(result) / 4000
    monkeypatch.setattr(
        cv2, "putText", lambda _, text, at, *more: written[at[0] // (400 * scale), at[1] // (300 * scale)].append(text)
    )
    annotate(np.zeros((750, 1000, 3), np.uint8), result, side_for(result))
    assert [" ".join(lines) for lines in written.values()] == ["powdery mildew (doubtful) moderate, 12.5%"] * 100


@given(st.text("./\\:a\0"), st.none() | st.integers(0, 9))
def test_no_stored_name_leads_out_of_the_pictures_folder(source, frame):
    path = ResultFolder(Path("out")).picture(Result(source=source, frame=frame))
    assert path.parts[:2] == ("out", "pictures")
    assert not any(part == ".." or set(part) & set("\\:\0") for part in path.parts)
