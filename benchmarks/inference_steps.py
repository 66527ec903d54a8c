"""The steps of inference.py, each run in a process of its own. The last line printed is the step's JSON result."""

import json
import os
import shutil
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from pomoscope.offline import silence_libraries

IMGSZ = 640
SHAPES = {"large": (480, 640), "small": (480, 640), "1080p.mp4": (384, 640)}


def make_files(work, photos, count):
    import av
    import numpy as np
    from PIL import Image, ImageOps

    from pomoscope.media.folders import walk
    from pomoscope.media.photos import read_photo
    from pomoscope.rendering.scenes import pan, render_scene

    work, count = Path(work), int(count)
    if photos:
        paths = list(walk(Path(photos)))
        sources = [read_photo(path).pixels for path in paths[:: max(1, len(paths) // 8)][:8]]
    else:
        sources = [render_scene([("rust", 4), ("mosaic", 9)][: 1 + n % 2], seed=n).pixels for n in range(8)]
    sources = [Image.fromarray(pixels) for pixels in sources[:count]]
    # Enlarged pictures lack a camera's grain, without which they would be far quicker to decode than real ones.
    grain = np.random.default_rng(0).normal(0, 5, (3024, 4032, 1)).astype(np.int16)
    for name, size, number in (("large", (4032, 3024), count), ("small", (640, 480), 4 * count)):
        (work / name).mkdir(parents=True, exist_ok=True)
        for index, source in enumerate(sources):
            pixels = np.asarray(ImageOps.fit(source, size)) + (grain if name == "large" else 0)
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(work / name / f"{index}.jpg", quality=90)
        for index in range(len(sources), number):
            shutil.copyfile(work / name / f"{index % len(sources)}.jpg", work / name / f"{index}.jpg")
    for width, height in ((1920, 1080), (1280, 720)):
        row = np.hstack([ImageOps.fit(source, (height * 4 // 3, height)) for source in islice(cycle(sources), 4)])
        with av.open(str(work / f"{height}p.mp4"), "w") as container:
            stream = container.add_stream("libx264", 30, {"preset": "superfast"}, width=width, height=height)
            stream.cctx.bit_rate = 8 * width * height  # about 17 Mbit/s at 1080p, as phones record
            for index, view in enumerate(pan(row, width, 4 * count)):
                pixels = (view + grain[index % 97 :][:height, :width] // 2).clip(0, 255).astype(np.uint8)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            container.mux(stream.encode(None))


def make_models(work, weights):
    silence_libraries()
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    from pomoscope.card import find_model, read_card, weights_path
    from pomoscope.jobs.export import export
    from pomoscope.training.quantise import quantise_detector
    from pomoscope.training.weights import read_tensors

    work = Path(work)
    checkpoint = work / "yolo11n-benchmark.pt"
    if weights.endswith(".pt"):
        shutil.copyfile(weights, checkpoint)
    else:
        folder = find_model(weights)
        names = [category.name for category in read_card(folder).detector.categories]
        network = DetectionModel("yolo11n.yaml", nc=len(names), verbose=False)
        network.load_state_dict(read_tensors(weights_path(folder, "detector")))
        network.names = dict(enumerate(names))
        torch.save({"model": network.half(), "train_args": {"task": "detect", "imgsz": IMGSZ}}, checkpoint)
    for name in ("model", "model-int8"):
        shutil.rmtree(work / name, ignore_errors=True)
        export(checkpoint, out=work / name, imgsz=IMGSZ)
    # These photos have no labels, so INT8 is only timed here.
    calibration = work / "calibration"
    calibration.mkdir(exist_ok=True)
    photos = [Path(shutil.copy(work / "small" / f"{index}.jpg", calibration)) for index in range(8)]
    quantise_detector(work / "model-int8", photos)
    data = calibration / "data.yaml"
    data.write_text(json.dumps({"train": ".", "val": ".", "names": YOLO(checkpoint).names}))


def make_peer_models(work, name, precision):
    silence_libraries()
    import ultralytics.data.utils
    from ultralytics import YOLO

    ultralytics.data.utils.check_font = lambda *_: None  # it would fetch one
    work, shape = Path(work), SHAPES[name]
    checkpoint, data = work / "yolo11n-benchmark.pt", work / "calibration/data.yaml"
    for batch in (batch for batch in (1, 4) if not _peer_model(work, shape, batch, precision).exists()):
        options = {"quantize": 8, "data": data} if precision == "int8" else {}
        exported = YOLO(checkpoint).export(format="openvino", imgsz=shape, batch=batch, **options)
        Path(exported).rename(_peer_model(work, shape, batch, precision))


def ours(model, source, *flags):
    """The whole job is timed, with its results, table and report. Like the peer, it has first seen a few pictures."""
    import threading

    import cv2

    from pomoscope import Analyser, detect  # by their public names, which earlier versions have too

    cv2.setNumThreads(1)  # as the command does
    confidence = None if "own-threshold" in flags else 0.25
    analyser = Analyser(model, confidence=confidence, streams=len(os.sched_getaffinity(0)))
    options = {"every_frame": True} if "every-frame" in flags else {}  # which 0.2.0 does not take
    with tempfile.TemporaryDirectory() as out:
        warm, counts = threading.Event(), []
        detect(source, model=analyser, out=f"{out}/warm", cancel=warm, on_result=lambda _: warm.set())
        began = time.perf_counter(), time.process_time()
        note = lambda result: counts.append(len(result.findings))  # noqa: E731
        detect(source, model=analyser, out=f"{out}/timed", pictures="pictures" in flags, on_result=note, **options)
        return _figures(counts, began)


def organ(model, work):
    """Processor time for each box that the examiner looks at, with its masks, grade and rings."""
    import numpy as np

    from pomoscope.boxes import Detections
    from pomoscope.inference.analyser import Analyser
    from pomoscope.inference.locator import Located
    from pomoscope.media.photos import read_photo

    analyser = Analyser(model, cores=1)
    photos = [read_photo(Path(work, "small", f"{index}.jpg")) for index in range(8)]
    middle = Detections(np.float32([[140, 60, 500, 420]]), np.ones(1), np.zeros(1, int))
    analyser.describe(Located.on(photos[0], photos[0].pixels, middle))
    began = time.perf_counter(), time.process_time()
    return _figures([len(analyser.describe(Located.on(photo, photo.pixels, middle))) for photo in photos * 12], began)


def peer(work, name, batch, all_threads, precision, tracker="", stride=1):
    """Only prediction is timed; nothing is saved. Batch 0 stands for the checkpoint with all defaults."""
    tracking = {"tracker": f"{tracker}.yaml", "vid_stride": int(stride)} if tracker else {}
    predict = _peer(Path(work), SHAPES[name], int(batch), all_threads == "1", precision, **tracking)
    list(islice(predict(Path(work) / name), 1))
    began = time.perf_counter(), time.process_time()
    counts = [len(result.boxes) for result in predict(Path(work) / name)]
    return _figures(counts * int(stride), began)  # by the video's frames, skipped ones included


def peer_once(work, photo, batch, out):
    (result,) = _peer(Path(work), SHAPES["large"], int(batch), False, "float")(photo)
    Path(out).write_text(str(len(result.boxes)))


def _peer(work, shape, batch, all_threads, precision, **tracking):
    os.environ["OMP_NUM_THREADS"] = str(os.cpu_count() if all_threads else 1)  # 1 is the library's own choice
    silence_libraries()
    import cv2
    import torch
    from ultralytics import YOLO

    weights = _peer_model(work, shape, batch, precision) if batch else work / "yolo11n-benchmark.pt"
    model = YOLO(weights, task="detect")
    if all_threads:
        cv2.setNumThreads(os.cpu_count())
        model.add_callback("on_predict_start", lambda _: torch.set_num_threads(os.cpu_count()))
    options = {"imgsz": shape, "batch": batch} if batch else {"imgsz": IMGSZ}
    run = model.track if tracking else model.predict
    return lambda source: run(str(source), stream=True, verbose=False, **options, **tracking)


def _peer_model(work, shape, batch, precision):
    return work / f"{shape[0]}-{batch}-{precision}_openvino_model"


def _figures(counts, began):
    wall, cpu = time.perf_counter() - began[0], time.process_time() - began[1]
    return {"rate": len(counts) / wall, "cpu_ms": 1000 * cpu / len(counts), "findings": sum(counts) / len(counts)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
