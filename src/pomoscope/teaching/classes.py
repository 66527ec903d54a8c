"""Placing the examples' classes among the model's, by what they mean."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pomoscope.card import ExaminerCard
from pomoscope.datasets.categories import name_key
from pomoscope.errors import PomoscopeError
from pomoscope.inference.verdicts import likeliest_organ
from pomoscope.records import HEALTHY, UNIDENTIFIED, UNKNOWN, Category
from pomoscope.teaching.looking import Sighting

LEAST_FOUND = 0.5  # of a class that names no organ; if the detector finds fewer, they are of some other organ


class Classes:
    """The model's categories, and after them those that the examples add."""

    def __init__(self, card: ExaminerCard, sightings: Sequence[Sighting]) -> None:
        self.card, self.categories = card, list(card.categories)
        by_class = defaultdict(list)
        for sighting in sightings:
            by_class[sighting.said[0]].append(sighting)
        self._organs = {said: said.organ or self._usual_organ(said, own) for said, own in by_class.items()}

    def of(self, sighting: Sighting) -> list[int]:
        """The class, and any second disease."""
        said, *others = sighting.said
        seen = sighting.organ or said.organ or self._organ_by_look(sighting)
        first = self._find(seen, said.disease)
        if first is None:
            first = self._add(self._organs[said], said.disease)
        unnamed = (None, HEALTHY, UNIDENTIFIED, UNKNOWN)
        second = [other for other in others if said.disease not in unnamed and other.disease not in unnamed]
        return list(dict.fromkeys([first, *(self._add(self.categories[first].organ, c.disease) for c in second)]))

    def finished(self) -> list[Category]:
        """A new organ also gets `unidentified`, and needs `healthy`."""
        for organ in dict.fromkeys(c.organ for c in self.categories[len(self.card.categories) :]):
            if all(category.organ != organ for category in self.card.categories):
                if self._find(organ, HEALTHY) is None:
                    raise PomoscopeError(
                        f"The model has never seen a healthy {organ}, and would call every {organ} diseased. "
                        f"Add photos of some, in a folder {organ}/{HEALTHY}.",
                        code="no_healthy",
                        values={"organ": organ},
                    )
                self._add(organ, UNIDENTIFIED)
        return self.categories

    def _usual_organ(self, said: Category, sightings: list[Sighting]) -> str | None:
        """A new disease belongs to one organ."""
        found = [sighting for sighting in sightings if sighting.reached or sighting.organ]
        if said.disease != UNKNOWN and len(found) < LEAST_FOUND * len(sightings):
            raise PomoscopeError(
                f"{said.name}: the model finds a leaf or fruit in only {len(found)} of its {len(sightings)} photos. "
                f"If they show another organ, put the folder inside one that names it, as in trunk/{said.name}."
            )
        return Counter(map(self._organ_by_look, sightings)).most_common(1)[0][0]

    def _organ_by_look(self, sighting: Sighting) -> str | None:
        return likeliest_organ(sighting.logits[0, :-2], self.card.trained_categories)

    def _find(self, organ: str | None, disease: str | None) -> int | None:
        key = name_key(disease or "")
        alike = [index for index, c in enumerate(self.categories) if name_key(c.disease or "") == key]
        fitting = [index for index in alike if self.categories[index].organ in (organ, None)]
        return next(iter(fitting or (alike if disease == UNKNOWN else ())), None)

    def _add(self, organ: str | None, disease: str | None) -> int:
        if (index := self._find(organ, disease)) is not None:
            return index
        name = "_".join(filter(None, (organ, disease))).removeprefix("leaf_")
        taken = {category.name for category in self.categories}
        self.categories.append(Category(f"{name}_taught" if name in taken else name, organ, disease))
        return len(self.categories) - 1
