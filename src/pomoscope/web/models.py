"""The models that the page offers. Clients choose among them by name, and never give a path."""

import logging
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

from pomoscope.card import CARD_FILE, DEFAULT_MODEL, Card, bundled_names, find_model, model_checksum, read_card
from pomoscope.errors import PomoscopeError
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.records import Run
from pomoscope.web.refusals import RefusalError

KEPT_LOADED = 3


class Models:
    def __init__(self, given: Sequence[str | Path]) -> None:
        self._bundled = sorted(bundled_names(), key=lambda name: name != DEFAULT_MODEL)
        self.cards: dict[str, Card] = {}  # the first is the default
        self._folders: dict[str, Path] = {}
        for model in [*given, *self._bundled] or [DEFAULT_MODEL]:
            self.add(find_model(model))
        self._loading = threading.Lock()
        self._load = lru_cache(KEPT_LOADED)(self._open)

    def add(self, folder: Path) -> str:
        """Returns the name under which it is offered."""
        card, folder = read_card(folder), folder.resolve()
        if known := next((name for name, own in self._folders.items() if own == folder), None):
            return known
        name = card.name
        # A user's model must not take over the batches of a bundled one with its name.
        if name in self.cards or (name in self._bundled and folder != find_model(name).resolve()):
            name = f"{name} ({folder.parent.name}/{folder.name})"
        # Replaced whole, since other threads may be reading them.
        self._folders = self._folders | {name: folder}
        self.cards = self.cards | {name: card}
        return name

    def add_taught(self, home: Path) -> None:
        """One damaged model must not keep the page from starting."""
        for card in sorted(home.glob(f"*/{CARD_FILE}")):
            try:
                self.add(card.parent)
            except PomoscopeError as error:
                logging.getLogger(__name__).warning("%s", error)

    def new_folder(self, home: Path) -> Path:
        names = (f"taught-{number}" for number in count(1))
        return home / next(name for name in names if name not in self.cards and not (home / name).exists())

    def folder_of(self, run: Run) -> Path:
        """Of the very model that made the run."""
        for name, card in self.cards.items():
            if card.name == run.model and model_checksum(self._folders[name], card) == run.model_checksum:
                return self._folders[name]
        detail = f"The model that made these results is not on this page. Analyse again, or give --model {run.model}."
        raise RefusalError(409, "model_absent", detail)

    def choose(self, name: str | None, confidence: float | None = None) -> tuple[str, float]:
        """The name and threshold, with defaults filled in."""
        name = name or next(iter(self.cards))
        if name not in self.cards:
            detail = f"{name}: no such model on this page. Choose from: {', '.join(self.cards)}."
            raise RefusalError(400, "no_model", detail, "model", name=name)
        return name, self.cards[name].detector.confidence if confidence is None else confidence

    def analyser(self, name: str | None, confidence: float | None = None) -> Analyser:
        with self._loading:  # so that twenty first requests load it once
            return self._load(*self.choose(name, confidence))

    def _open(self, name: str, confidence: float) -> Analyser:
        return Analyser(self._folders[name], confidence=confidence, streams=usable_cores())
