import json
import subprocess
import sys

import pytest
from support.models import colour_model
from typer.testing import CliRunner

from pomoscope.card import bundled_names, weights_path
from pomoscope.cli.app import build_app
from pomoscope.errors import PomoscopeError
from pomoscope.jobs.models import describe_model
from pomoscope.networks.variants import build
from pomoscope.training.weights import save_weights


def models(*arguments):
    return CliRunner().invoke(build_app(), ["models", *map(str, arguments)], catch_exceptions=False).stdout


def test_an_architecture_is_counted():
    about = json.loads(models("yolo11n-iia", "--classes", 7, "--json"))
    assert (about["parameters"], about["gflops"]) == (2_619_765, 6.3192)


def test_listing_and_models_need_no_torch(tmp_path):
    save_weights(build("dtf-yolo11n", 4), weights_path(colour_model(tmp_path), "detector"))
    code = "import sys; sys.modules['torch'] = None; from pomoscope.cli.app import main; main()"

    def run(*arguments):
        return subprocess.run([sys.executable, "-c", code, "models", *arguments], capture_output=True, text=True)

    assert all(name in run().stdout for name in ["dtf-yolo11n", *bundled_names()[:1]])
    assert "2,471,264" in run(tmp_path).stdout
    assert 'pip install ".[train]"' in run("yolo11n").stderr


def test_every_bundled_card_prints():
    assert all("Parameters" in models(name) for name in bundled_names())


def test_refusals(tmp_path):
    with pytest.raises(PomoscopeError, match="Did you mean yolo11n-iia"):
        describe_model("yolo11n_iia")
    with pytest.raises(PomoscopeError, match="classes will not do"):
        describe_model("yolo11n", classes=0)
    with pytest.raises(PomoscopeError, match="classes are fixed"):
        describe_model(colour_model(tmp_path), classes=3)
    weights_path(tmp_path, "detector").write_bytes(b"\xff" * 40)
    with pytest.raises(PomoscopeError, match="not a safetensors file"):
        describe_model(tmp_path)
