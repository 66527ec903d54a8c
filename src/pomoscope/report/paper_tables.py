"""A table as Markdown and as LaTeX."""

import re
from pathlib import Path
from typing import NamedTuple

from pomoscope.storage.files import replacing

LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "–": "--",
    "−": "$-$",
}


class PaperTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    caption: str
    text_columns: int = 1  # on the left; the others hold numbers


def write_table(out: Path, name: str, table: PaperTable) -> None:
    for ending, text in (("md", _markdown(table)), ("tex", _latex(table))):
        with replacing(out / f"{name}.{ending}") as scratch:
            scratch.write_text(text, encoding="utf-8")


def _markdown(table: PaperTable) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\`*_<>|\[\]])", r"\\\1", text)

    rules = ["---" if index < table.text_columns else "---:" for index in range(len(table.header))]
    lines = [table.header, rules, *table.rows]
    return "".join(f"| {' | '.join(map(plain, line))} |\n" for line in lines) + f"\n{plain(table.caption)}\n"


def _latex(table: PaperTable) -> str:
    def plain(text: str) -> str:
        return "".join(LATEX.get(sign) or (f"\\{sign}" if sign in "&%$#_{}" else sign) for sign in text)

    header, *body = (" & ".join(map(plain, row)) + r" \\" for row in (table.header, *table.rows))
    columns = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{plain(table.caption)}}}",
        rf"\resizebox{{\ifdim\width>\textwidth\textwidth\else\width\fi}}{{!}}{{\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
