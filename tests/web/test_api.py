import csv
import io
import json
import threading
import zipfile

import av
import numpy as np
import pytest
from PIL import Image
from support.models import GREEN, RED, YELLOW
from support.page import analysed, photo, settled
from support.videos import row_of_leaves, walk_past, write_video

from pomoscope.datasets.read import read_dataset
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.jobs.detect import detect
from pomoscope.media.photos import PHOTO_SUFFIXES, read_photo
from pomoscope.results.reading import read_results
from pomoscope.web.desk import Desk

FILES = {
    "north/a.png": photo(GREEN, YELLOW),
    "south/a.png": photo(RED),
    "bare.png": photo(),
    "cut.jpg": b"\xff\xd8\xff",
}
FIELDS = ("box", "organ", "disease", "grade")


def sources(client, batch, **filters):
    return [item["result"]["source"] for item in client.get(f"{batch}/items", params=filters).json()["items"]]


def correct(client, batch, change, confirmed=True, **key):
    findings = client.get(f"{batch}/item", params=key).json()["result"]["findings"]
    edits = change([{name: finding[name] for name in FIELDS} for finding in findings])
    return client.put(f"{batch}/item", params=key, json={"findings": edits, "confirmed": confirmed})


def table(client, path):
    return list(csv.DictReader(io.StringIO(client.get(path).content.decode("utf-8-sig"))))


def test_the_page_finds_what_detect_finds(client, models, tmp_path):
    batch = analysed(client, FILES)
    detect(next((tmp_path / "work").glob("batches/*/photos/*")), model=models[0], out=tmp_path / "out")
    assert table(client, f"{batch}/results/findings.csv") == list(
        csv.DictReader((tmp_path / "out/findings.csv").read_text("utf-8-sig").splitlines())
    )
    assert client.get(batch).json() | {"photos": 3, "failed": 1} == client.get(batch).json()
    live = client.post("/api/analyse", content=FILES["south/a.png"]).json()["findings"]
    assert live == client.get(f"{batch}/item", params={"source": "south/a.png"}).json()["result"]["findings"] != []


def test_the_gallery_filters_and_pages(client):
    batch = analysed(client, FILES)
    assert sources(client, batch, disease="mosaic") == ["north/a.png", "south/a.png"]
    assert sources(client, batch, disease="mosaic", grade="severe") == ["south/a.png"]
    assert sources(client, batch, disease="healthy", grade="light") == []  # both must hold of one finding
    assert sources(client, batch, show="empty") == ["bare.png"]
    assert sources(client, batch, show="unreadable") == ["cut.jpg"]
    first = client.get(f"{batch}/items", params={"limit": 3}).json()
    assert first["diseases"] == {"mosaic": 2, "healthy": 1}
    assert sources(client, batch, start=first["next"]) == ["south/a.png"]


def test_corrections_survive_a_restart_and_reach_every_export(start, tmp_path):
    client = start()
    batch = analysed(client, FILES)
    results = next((tmp_path / "work").glob("batches/*/results"))
    before = {name: (results / name).read_bytes() for name in ("results.jsonl", "pictures/north/a.png.jpg")}
    added = {"box": [5, 130, 60, 500], "organ": "leaf", "disease": "=scab", "grade": "light"}
    correct(client, batch, lambda found: [found[1] | {"grade": "severe"}, added], source="north/a.png")

    client = start()
    expected = [("mosaic", "severe"), ("'=scab", "light")]
    rows = table(client, f"{batch}/results/findings.csv")
    assert [(row["disease"], row["grade"]) for row in rows if row["source"] == "north/a.png"] == expected
    assert "=scab" in client.get(f"{batch}/results/report.html").text
    archive = zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/results.zip").content))
    assert archive.read("results.jsonl") == before["results.jsonl"]
    assert archive.read("pictures/north/a.png.jpg") != before["pictures/north/a.png.jpg"]
    assert b"=scab" in archive.read("reviewed.jsonl") and b"=scab" in archive.read("corrections.jsonl")
    zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/dataset.zip").content)).extractall(tmp_path / "dataset")
    dataset = read_dataset(tmp_path / "dataset")
    assert [dataset.categories[label.category].grade for label in dataset.samples[0].labels] == ["severe", "light"]
    assert dataset.samples[0].labels[1].box == pytest.approx((5, 130, 60, 192), abs=0.1)
    survey = client.post("/api/surveys", json={"batches": [batch.split("/")[-1]]}).json()
    assert [row["dsi"] for row in survey["summary"] if (row["block"], row["disease"]) == ("north", "mosaic")] == [50]

    client.delete(f"{batch}/item", params={"source": "north/a.png"})
    assert "=scab" not in client.get(f"{batch}/results/findings.csv").text
    assert "no photo has been reviewed" in client.get(f"{batch}/dataset.zip").json()["detail"]


