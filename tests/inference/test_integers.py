import numpy as np
import pytest
from support.models import VERDICTS, Graph, colour_model, spotted_leaf, write_photo

from pomoscope.card import graph_path
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.inference.engines import open_backend
from pomoscope.inference.integers import to_integers
from pomoscope.inference.openvino_backend import ov
from pomoscope.training import ranges
from pomoscope.training.ranges import calibrate_examiner, with_ranges


def convolutions(path, rng):
    """Channels of very different sizes, with and without padding and negative inputs."""
    g = Graph()

    def layer(x, inputs, side):
        kernel = rng.normal(0, 1 / (side * inputs**0.5), (16, inputs, side, side)) * rng.uniform(0.1, 3, (16, 1, 1, 1))
        return g("Conv", x, kernel, rng.normal(0, 1, 16), pads=[side // 2] * 4)

    x = layer(g("Mul", "images", 1 / 255), 3, 1)
    x = layer(layer(g("Relu", layer(x, 16, 1)), 16, 3), 16, 3)
    g("Identity", layer(x, 16, 1), output="maps")
    g.save(path)
    return path


@pytest.mark.parametrize("seed", range(3))
def test_a_calibrated_graph_runs_in_integers_and_is_unchanged_in_f32(tmp_path, seed):
    rng = np.random.default_rng(seed)
    graph = convolutions(tmp_path / "a.onnx", rng)
    new, *seen = rng.integers(0, 256, (5, 1, 24, 24, 3), np.uint8)
    (wanted,) = open_backend(graph, precision="f32")(new)
    assert to_integers(ov.Core().read_model(graph)) == 0
    graph.write_bytes(with_ranges(graph.read_bytes(), seen))
    # Not the first, the last, or the one that pads negative values.
    assert to_integers(ov.Core().read_model(graph)) == 2
    assert np.array_equal(open_backend(graph, precision="f32")(new)[0], wanted)
    assert np.abs(open_backend(graph)(new)[0] - wanted).mean() < 0.03 * wanted.std()


@pytest.mark.parametrize("spoiled", [False, True])
def test_an_examiner_is_calibrated_only_if_its_results_stay(tmp_path, monkeypatch, spoiled):
    folder, samples = colour_model(tmp_path / "model", examiner=True), []
    for seed in range(8):
        rectangles = spotted_leaf(seed, [(220, 0, 0)] * (seed % 2))
        path = write_photo(tmp_path / f"{seed}.png", rectangles)
        labels = [Label(category=seed % 2, box=rectangles[0][0])]
        split = "train" if seed < 4 else "val"
        samples.append(Sample(path=path, name=path.name, width=256, height=192, labels=labels, split=split))
    graph = graph_path(folder, "examiner")
    before = graph.read_bytes()
    # This graph has no inner convolution, so its weight for red stands in for what calibration changes.
    weights = (np.float32([0, 0, red, -16]).tobytes() for red in (16, -16 if spoiled else 15.9))
    monkeypatch.setattr(ranges, "with_ranges", lambda graph, _: graph.replace(*weights))
    drift = calibrate_examiner(folder, Dataset(root=tmp_path, categories=VERDICTS, samples=samples))
    assert drift.f32.recall == {"healthy": 1, "rust": 1}
    assert bool(drift.breaches()) == spoiled == (graph.read_bytes() == before)
