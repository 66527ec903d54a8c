"""Folder layouts that can be read in two ways, or that would merge two folders into one block."""

import datetime
from collections import defaultdict

from pomoscope.phrases.voice import message, some
from pomoscope.surveys.folders import NUMBER, SHORT_TREE, Named, levels_of
from pomoscope.surveys.names import name_key
from pomoscope.surveys.questions import Question, UnansweredError


class FolderDoubts:
    """Watches the photos whose block came from nothing but a guess at their folders."""

    def __init__(self) -> None:
        self._folders: dict[tuple[str, str], tuple[Named, datetime.date | None]] = {}
        self._kinds: set[tuple[object, ...]] = set()
        self._labels: set[str] = set()

    def watch(self, outer: str, folder: str, named: Named, date: datetime.date | None, is_label: bool) -> None:
        """`outer` is the place that the folder given to `detect` names, if any. A label may be of a visit as well."""
        self._labels.update([outer] * is_label)
        # One folder stands for all that differ only in trees that are beyond doubt.
        kind = outer, named if named.other_readings else (named.block, named.visit, named.beside_date), date
        if kind not in self._kinds:
            self._kinds.add(kind)
            self._folders[outer, folder] = named, date

    def ask(self) -> None:
        """Once all photos were placed."""
        self._ask_about_levels()
        merged: dict[tuple[str, str, datetime.date | None], dict[str, tuple[str, Named]]] = defaultdict(dict)
        for (outer, folder), (named, date) in self._folders.items():
            path = f"{outer}/{folder}".strip("/")
            apart = {"outer": named.block and outer, "beside": named.beside_date, "visit": "" if date else named.visit}
            for kind, name in apart.items():
                if name:
                    when = date if kind == "outer" and outer in self._labels else None
                    merged[kind, name_key(named.block), when].setdefault(name_key(name), (path, named))
        for (kind, _, _), folders in merged.items():
            if len(folders) > 1:
                paths, named = [path for path, _ in folders.values()], next(iter(folders.values()))[1]
                if kind == "visit":
                    text = message("questions.undated_visits", folders=some(paths))
                else:
                    text = message("questions.one_block", folders=some(paths), block=named.block)
                raise UnansweredError(Question("folders", text, "folders", _patterns(paths[0], named), None, paths[:6]))

    def _ask_about_levels(self) -> None:
        unclear = {key: named for key, (named, _) in self._folders.items() if named.other_readings}
        blocks = [named.block for named, _ in self._folders.values() if named.block]
        # Beside `control` or `north`, 1 and T1 are blocks too.
        all_numbered = all(NUMBER.fullmatch(block) or SHORT_TREE.fullmatch(block) for block in blocks)
        paths = [f"{outer}/{folder}".strip("/") for outer, folder in unclear]
        if len({named.tree or named.block for named in unclear.values()}) < 2:  # then both readings give one figure
            return
        for path, ((outer, _), named) in zip(paths, unclear.items(), strict=True):
            if named.tree or (all_numbered and (outer or SHORT_TREE.fullmatch(named.block))):
                text = message("questions.tree_or_block", folder=path, name=named.tree or named.block)
                raise UnansweredError(Question("folders", text, "folders", [*named.other_readings], None, paths[:6]))


def _patterns(path: str, named: Named) -> list[str]:
    """With the outer folders as part of the block, and without them."""
    levels = levels_of(path)
    roles = ["tree" if level == named.tree else "date" if level == named.date else "block" for level in levels]
    inner = ["date" if named.date and named.date in level else "_" for level in levels]
    own = [
        role if level in (*named.block.split("/"), named.tree) else other
        for level, role, other in zip(levels, roles, inner, strict=True)
    ]
    return list(dict.fromkeys(["/".join(own), "/".join(roles)]))