def test_a_video_is_reviewed_by_its_best_frames(client, tmp_path):
    video = write_video(tmp_path / "walk.mp4", walk_past(row_of_leaves(6), 12))
    batch = analysed(client, {"walk.mp4": video.read_bytes()})
    page = client.get(f"{batch}/items").json()
    assert sum(page["diseases"].values()) == 6
    film = f"{batch}/results/{page['videos']['walk.mp4']}"
    assert client.get(film, headers={"range": "bytes=0-9"}).status_code == 206

    def blue_pixels():  # of the boxes around healthy leaves
        frames = np.array(
            [f.to_ndarray(format="rgb24") for f in av.open(io.BytesIO(client.get(film).content)).decode()]
        )
        assert len(frames) == 12
        return np.count_nonzero((frames[..., 2] > 140) & (frames[..., 0] < 40))

    assert blue_pixels() > 1000
    for item in page["items"]:
        key = {"source": "walk.mp4", "frame": item["result"]["frame"]}
        assert Image.open(io.BytesIO(client.get(f"{batch}/picture", params=key).content)).size == (256, 192)
        correct(client, batch, lambda found: [each for each in found if each["disease"] != "healthy"], **key)
    assert blue_pixels() < 50
    assert [row["disease"] for row in table(client, f"{batch}/results/findings.csv")] == ["mosaic"] * 4
    names = zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/dataset.zip").content)).namelist()
    assert sum(name.endswith(".jpg") for name in names) == len(page["items"])


def test_an_audit_corrects_the_survey(client):
    files = {f"north/tree-{n}/a.png": photo(YELLOW, shift=n) for n in range(10)}
    batch = analysed(client, files)
    asked = {"batches": [batch.split("/")[-1]]}
    assert client.get(f"{batch}/audit").json() == {"photos": [], "confirmed": [], "visits": []}
    drawn = client.post(f"{batch}/audit", json={"size": 6}).json()["photos"]
    missed = {"box": [100, 100, 150, 150], "organ": "leaf", "disease": "healthy"}
    correct(client, batch, lambda found: found, confirmed=False, source=drawn[0])
    assert client.get(f"{batch}/audit").json()["confirmed"] == []
    for source in drawn:
        correct(client, batch, lambda found: [*found, missed], source=source)
    assert client.get(f"{batch}/audit").json()["confirmed"] == drawn
    survey = client.post("/api/surveys", json=asked).json()
    (row,) = survey["summary"]
    assert (row["audit"], row["model_incidence_pct"], row["incidence_pct"]) == ("audited", 100, pytest.approx(50))
    assert survey["agreement"][0]["missed"] == 6


def test_a_survey_of_a_table(client):
    leaves = "block;tree;date;disease;grade\n" + "".join(f"A;{n};25.06.2026;rust;light\n" for n in range(3))
    name = client.post("/api/attachments", params={"name": "叶.csv"}, content=leaves).json()["name"]
    survey = client.post("/api/surveys", json={"tables": [name], "title": "<b>"}).json()
    path = f"/api/surveys/{survey['id']}"
    assert table(client, f"{path}/summary.csv")[0]["diseased"] == "3"
    assert client.get(path).json() == survey
    assert [each["title"] for each in client.get("/api/surveys").json()] == ["<b>"]
    client.delete(path)
    assert client.get("/api/surveys").json() == []


