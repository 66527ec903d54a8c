"""The figures on the card of `orchard`."""

from pathlib import Path

from pomoscope.inference.analyser import Analyser
from pomoscope.records import HEALTHY
from recipes import public
from recipes.scoring import areas, crowds, finding, naming
from recipes.scoring.seen import LEAF_SETS, look


def score_orchard(analyser: Analyser, data: Path, split: str) -> dict:
    leaves, fruit = look(analyser, data, LEAF_SETS, split), look(analyser, data, ["fruit"], split)
    web = look(analyser, data, ["web-leaves"], split, public.LEAF_VERDICTS)
    others = look(analyser, data, ["web-leaves"], split, ["other_plant"]) + look(
        analyser, data, ["other-plants"], split
    )
    masked = [photo for photo in leaves if photo.sample.source == "leaf-masks"]
    return {
        "leaves": naming.naming(leaves),
        "web_leaves": naming.naming(web),
        "fruit": naming.naming(fruit),
        "healthy_photos": naming.healthy_photos(leaves),
        "other_plants": naming.not_apple(others),
        "trunks_val": naming.not_apple(look(analyser, data, ["trunks"], "val")),
        "crowded": crowds.crowded(analyser, data, split),
        "many_leaves": finding.many_leaves(analyser, data, split, web + others),
        "canopy_fruit": finding.canopy_fruit(analyser, data, split),
        "grades": areas.graded(leaves + web + fruit),
        "area_leaf_masks": areas.leaf_masks(masked),
        "area_leaf_masks_diseased": areas.leaf_masks([photo for photo in masked if photo.truth != [HEALTHY]]),
        "area_fruit_masks": areas.fruit_masks(fruit),
        "area_model_labelled": areas.estimates(leaves + fruit),
        "area_scab_ratings": areas.ratings(look(analyser, data, ["rated-leaves"], split, ["scab"])),
    }


def score_robustness(analyser: Analyser, data: Path, split: str) -> dict:
    return {"recall_lost": naming.recall_lost(analyser, look(analyser, data, LEAF_SETS, split))}


def score_without_web(analyser: Analyser, data: Path, split: str) -> dict:
    return _left_out(analyser, data, split, "web-leaves", "marssonina")


def score_without_lab(analyser: Analyser, data: Path, split: str) -> dict:
    return _left_out(analyser, data, split, "lab-leaves", "powdery_mildew")


def _left_out(analyser: Analyser, data: Path, split: str, source: str, disease: str) -> dict:
    return {
        f"{source.replace('-', '_')}_left_out": naming.naming(
            look(analyser, data, [source], split, public.LEAF_VERDICTS)
        ),
        f"{disease}_left_out": naming.never_learned(look(analyser, data, LEAF_SETS, split, [disease])),
    }
