"""Nothing leaves the machine, nothing is installed, and the user's home is left alone."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import PORT
from support.labelled import LINE, make
from support.models import GREEN, colour_model, teachable_model, write_photo

from pomoscope.cli.app import build_app

RUNNER = [sys.executable, "-m", "support.commands"]
ISOLATED = ["unshare", "--map-root-user", "--net"]
TINY = "--recipe quick --epochs 1 --imgsz 64 --batch 2 --accelerator cpu"
# A process for each list, since the first command to import a library is the one that has to silence it.
PROCESSES = [
    [
        "detect set --model model --out results",
        "demo --model model",
        "survey results",
        "teach painted --model teachable --even-if-worse --out taught",
        "models",
        "data check set",
        "data stats set --out stats",
        "data split set --out split",
        "data convert set --to coco --out coco",
        "data label set --model model --out draft",
        "data template dtf --out template",
        "evaluate set --model model --resamples 0",
        "heatmaps painted/train --model model --out heat",
        f"serve --port {PORT} --model model --work work",
        "corrections work/batches/*/results --out reviewed",
    ],
    ["detect set --model model --out onnx --engine onnxruntime"],
    [
        f"train set --arch yolo11n {TINY} --out run",
        "models yolo11n",
        "export stock.pt --out stock",
        f"train set --arch yolo11n-mobilenetv4 --init timm.safetensors {TINY} --out timm",
        f"train set --model timm --replace-classes {TINY} --out tuned",
        f"compare set --arch yolo11n --seeds 1 {TINY}",
        "export model --int8 --data painted --out int8",
    ],
]


@pytest.fixture
def start(tmp_path):
    """Runs a command among small inputs, with an empty home and none of the switches that the tests themselves set."""
    files = {"classes.txt": "healthy\nlight\nsevere"}
    for index, split in enumerate(["train", "val", "test"] * 2):
        files |= {f"{split}/{index}.jpg": index, f"{split}/{index}.txt": LINE}
    make(tmp_path / "set", files)
    for index, split in enumerate(["train"] + ["val"] * 20):
        write_photo(tmp_path / f"painted/{split}/{index}.png", [((64, 48, 192, 144), GREEN)])
        make(tmp_path / "painted", {f"{split}/{index}.txt": "0 0.5 0.5 0.5 0.5", "classes.txt": "healthy"})
    colour_model(tmp_path / "model")
    teachable_model(tmp_path / "teachable")
    (tmp_path / "home").mkdir()
    environment = {
        "HOME": str(tmp_path / "home"),
        "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
        "PYTHONPATH": str(Path(__file__).parent),
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def start(*command):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert "Mixed Precision" not in done.stdout + done.stderr
        return {command: (status, errors) for command, status, errors in map(json.loads, done.stdout.splitlines())}

    return start


def test_every_command_is_among_those_watched():
    app, watched = build_app(), [command.split() for commands in PROCESSES for command in commands]
    (data,) = app.registered_groups
    assert {words[0] for words in watched} == {"data", *(each.callback.__name__ for each in app.registered_commands)}
    assert {words[1] for words in watched if words[0] == "data"} == {
        each.callback.__name__ for each in data.typer_instance.registered_commands
    }


@pytest.mark.parametrize("commands", PROCESSES, ids=["plain", "onnxruntime", "torch"])
def test_no_command_reaches_out(commands, start, tmp_path):
    """In a network namespace, so that a failure sends nothing. strace sees what native libraries try, too."""
    if not all(map(shutil.which, ("unshare", "strace", "ip"))):
        pytest.skip("needs unshare, strace and ip")
    if subprocess.run([*ISOLATED, "strace", "true"], capture_output=True, check=False).returncode:
        pytest.skip("may not make a network namespace and trace in it")
    traced = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", "trace", "-e", "connect,sendto,sendmsg,sendmmsg,execve"]
    outcomes = start(*ISOLATED, "sh", "-c", f"ip link set lo up && {shlex.join([*traced, *RUNNER, *commands])}")
    assert {command: status for command, (status, _) in outcomes.items()} == dict.fromkeys(commands, 0), outcomes

    calls = (tmp_path / "trace").read_text(errors="replace").splitlines()
    # The visits to the page show that connections are seen. A name server may be on loopback too, at another port.
    page = f'sin_port=htons({PORT}), sin_addr=inet_addr("127.0.0.1")'
    assert any(page in call for call in calls) == any(command.startswith("serve") for command in commands)
    assert not [call for call in calls if re.search(r"sa_family=AF_INET|sun_path=.*resolve", call) and page not in call]
    programs = [call for call in calls if "execve(" in call]
    assert programs
    assert not [call for call in programs if re.search(r'["/](pip[\d.]*|uv|conda|install)"', call)]

    home = tmp_path / "home"
    made = {Path(*path.relative_to(home).parts[:2]).as_posix() for path in home.rglob("*")}
    assert made <= {".cache", ".cache/pomoscope"}


@pytest.mark.skipif(sys.platform == "win32", reason="the environment is a POSIX one")
def test_a_missing_extra_names_its_command(start):
    extras = {
        "train set --out run": "train",
        "compare set --arch yolo11n": "train",
        "evaluate set --model model --out scores": "figures",
        "data stats set --out stats": "figures",
        "heatmaps set --out heat": "figures",
        "models yolo11n": "train",
        "export absent.pt --out stock": "train",
        "export model --int8 --data painted --out int8": "int8",
        "data label set --model model --refine --out draft": "label",
        "detect set --model model --engine onnxruntime": "onnxruntime",
        "detect set --model model --scheduler tcp://127.0.0.1:1": "cluster",
    }
    absent = "torch,torchvision,lightning,timm,ultralytics,safetensors,onnx,transformers,onnxruntime,nncf,distributed"
    outcomes = start(*RUNNER, "--without", f"{absent},matplotlib", *extras)
    for command, extra in extras.items():
        status, errors = outcomes[command]
        assert status == 1
        assert f'pip install ".[{extra}]"' in errors, command
