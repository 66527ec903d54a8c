"""Time and memory of the page's server, for a batch of usual size and one ten times larger.

    python benchmarks/page.py [MODEL] [PHOTOS]

The photos are one rendered 1024 × 768 scene, made distinct by bytes after its end. Times are the server's CPU time.
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import msgspec
import psutil
from PIL import Image

from pomoscope.card import DEFAULT_MODEL
from pomoscope.jobs.detect import detect
from pomoscope.rendering.scenes import render_scene
from pomoscope.results.folder import ResultFolder
from pomoscope.results.reading import read_lines

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.page import analysed, connect, serving

Step = tuple[str, int, Callable[[int], object]]  # its name, how often to do it, and doing it for the nth time


def jpeg(size: tuple[int, int]) -> bytes:
    content = io.BytesIO()
    scene = render_scene([("mosaic", 15), ("rust", 5), ("healthy", 0), ("scab", 8)])
    Image.fromarray(scene.pixels).resize(size).save(content, "JPEG", quality=90)
    return content.getvalue()


def steps(client: httpx.Client, count: int) -> Iterator[Step]:
    small, large = jpeg((1024, 768)), jpeg((4000, 3000))
    files = {f"block-{n % 2}/tree-{n % 20}/{n}.jpg": small + str(n).encode() for n in range(count)}
    names, made = list(files), []
    yield "first photo, with loading the model", 1, lambda _: client.post("/api/analyse", content=small)
    yield "send and analyse the batch", 1, lambda _: made.append(analysed(client, files))
    (batch,) = made
    edit = {"findings": [{"box": [0, 0, 99, 99], "organ": "leaf", "disease": "healthy"}], "confirmed": True}
    yield "a page of the gallery", 20, lambda _: client.get(f"{batch}/items")
    yield "a new thumbnail", 20, lambda n: client.get(f"{batch}/picture?size=thumbnail&source={names[n]}")
    yield "save a correction", 20, lambda n: client.put(f"{batch}/item?source={names[n]}", json=edit)
    yield "findings.csv after 20 corrections", 1, lambda _: client.get(f"{batch}/results/findings.csv")
    yield "survey", 1, lambda _: client.post("/api/surveys", json={"batches": [batch.split("/")[-1]]})
    yield "a live frame", 20, lambda _: client.post("/api/analyse", content=small)

    def crowd(_: int) -> None:
        with ThreadPoolExecutor(20) as clients:
            replies = list(clients.map(lambda _: client.post("/api/analyse", content=large).json(), range(20)))
        assert all(reply == replies[0] and reply["status"] == "ok" for reply in replies)

    yield "20 clients at once, a 12 MP photo each", 1, crowd


def large_folder(folder: Path, model: str, count: int) -> Path:
    """One real result, with its masks, under `count` names."""
    (photo := folder / "0.jpg").write_bytes(jpeg((1024, 768)))
    out = detect(photo, model=model, out=folder / "results").out
    (result,) = read_lines(out)
    with ResultFolder(out).results.open("ab") as lines:
        for n in range(1, count):
            copy = msgspec.structs.replace(result, source=f"tree-{n % 200}/{n}.jpg", fingerprint=str(n))
            lines.write(msgspec.json.encode(copy) + b"\n")
    return out


def opening(model: str, count: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        results = large_folder(Path(name), model, count)
        with serving(Path(name) / "work", "--model", model) as server, connect(server) as client:
            process = psutil.Process(server.pid)
            client.post("/api/analyse", content=jpeg((1024, 768)))  # so that loading the model is over
            before = sum(process.cpu_times()[:2])
            (batch,) = client.post("/api/folders", json={"path": str(results)}).json()
            assert client.get(f"/api/batches/{batch['id']}/items").json()["matching"] == count
            took, size = sum(process.cpu_times()[:2]) - before, ResultFolder(results).results.stat().st_size
    print(
        f"Opening a folder of {count:,} photos ({size / 1e6:.0f} MB of results) and its gallery: {1000 * took:.0f} ms"
    )


def main() -> None:
    model = sys.argv[1] if len(sys.argv) > 1 else DEFAULT_MODEL
    usual = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    opening(model)
    for count in (usual, 10 * usual):
        print(f"{count:,} photos")
        with tempfile.TemporaryDirectory() as work, serving(work, "--model", model) as server:
            process = psutil.Process(server.pid)
            print(f"  {'start':42}{1000 * sum(process.cpu_times()[:2]):8.0f} ms")
            checked = {"response": [httpx.Response.raise_for_status]}
            with httpx.Client(base_url=server.url, timeout=None, trust_env=False, event_hooks=checked) as client:
                for name, times, step in steps(client, count):
                    before, peak = sum(process.cpu_times()[:2]), 0
                    with ThreadPoolExecutor(1) as thread:
                        work_done = thread.submit(list, map(step, range(times)))
                        while not work_done.done():
                            peak = max(peak, process.memory_info().rss)
                            time.sleep(0.02)
                        work_done.result()
                    each_ms = 1000 * (sum(process.cpu_times()[:2]) - before) / times
                    print(f"  {name:42}{each_ms:8.0f} ms {peak / 1e6:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
