"""The bundled `orchard` as a teacher of the papers' models."""

import numpy as np

from pomoscope.boxes import Detections
from pomoscope.inference.analyser import Analyser
from pomoscope.records import Box, Finding


class Tutor:
    def __init__(self) -> None:
        self._analyser = Analyser("orchard", cores=1)

    def finding(self, pixels: np.ndarray, box: Box) -> Finding:
        """What it makes of the organ in a box."""
        found = Detections(np.array([box], float), np.ones(1), np.zeros(1, int))
        return self._analyser.examiner(pixels, found, self._analyser.card.detector.categories)[0][0]
