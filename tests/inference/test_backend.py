import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.models import Graph

from pomoscope.errors import PomoscopeError
from pomoscope.inference import cache
from pomoscope.inference.engines import open_backend

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 32, 48, 3), np.uint8)


@pytest.fixture
def graph(tmp_path, monkeypatch):
    """Random convolutions, large enough to be cached."""
    monkeypatch.setenv("POMOSCOPE_CACHE", str(tmp_path / "cache"))
    random, g = np.random.default_rng(0), Graph()
    first = g("Conv", "images", random.normal(0, 0.002, (96, 3, 3, 3)), strides=[4, 4], output="logits")
    g("Conv", g("Relu", first), random.normal(0, 0.03, (96, 96, 3, 3)), output="boxes")
    g.save(tmp_path / "graph.onnx")
    return tmp_path / "graph.onnx"


def test_onnxruntime_and_openvino_agree(graph):
    expected = open_backend(graph, engine="onnxruntime")(IMAGES)
    for precision, tolerance in (("f32", 1e-4), ("auto", 0.05)):
        for ours, theirs in zip(open_backend(graph, precision=precision)(IMAGES), expected, strict=True):
            assert ours.dtype == theirs.dtype == np.float32
            np.testing.assert_allclose(ours, theirs, atol=tolerance)


def test_threads_and_shapes_do_not_disturb_each_other(graph):
    backend = open_backend(graph, streams=2)
    inputs = [image[None, :, : 32 + 16 * (index % 2)] for index, image in enumerate(IMAGES)] * 10
    expected = [backend(images)[1] for images in inputs]
    with ThreadPoolExecutor(5) as threads:
        assert all((a[1] == b).all() for a, b in zip(threads.map(backend, inputs), expected, strict=True))


def test_the_cache_is_used_and_survives_damage(graph, monkeypatch):
    expected = open_backend(graph)(IMAGES)[1]
    (entry,) = cache.cache_folder().iterdir()
    with monkeypatch.context() as patch:
        patch.delattr("pomoscope.inference.openvino_backend.OpenVinoBackend._compile")
        assert (open_backend(graph)(IMAGES)[1] == expected).all()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:1000], whole[:5000] + bytes(50_000) + whole[55_000:]):
        entry.write_bytes(damaged)
        assert (open_backend(graph)(IMAGES)[1] == expected).all()


def test_the_cache_is_bounded_and_may_be_unwritable(graph, monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2500)
    for key in "abcde":
        cache.store(key, bytes(1000))
    assert len(list(cache.cache_folder().iterdir())) == 2
    monkeypatch.setenv("POMOSCOPE_CACHE", str(graph / "not-a-folder"))
    assert len(open_backend(graph)(IMAGES)[0]) == 6


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
def test_a_damaged_graph_is_named(graph, engine):
    graph.write_bytes(graph.read_bytes()[:5000])
    with pytest.raises(PomoscopeError, match=r"graph\.onnx: not a graph"):
        open_backend(graph, engine=engine)(IMAGES)


def test_a_gated_graph_skips_only_the_boxes_of_strides_where_nothing_passes(tmp_path):
    random, g = np.random.default_rng(0), Graph()
    features = [g("AveragePool", "images", kernel_shape=[size] * 2, strides=[size] * 2) for size in (8, 16)]
    scores = [g.mix(level, np.zeros((2, 3)), [bias, -9.0]) for level, bias in zip(features, (-3.0, 1.0), strict=True)]
    distances = [g("Conv", level, random.normal(size=(4, 3, 3, 3)), pads=[1] * 4) for level in features]
    for name, levels in (("logits", scores), ("boxes", distances)):
        rows = (g("Transpose", g("Reshape", level, [0, 0, -1]), perm=[0, 2, 1]) for level in levels)
        g("Concat", *rows, axis=1, output=name)
    g.save(tmp_path / "graph.onnx")
    logits, boxes = open_backend(tmp_path / "graph.onnx", precision="f32")(IMAGES)
    gated = open_backend(tmp_path / "graph.onnx", precision="f32", gated=True)
    for least, skipped in ((-np.inf, 0), (-3, 0), (0, 24), (1, 24), (np.inf, 30), (-5, 0)):
        outputs = gated(IMAGES, least)
        np.testing.assert_allclose(outputs[0], logits)
        np.testing.assert_allclose(outputs[1][:, skipped:], boxes[:, skipped:], atol=1e-3)
        assert not outputs[1][:, :skipped].any()


def test_many_first_calls_at_once_do_not_deadlock(graph):
    code = """
import sys, threading, pathlib, numpy
from pomoscope.inference.engines import open_backend
backend, together = open_backend(pathlib.Path(sys.argv[1]), streams=8), threading.Barrier(8)
backend._requests(32, 32)
sys.setswitchinterval(1e-6)
for _ in range(8):
    threading.Thread(target=lambda: (together.wait(), backend(numpy.zeros((1, 32, 32, 3), "uint8")))).start()
"""
    assert subprocess.run([sys.executable, "-c", code, graph], capture_output=True, timeout=120).stderr == b""


@pytest.mark.parametrize(("axis", "rewritten"), [(-1, 1), (-2, 0)])
def test_a_norm_over_channels_is_rewritten_to_the_same_values(tmp_path, axis, rewritten):
    from pomoscope.inference.openvino_backend import ov
    from pomoscope.inference.rewriting import norm_in_place

    g, random = Graph(), np.random.default_rng(0)
    last = g("Transpose", g.mix("images", random.normal(size=(8, 3))), perm=[0, 2, 3, 1])
    normed = g("LayerNormalization", last, *random.normal(size=(2, *(8,) * -axis)), axis=axis)
    g("Transpose", normed, perm=[0, 3, 1, 2], output="out")
    g.save(path := tmp_path / "norm.onnx")
    model = ov.Core().read_model(path)
    model.reshape([1, 3, 8, 8])
    assert norm_in_place(model) == rewritten
    images = random.integers(0, 256, (1, 8, 8, 3), np.uint8)
    ours, plain = (open_backend(path, engine=name, precision="f32")(images)[0] for name in ("openvino", "onnxruntime"))
    np.testing.assert_allclose(ours, plain, atol=1e-3)