def test_cancelling_keeps_what_is_finished_and_continuing_does_the_rest(client, monkeypatch, tmp_path):
    began, go_on, look = threading.Event(), threading.Event(), Analyser.__call__
    monkeypatch.setattr(Analyser, "__call__", lambda *args: (began.set(), go_on.wait(30), look(*args))[2])
    batch = f"/api/batches/{client.post('/api/batches').json()['id']}"
    for n in range(12):
        client.post(f"{batch}/files", params={"name": f"{n}.png"}, content=photo(GREEN, shift=n))
    client.post(f"{batch}/analysis")
    assert began.wait(30)
    assert client.get(f"{batch}/results.zip").status_code == 409
    client.delete(f"{batch}/analysis")
    go_on.set()
    assert settled(client, batch)["state"] == "paused" and 0 < len(sources(client, batch)) < 12
    assert client.post("/api/surveys", json={"batches": [batch.split("/")[-1]]}).status_code == 409

    began.clear(), go_on.clear()
    client.post(f"{batch}/analysis")
    assert began.wait(30)
    client.post(f"{batch}/files", params={"name": "late.png"}, content=photo(RED))
    go_on.set()
    assert settled(client, batch)["state"] == "done"
    assert len(list(read_results(next((tmp_path / "work").glob("batches/*/results"))))) == 13


def test_other_settings_make_another_batch(client):
    first = analysed(client, FILES, name="North")
    second = analysed(client, {}, copy_of=first.split("/")[-1], model="areas", confidence=0.5)
    assert client.get(f"{first}/items").json()["diseases"] == {"mosaic": 2, "healthy": 1}
    assert client.delete(first).status_code == 204 and client.get(first).status_code == 404
    page = client.get(f"{second}/items").json()
    assert (page["run"]["settings"]["confidence"], page["diseases"]) == (0.5, {"healthy": 2, "rust": 1})
    assert client.get(f"{second}/picture", params={"source": "bare.png"}).status_code == 200


def test_a_copied_work_folder_serves_its_own_photos_and_has_one_user(start, models, tmp_path):
    batch = analysed(start(), FILES)
    start("other")
    (tmp_path / "work").rename(tmp_path / "moved")
    assert start("moved").get(f"{batch}/picture", params={"source": "bare.png"}).status_code == 200
    with pytest.raises(PomoscopeError, match="another page is using it"):
        Desk(tmp_path / "moved", models)


def test_the_first_format_of_a_batch_is_read_and_a_damaged_one_passed_over(start, tmp_path):
    sample = '{"format_version": 1, "name": "北区", "created_at": "2026-06-25T09:00:00+08:00", '
    sample += '"model": "gone", "confidence": 0.3}'
    for name, text in {"good": sample, "cut": sample[:30], "newer": sample.replace(": 1,", ": 99,")}.items():
        (tmp_path / "work/batches" / name / "photos/北区").mkdir(parents=True)
        (tmp_path / "work/batches" / name / "photos/北区/a.png").write_bytes(photo())
        (tmp_path / "work/batches" / name / "batch.json").write_text(text, "utf-8")
    client = start()
    assert [(each["name"], each["state"]) for each in client.get("/api/batches").json()] == [("北区", "paused")]
    client.post("/api/batches/good/analysis")
    assert "gone: no such model" in settled(client, "/api/batches/good")["error"]


