import pytest

from pomoscope.datasets.categories import MOSAIC_SCALE, describe, describe_all
from pomoscope.records import Category


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("Gray spot", ("leaf", "grey_spot")),
        ("Apple___Cedar_apple_rust", ("leaf", "rust")),
        ("frog_eye_leaf_spot", ("leaf", "frogeye")),
        ("fruit_rot", ("fruit", "rot")),
        ("scab_fruit", ("fruit", "scab")),
        ("trunk_valsa_canker", ("trunk", "valsa_canker")),
        ("mosaic-severe", ("leaf", "mosaic", "severe")),
        ("leaf", ("leaf",)),
        ("apple", ("fruit",)),
        ("other_plant", (None, "unknown")),
        ("Fire blight", (None, "fire_blight")),
        ("light", (None, "light")),
    ],
)
def test_what_a_name_means(name, meaning):
    assert describe(name) == Category(name, *meaning)


def test_the_four_grades_in_any_order_are_the_mosaic_scale():
    categories, scale = describe_all(["Severe", "healthy", "light", "moderate"])
    assert scale == MOSAIC_SCALE
    assert categories[:2] == [
        Category("Severe", "leaf", "mosaic", "severe"),
        Category("healthy", "leaf", "healthy", "healthy"),
    ]


def test_healthy_and_scab_take_the_organ_of_their_neighbours():
    assert {category.organ for category in describe_all(["healthy", "rot", "scab"])[0]} == {"fruit"}
    assert {category.organ for category in describe_all(["healthy", "scab"])[0]} == {"leaf"}
    assert describe_all(["healthy", "rot", "rust"])[0][0].organ is None
