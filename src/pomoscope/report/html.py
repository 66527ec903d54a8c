"""Self-contained HTML pages, from the templates beside this file. Every value is escaped."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from pomoscope import __version__
from pomoscope.phrases import Language
from pomoscope.phrases.voice import Voice, message
from pomoscope.report.palette import disease_colour, ink_on
from pomoscope.storage.files import replacing


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, message=message)
    environment.filters.update(colour=disease_colour, ink=ink_on, words=words, number=number)
    return environment


def write_html(path: Path, template: str, language: Language = "en", **values: object) -> None:
    page = _environment().get_template(template).render(values, say=Voice(language))
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def words(name: str | None) -> str:
    return (name or "–").replace("_", " ")


def number(value: float | None, decimals: int = 0) -> str:
    return "–" if value is None else f"{value:,.{decimals}f}"
