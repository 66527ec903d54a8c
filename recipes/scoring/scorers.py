"""The scorers by name, and their figures as a card stores them."""

import msgspec

from recipes.scoring.blocks import score_blocks
from recipes.scoring.orchard import score_orchard, score_robustness, score_without_lab, score_without_web
from recipes.scoring.papers import score_lesions, score_mosaic

SCORERS = {
    "mosaic": score_mosaic,
    "lesions": score_lesions,
    "orchard": score_orchard,
    "blocks": score_blocks,
    "robustness": score_robustness,
    "orchard-without-web": score_without_web,
    "orchard-without-lab": score_without_lab,
}


def rounded(value: object) -> object:
    value = msgspec.to_builtins(value, enc_hook=float)
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    return round(value, 3) if isinstance(value, float) else value
