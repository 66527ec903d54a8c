"""Writes docs/models.md, with the figures of the bundled models' cards: python -m recipes.manual"""

from pathlib import Path

import jinja2

from pomoscope.card import BUNDLED, bundled_names, read_card

TEMPLATE = Path(__file__).with_name("models.md.jinja")
PAGE = Path(__file__).parents[1] / "docs" / "models.md"


def figure(estimate: dict, digits: int = 2, times: float = 1, unit: str = "") -> str:
    """A value, with its interval if it has one."""
    value, low, high = (estimate.get(key) for key in ("value", "low", "high"))
    if value is None:
        return "–"
    interval = "" if low is None or high is None else f" ({low * times:.{digits}f} to {high * times:.{digits}f})"
    return f"{value * times:.{digits}f}{unit}{interval}"


def render() -> str:
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"figure": figure, "percent": lambda estimate, digits=0: figure(estimate, digits, 100, "%")}
    cards = {name: read_card(BUNDLED / name) for name in bundled_names()}
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(cards)


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
