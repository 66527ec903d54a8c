"""Find apple diseases in photos and video, grade them, and turn that into orchard numbers.

Importing this loads nothing else and changes nothing: each name is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from pomoscope.datasets.read import read_dataset as read_dataset
    from pomoscope.errors import PomoscopeError as PomoscopeError
    from pomoscope.inference.analyser import Analyser as Analyser
    from pomoscope.jobs.compare import compare as compare
    from pomoscope.jobs.corrections import export_corrections as export_corrections
    from pomoscope.jobs.data import check_data as check_data
    from pomoscope.jobs.data import convert_data as convert_data
    from pomoscope.jobs.data import data_statistics as data_statistics
    from pomoscope.jobs.data import data_template as data_template
    from pomoscope.jobs.data import split_data as split_data
    from pomoscope.jobs.demo import demo as demo
    from pomoscope.jobs.detect import detect as detect
    from pomoscope.jobs.evaluate import evaluate as evaluate
    from pomoscope.jobs.export import export as export
    from pomoscope.jobs.heatmaps import heatmaps as heatmaps
    from pomoscope.jobs.label import label_photos as label_photos
    from pomoscope.jobs.label import outline_dataset as outline_dataset
    from pomoscope.jobs.models import describe_model as describe_model
    from pomoscope.jobs.models import list_models as list_models
    from pomoscope.jobs.survey import survey as survey
    from pomoscope.jobs.teach import WorseModel as WorseModel
    from pomoscope.jobs.teach import teach as teach
    from pomoscope.jobs.train import train as train
    from pomoscope.media.lighting import unassessable as unassessable
    from pomoscope.pipeline.footage import watch as watch
    from pomoscope.pipeline.photos import assess as assess
    from pomoscope.pipeline.watching import Watcher as Watcher
    from pomoscope.records import Finding as Finding
    from pomoscope.records import Result as Result
    from pomoscope.report.arrays import draw as draw
    from pomoscope.report.arrays import masks as masks
    from pomoscope.results.corrections import read_reviewed as read_reviewed
    from pomoscope.results.reading import read_results as read_results
    from pomoscope.teaching.suggesting import photos_to_review as photos_to_review
    from pomoscope.training.recipe import load_recipe as load_recipe
    from pomoscope.web.server import serve as serve

_NAMES = {
    "datasets.read": ["read_dataset"],
    "errors": ["PomoscopeError"],
    "jobs.compare": ["compare"],
    "jobs.corrections": ["export_corrections"],
    "jobs.data": ["check_data", "convert_data", "data_statistics", "data_template", "split_data"],
    "jobs.demo": ["demo"],
    "jobs.detect": ["detect"],
    "jobs.evaluate": ["evaluate"],
    "jobs.export": ["export"],
    "jobs.heatmaps": ["heatmaps"],
    "jobs.label": ["label_photos", "outline_dataset"],
    "jobs.models": ["describe_model", "list_models"],
    "jobs.survey": ["survey"],
    "jobs.teach": ["WorseModel", "teach"],
    "jobs.train": ["train"],
    "inference.analyser": ["Analyser"],
    "results.corrections": ["read_reviewed"],
    "media.lighting": ["unassessable"],
    "pipeline.footage": ["watch"],
    "pipeline.photos": ["assess"],
    "pipeline.watching": ["Watcher"],
    "report.arrays": ["draw", "masks"],
    "results.reading": ["read_results"],
    "records": ["Finding", "Result"],
    "teaching.suggesting": ["photos_to_review"],
    "training.recipe": ["load_recipe"],
    "web.server": ["serve"],
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'pomoscope' has no attribute {name!r}")
    return getattr(import_module(f"pomoscope.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
