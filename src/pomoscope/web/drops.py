"""Where dropped files belong in a batch. Folders name blocks and trees, so a second drop must land on the first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

File = tuple[str, int]  # a name with its folders, and a size


def place(dropped: Sequence[File], known: Iterable[File], root: str | None) -> list[str]:
    """A name for each dropped file, among the `known` ones of a batch that was made from the folder `root`.

    A folder that holds known files goes where they are, with all that is new in it. A loose file goes only where a
    file with its name and size is known.
    """
    namesakes: dict[File, list[str]] = defaultdict(list)
    for name, size in set(known):
        namesakes[name.rpartition("/")[2], size].append(name)
    around: set[str] = set()  # dropped paths that end in the batch's own folder
    votes: dict[str, Counter[str]] = defaultdict(Counter)  # for what to put before each dropped folder or loose file
    for name, size in dropped:
        for other in namesakes.get((name.rpartition("/")[2], size), ()):
            if f"/{other}".endswith(f"/{name}"):
                votes[_top(name)][other.removesuffix(name)] += 1
            elif root and name.endswith(f"/{root}/{other}"):
                around.add(name.removesuffix(other))
    above = {top: _winner(count) for top, count in votes.items()}
    own = [f"{root}/", *sorted(around)] if root else []

    def placed(name: str) -> str:
        if folder := next(filter(name.startswith, own), None):
            return name.removeprefix(folder)
        return above.get(_top(name), "") + name

    return [placed(name) for name, _ in dropped]


def _winner(votes: Counter[str]) -> str:
    (first, most), *others = votes.most_common(2)
    return "" if others and others[0][1] == most else first


def _top(name: str) -> str:
    return name.partition("/")[0]