def test_nothing_outside_the_work_folder_is_served(client, tmp_path, models):
    batch = analysed(client, FILES)
    (private := tmp_path / "private.png").write_bytes(photo(RED, RED))
    results = next((tmp_path / "work").glob("batches/*/results"))
    (results / "link.png").symlink_to(private)
    for name in ("link.png", "..%2F..%2F..%2F..%2Fprivate.png", f"{private}", "..%5Cbatch.json", "%00", "a" * 5000):
        assert client.get(f"{batch}/results/{name}").status_code == 404
    assert "link.png" not in zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/results.zip").content)).namelist()
    for path in ("/static/..%2Fapp.py", "/api/surveys/%2E%2E/.lock", "/api/batches/%2E%2E"):
        assert client.get(path).status_code == 404
    for option in ("photo_list", "blocks", "scale"):
        assert client.post("/api/surveys", json={option: str(private)}).status_code == 404
    assert client.post("/api/batches", json={"model": str(models[0])}).status_code == 400
    with (results / "results.jsonl").open("a") as lines:
        lines.write(json.dumps({"source": str(private), "path": str(private), "width": 1, "height": 1}) + "\n")
    assert client.get(f"{batch}/picture", params={"source": str(private)}).status_code == 400


def test_bad_requests_name_their_fault(client):
    batch = analysed(client, FILES)
    replies = {
        "the file is empty": client.post("/api/analyse"),
        "not a photo": client.post("/api/analyse", content=b"text"),
        "confidence": client.post("/api/analyse?confidence=nan"),
        "unknown field `modle`": client.post("/api/batches", json={"modle": "areas"}),
        "The request cannot be read": client.post("/api/batches", content=b"[" * 100_000),
        "limit of 1 MiB": client.post("/api/batches", content=bytes(2 << 20)),
        "no such photo": client.get(f"{batch}/item?source=none.png"),
        "could not be read": correct(client, batch, list, source="cut.jpg"),
        "Choose from: light, severe": correct(client, batch, lambda f: [f[0] | {"grade": "x"}], source="south/a.png"),
    }
    for words, reply in replies.items():
        assert 400 <= reply.status_code < 500 and words in reply.json()["detail"] and reply.json()["code"]
    for reply, code, field in (
        (client.get(f"{batch}/items?diseas=rust"), "unknown_parameter", "diseas"),
        (client.get(f"{batch}/items?limit=-1"), "invalid", "limit"),
        (client.post("/api/batches", json={"confidence": 2}), "invalid", "confidence"),
        (
            client.post("/api/surveys", json={"batches": [batch.split("/")[-1]], "folders": "x"}),
            "survey_input",
            "folders",
        ),
    ):
        assert (reply.json()["code"], reply.json()["field"]) == (code, field) and "--" not in reply.json()["detail"]


def test_a_surveys_fault_comes_as_a_message_that_names_no_folder(client):
    client.post("/api/attachments?name=t.csv", content=b"block,disease,grade\nA,scab,0\n,scab,1")
    why = client.post("/api/survey-preview", json={"tables": ["t.csv"]}).json()["values"]["why"]
    assert (why["code"], why["values"]["table"], why["values"]["line"]) == ("faults.at_line", "t.csv", "3")


def test_openapi_describes_every_route(client):
    text = client.get("/openapi.json").text
    document = json.loads(text)
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert all(each["description"] and each["responses"].get("200", {"content": 1})["content"] for each in operations)
    references = {part.split('"')[0] for part in text.split("#/components/schemas/")[1:]}
    assert {"Edit", "Finding", "Problem"} <= references <= document["components"]["schemas"].keys()


def test_every_format_is_shown_as_it_is_analysed(client, shared):
    paths = [path for path in sorted((shared / "formats").rglob("*")) if path.suffix.lower() in PHOTO_SUFFIXES]
    files = {path.relative_to(shared).as_posix(): path.read_bytes() for path in paths}
    batch = analysed(client, files)
    for name, content in files.items():
        shown = Image.open(
            io.BytesIO(client.get(f"{batch}/picture", params={"source": name, "size": "thumbnail"}).content)
        )
        expected = read_photo(content, 256)
        assert shown.width / shown.height == pytest.approx(expected.width / expected.height, rel=0.02)
        coarse = [np.array(image.resize((8, 8)), int) for image in (shown, Image.fromarray(expected.pixels))]
        assert np.abs(coarse[0] - coarse[1]).mean() < 3, name
        assert not shown.getexif()
