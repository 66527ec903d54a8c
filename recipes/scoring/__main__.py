"""Scores a model on the public sets: python -m recipes.scoring DATA MODEL SCORER val|test"""

import sys
from pathlib import Path

import yaml

from pomoscope.inference.analyser import Analyser
from recipes.scoring.scorers import SCORERS, rounded

if len(sys.argv) != 5 or sys.argv[3] not in SCORERS:
    sys.exit(f"{__doc__}\nSCORER is one of: {', '.join(SCORERS)}")
scores = SCORERS[sys.argv[3]](Analyser(sys.argv[2]), Path(sys.argv[1]), sys.argv[4])
print(yaml.safe_dump(rounded(scores), sort_keys=False, default_flow_style=None, width=120))
