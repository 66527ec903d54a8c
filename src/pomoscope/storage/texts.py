"""Reading the text and YAML files that people write."""

import io
import json
from pathlib import Path
from typing import Any

import yaml

from pomoscope.errors import PomoscopeError

MAX_TEXT_BYTES = 64 << 20
MAX_YAML_BYTES = 1 << 20


def read_bytes(path: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    if path.stat().st_size > limit:
        raise PomoscopeError(f"{path}: larger than the limit of {limit >> 20} MB. Check that it is the right file.")
    return path.read_bytes()


def as_text(content: bytes, encoding: str | None = None) -> io.TextIOWrapper:
    """Without `encoding`, UTF-8 or UTF-16. Older encodings are never guessed: a wrong guess garbles names unseen."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding or json.detect_encoding(content), newline="")
    except (LookupError, ValueError) as error:
        raise PomoscopeError(f"{encoding!r} is not an encoding. Give one such as gbk or cp1252.") from error


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    try:
        return as_text(read_bytes(path, limit)).read()
    except UnicodeError as error:
        raise PomoscopeError(f"{path}: not UTF-8 text. Open it in a text editor and save it as UTF-8.") from error


class TextLoader(yaml.BaseLoader):
    """Keeps every value as text, so that `no` and `010` stay what they are. A key without a value gives None."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is given twice", problem_mark=node.start_mark)
        blank = (key.value for key, value in node.value if value.value in ("", "~", "null") and not value.style)
        return mapping | dict.fromkeys(blank)


def read_yaml(path: Path, what: str, remedy: str, loader: type[TextLoader] = TextLoader) -> Any:
    """`what` and `remedy` are for the error about a file that is not YAML."""
    # Tabs, and spaces pasted from a web page, look right to a person but are not YAML.
    text = read_text(path, MAX_YAML_BYTES).replace("\xa0", " ").expandtabs(2)
    try:
        return yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise PomoscopeError(f"{path}: not {what} ({' '.join(str(error).split())}). {remedy}.") from error
