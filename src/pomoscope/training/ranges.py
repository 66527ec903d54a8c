"""Noting in a graph what its convolutions get to see, so that the runtime can run them in INT8."""

import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
import onnx

from pomoscope.card import Stage, graph_path
from pomoscope.datasets.dataset import Dataset
from pomoscope.inference.analyser import Analyser
from pomoscope.offline import silence_telemetry
from pomoscope.records import Progress
from pomoscope.storage.files import replacing
from pomoscope.training.drift import Drift, Figures, measure

CALIBRATION_INPUTS = 200


def calibrate_examiner(
    folder: Path, data: Dataset, before: Figures | None = None, progress: Progress | None = None
) -> Drift:
    """Calibrate on the train photos and check on the val photos. If the results drift too far, nothing is changed.

    `before` are the figures to compare with, by default those of the model as it is.
    """
    path, val = graph_path(folder, "examiner"), data.split("val")
    before = before or measure(Analyser(folder), val, data.categories, progress)
    with tempfile.TemporaryDirectory(prefix="pomoscope-") as temporary:
        trial = Path(shutil.copytree(folder, Path(temporary, "model"), copy_function=shutil.copyfile))
        inputs = network_inputs(folder, "examiner", [sample.path for sample in data.split("train")])
        graph_path(trial, "examiner").write_bytes(calibrated := with_ranges(path.read_bytes(), list(inputs)))
        drift = Drift(len(val), before, measure(Analyser(trial), val, data.categories, progress))
    if not drift.breaches():
        with replacing(path) as scratch:
            scratch.write_bytes(calibrated)
    return drift


def network_inputs(folder: Path, stage: Stage, photos: Sequence[Path]) -> Iterator[np.ndarray]:
    """What the pipeline really feeds a stage: one input a photo, which may be a tile, a closer look or a crop."""
    analyser, chance = Analyser(folder, precision="f32"), random.Random(0)
    runner = getattr(analyser, stage)
    backend = runner.backend
    fed: list[np.ndarray] = []

    def recording(images: np.ndarray) -> list[np.ndarray]:
        fed.append(np.array(images))
        return backend(images)

    runner.backend = recording
    for photo in chance.sample(list(photos), min(len(photos), CALIBRATION_INPUTS)):
        analyser(photo, confidence=1 if stage == "detector" else None)
        if fed:
            yield chance.choice(fed)
        fed.clear()


def with_ranges(graph: bytes, inputs: Sequence[np.ndarray]) -> bytes:
    """The graph, calibrated on `inputs`, each 1×H×W×3. Its nodes and weights stay as they are."""
    silence_telemetry()
    import openvino as ov

    from pomoscope.inference.integers import RANGES_KEY, ChannelRanges, inner_convolutions, input_name

    core = ov.Core()
    model = core.read_model(graph)
    watched = {name: node.input_value(0) for node in inner_convolutions(model) if (name := input_name(node))}
    if not (watched and inputs):
        return graph
    reductions = (ov.opset13.reduce_min, ov.opset13.reduce_max, ov.opset13.reduce_mean)
    outputs = [reduce(value, [0, 2, 3]).output(0) for value in watched.values() for reduce in reductions]
    probe = core.compile_model(ov.Model(outputs, model.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    seen = zip(*(probe(image.transpose(0, 3, 1, 2).astype(np.float32)).to_tuple() for image in inputs), strict=True)
    ranges = {
        name: ChannelRanges(*(_short(over(next(seen), axis=0)) for over in (np.min, np.max, np.mean)))
        for name in watched
    }
    stored = onnx.load_from_string(graph)
    notes = {note.key: note.value for note in stored.metadata_props}
    onnx.helper.set_model_props(stored, notes | {RANGES_KEY: msgspec.json.encode(ranges).decode()})
    return stored.SerializeToString()


def _short(values: np.ndarray) -> list[float]:
    return [float(f"{value:.4g}") for value in values.tolist()]
