"""Stands in for SAM 2, whose weights the tests cannot download."""

import numpy as np

from pomoscope.labelling.outliner import Proposal
from support.models import GREY


class ColourOutliner:
    """Proposes whatever in the prompt's box is not GREY, and, with more confidence, its upper third."""

    size = 512
    looks = 0

    def look(self, rgb):
        self.coloured = np.abs(rgb - np.array(GREY, np.int16)).max(2) > 40
        self.photo_size = rgb.shape[1], rgb.shape[0]
        self.looks += 1

    def propose(self, prompt):
        x0, y0, x1, y1 = (max(0, round(value)) for value in prompt.box)
        proposals = []
        for bottom, quality in ((y0 + (y1 - y0) // 3, 0.95), (y1, 0.9)):
            logits = np.full(self.coloured.shape, -8, np.float32)
            logits[y0:bottom, x0:x1][self.coloured[y0:bottom, x0:x1]] = 8
            proposals.append(Proposal(logits, quality))
        return proposals
