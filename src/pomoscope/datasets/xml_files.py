"""Label files in XML."""

from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

from pomoscope.errors import PomoscopeError
from pomoscope.storage.decimals import parse_decimal
from pomoscope.storage.texts import read_text

LINE = " line"  # no XML attribute can have this name


def parse_xml(path: Path) -> ElementTree.Element:
    """Elements that know their line. Entities are refused, so none is ever expanded."""
    builder = ElementTree.TreeBuilder()
    parser = expat.ParserCreate()

    def refuse(*_: object) -> None:
        raise PomoscopeError(f"{path}: declares XML entities, which are not read. Remove its DOCTYPE.")

    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda tag, given: builder.start(tag, given | {LINE: str(parser.CurrentLineNumber)})
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(read_text(path).lstrip(), True)
    except expat.ExpatError as error:
        raise PomoscopeError(f"{path}: broken XML ({error}). Save it again from the labelling tool.") from error
    return builder.close()


def line_of(element: ElementTree.Element) -> int:
    return int(element.attrib[LINE])


def number_or_nan(text: str | None) -> float:
    try:
        return parse_decimal((text or "").strip())
    except ValueError:
        return float("nan")
