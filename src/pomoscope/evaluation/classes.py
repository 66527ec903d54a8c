"""Lining up a model's classes with a dataset's by what they mean, never by their order."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from pomoscope.datasets.categories import name_key
from pomoscope.datasets.dataset import Sample
from pomoscope.errors import PomoscopeError
from pomoscope.records import HEALTHY, UNKNOWN, Category, Finding


class Alignment(Struct):
    categories: list[Category]  # what is scored: the dataset's classes, then those that only the model has
    of_labels: list[int]  # for each of the dataset's classes
    of_model: dict[str, int]  # by name
    notes: list[str]

    def relabelled(self, sample: Sample) -> Sample:
        labels, crowds = (
            [replace(label, category=self.of_labels[label.category], second_category=None) for label in part]
            for part in (sample.labels, sample.crowds)
        )
        return replace(sample, labels=labels, crowds=crowds)

    def of_finding(self, finding: Finding) -> int | None:
        """None for an `unknown` that the dataset has no class for: it misses the label, but names nothing wrong."""
        if finding.disease == UNKNOWN and finding.category not in self.of_model:
            return next(iter(_fitting(Category(UNKNOWN, finding.organ, UNKNOWN), self.categories)), None)
        return self.of_model[finding.category or ""]


def align(labelled: Sequence[Category], model: Sequence[Category]) -> Alignment:
    """Classes that the model cannot tell apart by design, such as grades that it does not give, are scored as one."""
    coarse = [_coarsened(category, model) for category in labelled]
    categories = list(dict.fromkeys(coarse))
    notes = [
        f"The model does not tell {', '.join(names)} apart, so they are scored as one class, {category.name}."
        for category in categories
        if len(names := [own.name for own, merged in zip(labelled, coarse, strict=True) if merged == category]) > 1
    ]
    shared, of_model = list(categories), {}
    for category in model:
        fitting = _fitting(category, shared)
        if len(fitting) > 1:
            raise PomoscopeError(
                f"The model's class {category.name} could be the dataset's {shared[fitting[0]].name} or "
                f"{shared[fitting[1]].name}. Give the dataset's classes the model's names, or merge the two."
            )
        if fitting:
            of_model[category.name] = fitting[0]
        elif category.disease != UNKNOWN:
            of_model[category.name] = len(categories)
            taken = any(category.name == other.name for other in categories)
            categories.append(replace(category, name=f"{category.name} (model's)") if taken else category)
    if not any(index < len(shared) for index in of_model.values()):
        raise PomoscopeError(
            f"The model's classes ({', '.join(c.name for c in model)}) match none of the dataset's "
            f"({', '.join(c.name for c in labelled)}). Rename them, or say what they mean under `classes` in the YAML."
        )
    if unsaid := [c.name for index, c in enumerate(shared) if index not in of_model.values() and c.disease != UNKNOWN]:
        notes.append(f"The model has no class for {', '.join(unsaid)}: those labels count as missed.")
    return Alignment(categories, [shared.index(category) for category in coarse], of_model, notes)


def common_classes(labelled: Sequence[Category], models: Sequence[Sequence[Category]]) -> Alignment:
    """The classes that all the models can tell apart, since mAP over other classes is another figure."""
    common = Alignment(list(labelled), list(range(len(labelled))), {}, [])
    for model in models:
        own = align(common.categories, model)
        common.categories = own.categories[: max(own.of_labels) + 1]
        common.of_labels = [own.of_labels[index] for index in common.of_labels]
    for index, category in enumerate(common.categories):
        if len(names := [c.name for c, now in zip(labelled, common.of_labels, strict=True) if now == index]) > 1:
            common.notes.append(f"Not every model tells {', '.join(names)} apart, so all count as {category.name}.")
    return common


def _coarsened(category: Category, model: Sequence[Category]) -> Category:
    if any(name_key(category.name) == name_key(other.name) for other in model):
        return category
    if not any(other.disease for other in model) and category.organ:
        return Category(category.organ, category.organ)
    alike = [other for other in model if other.disease == category.disease]
    if not (alike and category.disease):
        return category
    organ = category.organ if any(other.organ for other in alike) else None
    grade = category.grade if any(other.grade for other in alike) or category.disease == HEALTHY else None
    if (organ, grade) == (category.organ, category.grade):
        return category
    several = len({other.organ for other in alike}) > 1
    name = "_".join(filter(None, (organ if several else None, category.disease, grade)))
    return Category(name, organ, category.disease, grade)


def _fitting(said: Category, categories: Sequence[Category]) -> list[int]:
    """The classes that agree best with what the model says. Only silence agrees with everything."""
    ranks = {}
    for index, category in enumerate(categories):
        pairs = [(category.organ, said.organ), (category.disease, said.disease)]
        if said.disease != HEALTHY:
            pairs.append((category.grade, said.grade))
        named = name_key(category.name) == name_key(said.name)
        agreeing = [name_key(a) == name_key(b) for a, b in pairs if a and b]
        same_organ = not (category.organ and said.organ) or agreeing[0]
        if (named and same_organ) or (agreeing and all(agreeing) and (said.disease or not category.disease)):
            ranks[index] = (named, len(agreeing))
    return [index for index, rank in ranks.items() if rank == max(ranks.values())]
