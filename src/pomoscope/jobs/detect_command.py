"""A run of `detect` as a command line, for the messages that say how to finish or redo it."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.card import BUNDLED, DEFAULT_MODEL
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.scales import load_scale
from pomoscope.records import Scale
from pomoscope.results.sources import printable


class DetectCommand(Struct):
    """Its paths are absolute, so that it works from any folder."""

    sources: list[Path]
    out: Path
    analyser: Analyser
    scale: str | Path | Scale | None  # as it was given
    pictures: bool
    every_frame: bool
    gpx: Path | None
    clock_offset_s: float | None
    again: bool

    def __call__(self, sources: Sequence[str] = ()) -> str:
        """With other `sources` than the run's own, if any are given."""
        named = list(sources or map(str, self.sources))
        words = ["pomoscope", "detect", *named, "--out", str(self.out.absolute())]
        words += [word for name, value in self._options().items() if value is not None for word in (name, str(value))]
        words += ["--no-pictures"] * (not self.pictures) + ["--every-frame"] * self.every_frame
        words += ["--again"] * self.again
        return printable(subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words))

    def remedy(self) -> str:
        """For a folder that another model, or other settings, filled."""
        return (
            "Give another --out, or analyse the whole folder again and keep people's corrections with: "
            + replace(self, again=True)()
        )

    def _options(self) -> dict[str, object]:
        analyser, settings = self.analyser, self.analyser.run.settings
        model = analyser.folder.name if analyser.folder.parent == BUNDLED else analyser.folder.absolute()
        usual = {"confidence": analyser.card.detector.confidence, "engine": "openvino", "precision": "auto"}
        return {
            "--model": None if model == DEFAULT_MODEL else model,
            **{f"--{name}": None if value == usual.get(name) else value for name, value in settings.items()},
            "--scale": self._scale(),
            "--gpx": self.gpx and self.gpx.absolute(),
            "--clock-offset": self.clock_offset_s,
        }

    def _scale(self) -> str | Path | None:
        if not (self.analyser.examiner and self.analyser.scale) or self.analyser.scale == load_scale():
            return None
        is_file = isinstance(self.scale, str | Path) and Path(self.scale).is_file()
        return Path(str(self.scale)).absolute() if is_file else self.analyser.scale.name
