"""Names of blocks, trees and treatments: what counts as the same name, and how names sort."""

import re

import numpy as np

from pomoscope.storage.tables import Column, tidy

WHOLE_ORCHARD = "orchard"  # the block of what nothing places
ANY_DISEASE = "any"  # all together; also the disease of an organ for which nothing but healthy was ever recorded


def name_key(name: str) -> str:
    return tidy(name).casefold().rstrip(".")


def natural_key(name: str | None) -> list[str]:
    """Sorts tree 2 before tree 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", (name or "").casefold())]


class Spellings(dict[str, str]):
    """Gives each name as it was first spelled, so that `North 1`, `NORTH 1` and `north1` are one block."""

    def __missing__(self, name: str) -> str:
        # No name starts with a NUL once tidied, so keys and spellings can share the dictionary.
        self[name] = self.setdefault("\0" + re.sub(r"(?<!\d) | (?!\d)", "", name_key(name)), tidy(name))
        return self[name]

    def of(self, column: Column) -> list[str]:
        """The name for each of a column's texts. Of those that are new, the commonest spelling stands for the rest."""
        commonest_first = np.argsort(-np.bincount(column.codes), kind="stable").tolist()
        names = {code: self[column.texts[code]] for code in commonest_first}
        return [names[code] for code in range(len(names))]
