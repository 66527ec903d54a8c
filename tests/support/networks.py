"""Untrained networks made fit for testing, and their inputs."""

import cv2
import numpy as np
import torch
from torch import nn
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils import DEFAULT_CFG

from pomoscope.networks.dysample import DySample
from pomoscope.networks.network import Targets


def photo(height, width, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height))


def targets(height, width):
    """Two images: one with two boxes, one with one and padding."""
    shares = torch.tensor([[[0.1, 0.1, 0.9, 0.8], [0.5, 0.4, 0.8, 0.9]], [[0.2, 0.3, 0.6, 0.7], [0, 0, 0, 0]]])
    boxes = shares * torch.tensor([width, height, width, height])
    return Targets(boxes, torch.tensor([[0, 2], [1, -1]]), torch.ones(2, height // 8, width // 8))


@torch.no_grad()
def awake(network, height, width, scale=1):
    """With fresh batch norms the signal dies out, and a parity test would compare only the last biases."""
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.fill_(0.5)  # at 1, a deep random network magnifies rounding errors
            nn.init.normal_(module.bias, std=0.3)
        if isinstance(module, DySample):
            nn.init.normal_(module.offset.weight, std=0.5)
    images = torch.tensor(np.stack([photo(height, width, seed) for seed in range(4)]))
    network.train()(images.permute(0, 3, 1, 2).float() * scale)
    return network.eval()


def stock_checkpoint(
    path, config="yolo11n.yaml", names=("healthy", "light", "severe"), *, start_classes=None, sppf_activation=None
):
    """Save a checkpoint as Ultralytics' trainer does, and return its network.

    With `start_classes`, it is fine-tuned from a network with that many classes.
    """
    torch.manual_seed(0)
    network = DetectionModel(config, nc=len(names), verbose=False)
    if start_classes:
        network.load(DetectionModel(config, nc=start_classes, verbose=False), verbose=False)
    if sppf_activation:
        network.model[9].cv1.act = sppf_activation
    awake(network, 64, 96, scale=1 / 255)
    network.names, network.args = dict(enumerate(names)), DEFAULT_CFG
    saved = {"model": None, "ema": network.half(), "train_args": {"imgsz": 90, "data": path}, "fitness": np.float64(1)}
    torch.save(saved, path)
    return network.float()
