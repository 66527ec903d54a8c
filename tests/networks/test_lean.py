import torch
from support.networks import targets

from pomoscope.networks.network import Gains
from pomoscope.networks.variants import build
from pomoscope.training.stage import CLASS_OUTPUTS


def test_a_step_leaves_the_early_backbone_as_it_was():
    network = build("lean-mobilenetv3", 3).train()
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    network.loss(torch.rand(2, 3, 64, 64) * 255, targets(64, 64), Gains())[0].backward()
    torch.optim.SGD(network.parameters(), lr=0.1).step()
    changed = {name for name, tensor in network.state_dict().items() if not torch.equal(tensor, before[name])}
    stages = {name.split(".")[3] for name in changed if name.startswith("backbone")}
    assert stages == {"3", "4", "5", "6"}


def test_fine_tuning_knows_every_tensor_that_has_a_row_for_each_class():
    few, many = (build("lean-mobilenetv3", classes).state_dict() for classes in (3, 5))
    by_class = {name for name in few if few[name].shape != many[name].shape}
    assert by_class == set(filter(CLASS_OUTPUTS.fullmatch, few)) != set()
