import json
import os
import struct

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.networks import stock_checkpoint
from torch import nn

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.models import _stored_parameters
from pomoscope.networks.size import count_parameters
from pomoscope.networks.variants import build
from pomoscope.training.export import export_graph
from pomoscope.training.weights import load_matching, read_tensors, save_weights, store_once, store_whole


def small():
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)).to(memory_format=torch.channels_last)


def test_round_trip_halves_kernels_but_not_variances(tmp_path):
    first, second = small(), small()
    first[1].running_var.fill_(1e6)
    save_weights(first, tmp_path / "w.safetensors")
    assert load_matching(second, tmp_path / "w.safetensors") == 1
    assert torch.equal(second[0].weight, first[0].weight.half().float())
    assert torch.equal(second[1].running_var, first[1].running_var)


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_stored_format(tmp_path, version):
    entries = {"__metadata__": {"format_version": version}, "w": {"dtype": "F16", "shape": [1], "data_offsets": [0, 2]}}
    header = json.dumps(entries).encode()
    (path := tmp_path / "w.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + struct.pack("<e", 1.5))
    if version != "3":
        assert read_tensors(path)["w"].item() == 1.5
    else:
        with pytest.raises(PomoscopeError, match="newer"):
            read_tensors(path)


def exported(folder, seed):
    torch.manual_seed(seed)
    network = nn.Sequential(*(layer for n in (3, 48, 48, 48) for layer in (nn.Conv2d(n, 48, 3), nn.BatchNorm2d(48))))
    for norm in network[1::2]:
        nn.init.normal_(norm.weight)
    network[3].weight.data[0] = 0  # the graph has lost this channel's kernel
    export_graph(network, folder / "w.onnx", 16, ["maps"], any_size=False)
    return network


def test_kernels_that_the_graph_has_are_stored_once(tmp_path):
    network, path = exported(tmp_path, 0), tmp_path / "w.safetensors"
    save_weights(network, path)
    whole, size = read_tensors(path), path.stat().st_size
    store_once(path)
    assert path.stat().st_size < 0.45 * size
    assert _stored_parameters(path) == count_parameters(network)
    torch.testing.assert_close(read_tensors(path), whole, rtol=2e-3, atol=1e-4)

    borrowing = path.read_bytes()
    store_whole(path)
    exported(tmp_path, 1)
    torch.testing.assert_close(read_tensors(path), whole, rtol=2e-3, atol=1e-4)
    path.write_bytes(borrowing)
    for _ in ("changed", "missing"):
        with pytest.raises(PomoscopeError, match=r"w\.onnx: missing or changed"):
            read_tensors(path)
        path.with_suffix(".onnx").unlink(missing_ok=True)


def test_coco_sized_checkpoint_fills_a_variant_without_widening_its_head(tmp_path):
    stock = stock_checkpoint(tmp_path / "yolo11n.pt", names=[f"class {index}" for index in range(80)])
    network = build("dtf-yolo11n", 4)
    assert 0.9 < load_matching(network, tmp_path / "yolo11n.pt") < 0.97
    assert count_parameters(network) == 2_471_264
    assert torch.equal(network.model[22].cv2.conv.weight, stock.model[22].cv2.conv.weight)


def test_classes_that_the_process_allows_stay_inert_and_allowed(tmp_path):
    stock = stock_checkpoint(tmp_path / "best.pt")
    with torch.serialization.safe_globals([type(stock), nn.Conv2d]):
        assert read_tensors(tmp_path / "best.pt").keys() == stock.state_dict().keys()
        assert nn.Conv2d in torch.serialization.get_safe_globals()


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_pickled_code_is_refused_and_never_runs(tmp_path):
    torch.save({"model": MakesFolder(tmp_path / "marker")}, tmp_path / "bad.pt")
    with pytest.raises(PomoscopeError, match=r"holds code.*mkdir"):
        read_tensors(tmp_path / "bad.pt")
    assert not (tmp_path / "marker").exists()


def test_a_module_that_holds_itself_is_refused(tmp_path):
    network = nn.Sequential()
    network._modules["again"] = network
    torch.save({"model": network}, tmp_path / "loop.pt")
    with pytest.raises(PomoscopeError, match="damaged"):
        read_tensors(tmp_path / "loop.pt")


@pytest.mark.parametrize("name", ["yolo11n.pt", "w.safetensors"])
def test_missing_files_are_not_downloaded(tmp_path, name):
    with pytest.raises(PomoscopeError, match="no such file"):
        read_tensors(tmp_path / name)


@pytest.mark.parametrize("suffix", [".pt", ".safetensors"])
@given(share=st.floats(0, 0.95), noise=st.binary(max_size=20))
def test_cut_off_files_are_refused_and_kept(tmp_path_factory, suffix, share, noise):
    path = tmp_path_factory.getbasetemp() / f"cut{suffix}"
    torch.save({"model": small()}, path) if suffix == ".pt" else save_weights(small(), path)
    damaged = path.read_bytes()[: int(share * path.stat().st_size)] + noise
    path.write_bytes(damaged)
    with pytest.raises(PomoscopeError, match=f"cut{suffix}"):
        read_tensors(path)
    assert path.read_bytes() == damaged
