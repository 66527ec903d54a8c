"""Choosing and preparing what training runs on."""

import ctypes
import logging
import os
import platform
from typing import Literal

import torch
from lightning.fabric import Fabric
from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.inference.backend import usable_cores

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # glibc's malloc.h


class Hardware(Struct, frozen=True):
    accelerator: str = "auto"  # auto, cpu, cuda or mps
    devices: int = 1  # on each machine
    nodes: int = 1


def make_fabric(hardware: Hardware) -> Fabric:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [name for name, found in present.items() if found]
    accelerator = usable[0] if hardware.accelerator == "auto" else hardware.accelerator
    if accelerator not in usable:
        raise PomoscopeError(f"{accelerator}: no such device here. Choose from: {', '.join(usable)}.")
    # It announces the precision each time, which the card records anyway.
    for package in ("fabric", "pytorch"):  # whichever was imported last logs for both
        logging.getLogger(f"lightning.{package}.utilities.rank_zero").setLevel(logging.WARNING)
    strategy = "auto"
    if hardware.devices * hardware.nodes > 1:
        # Under torchrun or SLURM the processes exist already. Otherwise spawn them: rerunning a caller's script,
        # as Lightning's default does, would repeat whatever else that script does.
        strategy = "ddp" if {"LOCAL_RANK", "SLURM_PROCID"} & os.environ.keys() else "ddp_spawn"
    try:
        return Fabric(
            accelerator=accelerator,
            devices=hardware.devices,
            num_nodes=hardware.nodes,
            strategy=strategy,
            precision=_precision(accelerator),
        )
    except (ValueError, RuntimeError) as error:
        raise PomoscopeError(f"Cannot train on {hardware.devices} × {accelerator}: {error}") from error


def _precision(accelerator: str) -> Literal["bf16-mixed", "32-true"]:
    """bf16 only where the hardware has it: emulated, it is slower than f32."""
    if accelerator == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = accelerator == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
    return "bf16-mixed" if native else "32-true"


def prepare_process(processes: int) -> None:
    """Set this process up for speed, as one of `processes` that share the machine."""
    threads = int(os.environ.get("OMP_NUM_THREADS") or usable_cores())
    torch.set_num_threads(max(1, min(threads, usable_cores() // processes)))
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step hands its activations back to the system and faults them in again, page by page.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
