"""`models`: what is bundled, what can be trained, and how large each is."""

import math
from pathlib import Path

import msgspec
from msgspec import Struct

from pomoscope.card import BUNDLED, Card, bundled_names, find_model, read_card, weights_path
from pomoscope.errors import PomoscopeError, needs_extra
from pomoscope.networks.catalogue import VARIANTS, find_variant

DEFAULT_CLASSES = 4
MAX_CLASSES = 10_000
COUNTED_IMGSZ = 640
STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


class Listing(Struct):
    """Names and their summaries."""

    models: dict[str, str]
    architectures: dict[str, str]


class ModelDescription(Struct, kw_only=True):
    name: str
    summary: str
    classes: int
    parameters: int | None  # unfused, of all stages; None for a model folder without its weights
    imgsz: int
    gflops: float | None = None  # for an architecture: of its convolutions, on a square input
    folder: Path | None = None  # for a model, as is the card
    card: Card | None = None


class _Stored(Struct):
    shape: list[int] = []  # the entry of a file's metadata has none
    borrowed: str = "{}"  # and only it has this: the kernels that are in the graph, as JSON


def list_models() -> Listing:
    return Listing(
        models={name: read_card(BUNDLED / name).summary for name in bundled_names()},
        architectures={name: variant.summary for name, variant in VARIANTS.items()},
    )


def describe_model(name: str | Path, *, classes: int | None = None) -> ModelDescription:
    """A bundled model, a model folder, a run, or an architecture with `classes`. Only the last needs torch."""
    if isinstance(name, str) and name in VARIANTS:
        return _architecture(name, DEFAULT_CLASSES if classes is None else classes)
    try:
        folder = find_model(name)
    except PomoscopeError:
        if isinstance(name, str) and Path(name).name == name and not Path(name).exists():
            find_variant(name, others=bundled_names())  # raises, with suggestions
        raise
    if classes is not None:
        raise PomoscopeError(f"{name} is a trained model, whose classes are fixed. Leave out --classes.")
    card = read_card(folder)
    weights = [weights_path(folder, stage) for stage in card.stages]
    return ModelDescription(
        name=card.name,
        summary=card.summary,
        classes=len(card.categories),
        parameters=sum(map(_stored_parameters, weights)) if all(path.exists() for path in weights) else None,
        imgsz=card.detector.imgsz,
        folder=folder,
        card=card,
    )


def _architecture(arch: str, classes: int) -> ModelDescription:
    if not 1 <= classes <= MAX_CLASSES:
        raise PomoscopeError(f"{classes} classes will not do. Give 1 to {MAX_CLASSES:,}.")
    with needs_extra("train"):
        from pomoscope.networks.size import convolution_gflops, count_parameters
        from pomoscope.networks.variants import build

        network = build(arch, classes)
    return ModelDescription(
        name=arch,
        summary=VARIANTS[arch].summary,
        classes=classes,
        parameters=count_parameters(network),
        imgsz=COUNTED_IMGSZ,
        gflops=round(convolution_gflops(network, COUNTED_IMGSZ), 4),
    )


def _stored_parameters(path: Path) -> int:
    """From the JSON header of a safetensors file, so that the plain install can count them."""
    with path.open("rb") as file:
        header = file.read(min(int.from_bytes(file.read(8), "little"), path.stat().st_size))
    try:
        tensors = msgspec.json.decode(header, type=dict[str, _Stored])
        tensors |= msgspec.json.decode(tensors.pop("__metadata__", _Stored()).borrowed, type=dict[str, _Stored])
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise PomoscopeError(f"{path}: not a safetensors file ({error}). Copy it again.") from error
    return sum(math.prod(t.shape) for name, t in tensors.items() if not name.endswith((*STATISTICS, ".factors")))
