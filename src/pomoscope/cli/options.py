"""Options that several commands share."""

from typing import Annotated

from typer import Option

from pomoscope.phrases import Language

LanguageOption = Annotated[
    Language | None, Option(help="Of reports and of labels on pictures: English or Chinese.", show_default="en")
]
EncodingOption = Annotated[
    str | None, Option(help="Of the CSV tables that are read, such as gbk or cp1252.", show_default="UTF-8 or UTF-16")
]
