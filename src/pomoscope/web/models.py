"""The models that the page offers. Clients choose among them by name, and never give a path."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pomoscope.card import DEFAULT_MODEL, Card, bundled_names, find_model, read_card
from pomoscope.inference.analyser import Analyser
from pomoscope.inference.backend import usable_cores
from pomoscope.web.refusals import RefusalError

KEPT_LOADED = 3


class Models:
    def __init__(self, given: Sequence[str | Path]) -> None:
        bundled = sorted(bundled_names(), key=lambda name: name != DEFAULT_MODEL)
        self.cards: dict[str, Card] = {}  # the first is the default
        self._folders: dict[str, Path] = {}
        for folder in dict.fromkeys(find_model(model).resolve() for model in [*given, *bundled] or [DEFAULT_MODEL]):
            card = read_card(folder)
            name = card.name
            # A user's model must not take over the batches of a bundled one with its name.
            if name in self.cards or (name in bundled and folder != find_model(name).resolve()):
                name = f"{name} ({folder.parent.name}/{folder.name})"
            self.cards[name], self._folders[name] = card, folder
        self._loading = threading.Lock()
        self._load = lru_cache(KEPT_LOADED)(self._open)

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
