"""The library's own session, around a stand-in for the native part of a GPU build."""

from unittest.mock import MagicMock

import numpy as np
import pytest
from onnxruntime.capi import _pybind_state as native

from pomoscope.inference.engines import open_backend
from pomoscope.inference.onnxruntime_backend import PROVIDERS, EPFail

TENSORRT, CUDA, CPU = PROVIDERS


@pytest.mark.parametrize("fails", ["to load", "to run"])
def test_a_failing_tensorrt_gives_way_to_cuda_and_prints_nothing(fails, tmp_path, monkeypatch, capsys):
    ran_on = []

    def session(*_):
        made = MagicMock(inputs_meta=[], outputs_meta=[])
        made.get_providers = lambda: made.initialize_session.call_args.args[0]

        def run(*_):
            if made.get_providers()[0] == TENSORRT:
                raise EPFail("no engine for this shape")
            ran_on.append(made.get_providers()[0])
            return [np.ones((1, 2))]

        made.run = run
        made.is_webgpu_graph_capture_enabled.return_value = False
        return made

    absent = RuntimeError("Please install TensorRT libraries") if fails == "to load" else None
    monkeypatch.setattr(native, "register_tensorrt_plugins_as_custom_ops", MagicMock(side_effect=absent), raising=False)
    monkeypatch.setattr(native, "InferenceSession", session)
    monkeypatch.setattr(native, "get_available_providers", lambda: list(PROVIDERS))
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: list(PROVIDERS))
    (tmp_path / "graph.onnx").write_bytes(b"graph")
    (output,) = open_backend(tmp_path / "graph.onnx", engine="onnxruntime")(np.zeros((2, 4, 4, 3), np.uint8))
    assert (output.shape, ran_on, capsys.readouterr().out) == ((2, 2), [CUDA, CUDA], "")
