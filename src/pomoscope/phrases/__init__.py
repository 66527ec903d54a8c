"""Everything that reports, pictures and the page say, in English and Chinese. docs/languages.md describes it."""

from typing import Literal, get_args

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
