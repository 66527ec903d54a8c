import csv
import logging
import re

import msgspec
import numpy as np

from pomoscope.inference.scales import load_scale
from pomoscope.records import Finding, Result, Run
from pomoscope.report.detections import write_outputs
from pomoscope.report.pictures import picture, save_picture
from pomoscope.storage.files import write_json


def write(folder, results, unit="organ"):
    run = Run(
        pomoscope_version="0",
        model="<m>",
        model_checksum="0",
        unit=unit,
        categories=[],
        scale=load_scale(),
        settings={},
    )
    write_json(folder / "run.json", run)
    (folder / "results.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(results))
    return write_outputs(folder), (folder / "report.html").read_text("utf-8")


def found(source, disease="rust", organ="leaf", area=None, **more):
    finding = Finding(organ=organ, disease=disease, confidence=0.5, box=(0, 0, 9, 9), area_pct=area)
    return Result(source=source, path=source, findings=[finding], **more)


def test_nothing_found_is_not_called_healthy(tmp_path):
    counts, page = write(tmp_path, [Result(source="a"), Result(source="b", status="error", error="b: empty")])
    assert (counts.photos, counts.empty, counts.failed) == (1, 1, 1)
    assert "does not show that the trees are healthy" in page
    assert "b: empty" in page


def test_names_stay_text_and_the_page_loads_nothing(tmp_path):
    _, page = write(tmp_path, [found("=cmd()/a.jpg", "<script>", lon=-81.5), found('"><img src=x>/b.jpg', "@x")])
    assert not re.search("<script|<img src=x|<m>|https?://", page)
    first, second = csv.DictReader((tmp_path / "findings.csv").read_text("utf-8-sig").splitlines())
    assert (first["source"], first["lon"], second["disease"]) == ("'=cmd()/a.jpg", "-81.5", "'@x")


def test_trunks_and_branches_reach_the_report(tmp_path):
    _, page = write(tmp_path, [found("a", "valsa_canker", organ) for organ in ("trunk", "branch")], "lesion")
    assert page.count("valsa canker") == 2
    assert "<td>trunk</td>" in page
    assert "<td>branch</td>" in page


def test_a_large_run_gives_a_small_page_with_the_worst_of_each_disease(tmp_path):
    results = [found(f"{n}/a.jpg", area=n / 50) for n in range(3000)] + [found("rare.jpg", "scab")]
    jpeg = picture(np.zeros((8, 8, 3), np.uint8), Result(source=""))
    for result in results[-60:]:
        save_picture(tmp_path, result, jpeg)
    counts, page = write(tmp_path, results + [Result(source=f"{n}", status="error", error="no") for n in range(3000)])
    assert (counts.findings, counts.failed, page.count("<figure>")) == (3001, 3000, 24)
    assert re.findall(r'href="pictures/(.*?)"', page)[:3] == ["2999/a.jpg", "rare.jpg", "2998/a.jpg"]
    assert len(page) < 300_000


def test_doubt_estimates_and_each_diseases_own_grade_reach_the_table_and_report(tmp_path):
    result = found("a.jpg", "unidentified", area=30)
    own = {"first_grade": "light", "first_area_pct": 4, "second_grade": "severe", "second_area_pct": 26}
    result.findings = [
        msgspec.structs.replace(
            result.findings[0], second_disease="scab", grade="severe", doubtful=True, area_estimated=True, **own
        )
    ]
    _, page = write(tmp_path, [result])
    header, row = csv.reader((tmp_path / "findings.csv").read_text("utf-8-sig").splitlines())
    assert (header[17], row[18:]) == ("lon", ["True", "True", "light", "4.0", "severe", "26.0"])
    assert "1 doubtful" in page and re.search(r"4\.0%<br>.*estimated", page) and "light 1" in page


def test_a_users_own_list_of_photos_is_not_overwritten(tmp_path, monkeypatch):
    warnings = []  # not caplog: the libraries that other tests load change the process's logging
    monkeypatch.setattr(
        logging.getLogger("pomoscope.report.photo_table"), "warning", lambda *said: warnings.append(said)
    )
    (tmp_path / "photos.csv").write_text("file,block")
    write(tmp_path, [found("a.jpg")])
    assert (tmp_path / "photos.csv").read_text() == "file,block" and "Rename it" in warnings[0][0]
