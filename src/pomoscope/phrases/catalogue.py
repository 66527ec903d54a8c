"""The catalogue: all TOML files under texts/, merged. Any file may add keys to any section."""

import tomllib
from functools import cache
from pathlib import Path

from pomoscope.errors import PomoscopeError
from pomoscope.phrases import LANGUAGES, Language

TEXTS = Path(__file__).parent / "texts"

Phrase = str | list[str]  # a pair is the singular and the plural for `n`
Sections = dict[str, dict[str, Phrase]]


@cache
def catalogue(language: Language, with_page: bool = False) -> Sections:
    """The phrases by section and key. Only the page needs those under texts/page/, so commands do not read them."""
    check_language(language)
    sections: Sections = {}
    for path in sorted(TEXTS.glob("**/*.toml" if with_page else "*.toml")):
        for name, entries in _read(path).items():
            section = sections.setdefault(name, {})
            if twice := section.keys() & entries.keys():
                raise ValueError(f"{path}: another file has {name}.{min(twice)} too.")
            section |= {key: entry[language] for key, entry in entries.items()}
    return sections


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise PomoscopeError(f"{language!r} is no language of Pomoscope's. Give {' or '.join(LANGUAGES)}.")


@cache
def _read(path: Path) -> dict[str, dict[str, dict[Language, Phrase]]]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
