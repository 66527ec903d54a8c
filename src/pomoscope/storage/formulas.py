"""The apostrophe that keeps a spreadsheet from running a text such as `-Cu` or `=1+1`, and taking it off again."""

import re

FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]")  # with any apostrophes of its own, so that those come back too


def guarded(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
