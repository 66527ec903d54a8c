"""What a comparison knows of each of its rows: an architecture's runs, or a model that was trained before."""

from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from pomoscope.card import find_model, graph_path, read_card, weights_path
from pomoscope.evaluation.comparison import ALREADY_TRAINED, Entry, Seeds
from pomoscope.evaluation.cost import measure_costs
from pomoscope.evaluation.summary import Trial
from pomoscope.networks.catalogue import VARIANTS


class Compared(Struct):
    models: list[Path]  # a model folder for each seed
    trials: list[Trial]
    trained_here: bool


def named_models(models: Sequence[str | Path], taken: Sequence[str] = ()) -> dict[str, Path]:
    """Each model's folder under a short name, or under the whole of what was given if that is not its alone."""
    given = {find_model(model).resolve(): Path(model) for model in models}
    short = {folder: (folder.parent if folder.name == "model" else folder).name for folder in given}
    uses = Counter([*short.values(), *taken])
    names = {folder: name if uses[name] == 1 else given[folder].as_posix() for folder, name in short.items()}
    return {f"{name} (trained)" if name in taken else name: folder for folder, name in names.items()}


def entries(rows: dict[str, Compared], photo: Path, resamples: int) -> list[Entry]:
    scored = [Seeds(row.trials, resamples) for row in rows.values()]
    costs = measure_costs([row.models[0] for row in rows.values()], photo)
    made = []
    for (name, row), seeds, cost in zip(rows.items(), scored, costs, strict=True):
        model = row.models[0]
        card = read_card(model)
        parameters, gflops = _size(model)
        entry = Entry(
            arch=name,
            start=card.training["detector"]["start"] if row.trained_here else ALREADY_TRAINED,
            accuracy=seeds.accuracy(scored[0]),
            ap50_by_class=seeds.ap50_by_class,
            ap50_95_by_class=seeds.ap50_95_by_class,
            parameters=parameters,
            gflops=gflops,
            file_mb=sum(graph_path(model, stage).stat().st_size for stage in card.stages) / 1e6,
            latency_ms=cost.latency_ms,
            frames_per_s=1000 / cost.latency_ms,
            memory_mb=cost.memory_mb,
        )
        made.append(entry)
    return made


def _size(model: Path) -> tuple[int | None, float | None]:
    """Not known without the train extra, nor for two stages, whose work depends on the photo."""
    card, weights = read_card(model), weights_path(model, "detector")
    if card.examiner or card.detector.arch not in VARIANTS or not weights.exists() or not find_spec("ultralytics"):
        return None, None
    from pomoscope.networks.size import convolution_gflops, count_parameters
    from pomoscope.training.restore import shaped
    from pomoscope.training.weights import read_tensors

    network = shaped(card.detector.arch, len(card.categories), read_tensors(weights))
    return count_parameters(network), convolution_gflops(network, card.detector.imgsz)
