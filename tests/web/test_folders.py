"""Result folders that are opened in place give away nothing else, and are never shown as what they are not."""

import io
import threading
import zipfile

from support.models import GREEN, RED
from support.page import photo, settled
from support.visits import write_files

from pomoscope.jobs.detect import detect


def opened(client, folder):
    (batch,) = client.post("/api/folders", json={"path": str(folder)}).json()
    return f"/api/batches/{batch['id']}"


def test_only_results_and_their_unchanged_photos_are_served(client, models, tmp_path):
    photos = write_files(tmp_path / "photos", {"a.png": photo(GREEN)})
    out = write_files(detect(photos, model=models[0], out=tmp_path / "out").out, {"diary.txt": b"private"})
    batch = opened(client, out)
    assert opened(client, tmp_path) == batch
    assert client.get(f"{batch}/results/diary.txt").status_code == 404
    names = zipfile.ZipFile(io.BytesIO(client.get(f"{batch}/results.zip").content)).namelist()
    assert "findings.csv" in names and "diary.txt" not in names
    assert client.post(f"{batch}/files?name=b.png", content=photo(RED)).json()["code"] == "in_place"
    assert client.get(f"{batch}/picture?source=a.png").status_code == 200
    write_files(photos, {"a.png": photo(RED)})
    assert "has changed" in client.get(f"{batch}/picture?source=a.png").json()["detail"]
    out.rename(tmp_path / "unplugged")
    assert client.get(batch).json()["state"] == "failed"
    assert client.delete(batch).status_code == 204 and not out.exists()


def test_an_unfinished_folder_is_refused_until_detect_finishes_it(client, models, tmp_path):
    photos = write_files(tmp_path / "photos", {f"{n}.png": photo(GREEN, shift=n) for n in range(12)})
    stop = threading.Event()
    detect(photos, model=models[0], out=tmp_path / "out", cancel=stop, on_result=lambda _: stop.set())
    batch = opened(client, tmp_path / "out")
    assert (status := client.get(batch).json())["state"] == "paused" and "pomoscope detect" in status["unfinished"]
    assert client.post(f"{batch}/audit").json()["code"] == "unfinished"
    detect(photos, model=models[0], out=tmp_path / "out")
    assert (status := client.get(batch).json())["state"] == "done" and status["photos"] == 12


def test_a_typed_name_stands_for_the_block_only_where_the_dropped_folder_is_none(client):
    def block(**wish):
        batch = client.post("/api/batches", json=wish).json()["id"]
        sent = {"files": [{"name": f"{wish['folder']}/a.png", "size": len(photo(RED))}]}
        (name,) = client.post(f"/api/batches/{batch}/promises", json=sent).json()["names"]
        client.post(f"/api/batches/{batch}/files", params={"name": name}, content=photo(RED))
        client.post(f"/api/batches/{batch}/analysis")
        settled(client, f"/api/batches/{batch}")
        (visit,) = client.post("/api/survey-preview", json={"batches": [batch]}).json()["visits"]
        return visit["block"], visit["date"]

    assert block(folder="north") == block(folder="north", name="June") == ("north", None)
    assert block(folder="DCIM", name="north") == ("north", None)
    assert block(folder="2026-06-25", name="north") == ("north", "2026-06-25")
