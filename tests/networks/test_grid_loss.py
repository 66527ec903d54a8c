import pytest
import torch
from support.networks import awake, targets
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils import DEFAULT_CFG
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.ops import xyxy2xywh

from pomoscope.networks.grid_loss import grid_loss
from pomoscope.networks.network import Gains
from pomoscope.networks.variants import build


@pytest.mark.parametrize("arch", ["yolo11n", "yolo26n"])
def test_loss_and_gradients_equal_ultralytics(arch):
    torch.manual_seed(0)
    ours, theirs = awake(build(arch, 3), 64, 96).train(), DetectionModel(f"{arch}.yaml", nc=3, verbose=False)
    assert not theirs.load_state_dict(ours.state_dict(), strict=False).unexpected_keys
    theirs.args = DEFAULT_CFG
    images, labels = torch.rand(2, 3, 64, 96) * 255, targets(64, 96)
    present = labels.categories >= 0
    batch = {
        "batch_idx": present.nonzero()[:, 0].float(),
        "cls": labels.categories[present].float(),
        "bboxes": xyxy2xywh(labels.boxes[present]) / torch.tensor([96, 64, 96, 64]),
    }
    outputs = theirs(images * (1 / 255))
    wanted, wanted_parts = v8DetectionLoss(theirs)(outputs.get("one2many", outputs), batch)
    total, parts = ours.loss(images, labels, Gains())

    torch.testing.assert_close(list(parts.values()), list(wanted_parts.values()), rtol=1e-4, atol=1e-6)
    total.backward()
    wanted.sum().backward()
    first, wanted_first = (network.model[0].conv.weight.grad for network in (ours, theirs))
    torch.testing.assert_close(first, wanted_first, rtol=0, atol=1e-3 * wanted_first.abs().max().item())


def test_unlabelled_places_are_not_taught_as_background():
    torch.manual_seed(0)
    labels = targets(64, 64)
    labels.background[:, :, 4:] = 0
    logits, boxes = torch.zeros(2, 84, 3, requires_grad=True), torch.randn(2, 84, 64)
    labels.categories[1] = -1
    grid_loss(logits, boxes, labels, Gains())[0].backward()

    taught = logits.grad.abs().sum(-1) > 0
    right = torch.cat([(torch.arange(side) >= side // 2).repeat(side) for side in (8, 4, 2)])
    assert torch.equal(taught[1], ~right)
    assert taught[0, right].any() and not taught[0, right].all()  # there, only the anchors of the labelled boxes
