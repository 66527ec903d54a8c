import pytest

from pomoscope.datasets.categories import describe_all
from pomoscope.errors import PomoscopeError
from pomoscope.evaluation.classes import align
from pomoscope.records import Category, Finding


def aligned(labelled, model):
    """The scored name of each of the dataset's classes, and of each of the model's."""
    found = align(describe_all(labelled.split())[0], describe_all(model.split())[0])
    names = [category.name for category in found.categories]
    return " ".join(names[i] for i in found.of_labels), " ".join(names[i] for i in found.of_model.values())


@pytest.mark.parametrize(
    ("labelled", "model", "expected"),
    [
        ("rust Gray_spot", "grey_spot rust", ("rust Gray_spot", "Gray_spot rust")),
        ("mosaic", "healthy light severe", ("mosaic", "healthy mosaic mosaic")),
        ("healthy light severe", "mosaic healthy", ("healthy mosaic mosaic", "mosaic healthy")),
        ("fruit", "fruit_rot fruit_healthy rust", ("fruit", "fruit fruit rust")),
        ("rust scab rot", "leaf fruit", ("leaf leaf fruit", "leaf fruit")),
        ("healthy scab", "fruit_scab leaf_scab leaf_healthy", ("healthy scab", "fruit_scab scab healthy")),
        ("rot scab", "scab rust fruit_scab", ("rot scab", "scab (model's) rust scab")),
    ],
)
def test_classes_meet_by_meaning(labelled, model, expected):
    assert aligned(labelled, model) == expected


def test_a_model_that_names_no_organ_is_scored_by_disease():
    found = align(describe_all(["leaf_scab", "fruit_scab"])[0], [Category("scab", None, "scab")])
    assert (found.of_labels, found.of_model) == ([0, 0], {"scab": 0})


def test_unknown_is_a_miss_unless_the_dataset_has_a_class_for_it():
    finding = Finding(organ="leaf", disease="unknown", confidence=0.9, box=(0, 0, 1, 1))
    model = describe_all(["rust", "other_plant"])[0]
    for labelled, expected in ((["rust"], None), (["rust", "other_plant"], 1), (["leaf"], 0)):
        assert align(describe_all(labelled)[0], model).of_finding(finding) == expected


def test_classes_with_nothing_in_common_are_refused():
    with pytest.raises(PomoscopeError, match="match none"):
        aligned("cat dog", "rust scab")
