"""The geometry of the report's progress curves."""

import datetime
import math
from typing import NamedTuple

from msgspec import Struct

from pomoscope.report.palette import SERIES
from pomoscope.surveys.summary import Measure, SummaryRow, figure

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 520, 260, 40, 500, 14, 230
COLOURED = 7  # more curves than this cannot be told apart; the rest are grey
MOST_CURVES = 100


class CurvePoint(NamedTuple):
    date: datetime.date
    audited: bool
    value: float
    low: float | None
    high: float | None


class Point(Struct):
    x: float
    y: float
    low: float | None
    high: float | None
    hollow: bool  # not audited, where others are
    title: str


class Curve(Struct):
    name: str
    colour: str | None
    points: list[Point]


class Chart(Struct):
    measure: Measure
    curves: list[Curve]
    x_ticks: list[tuple[float, datetime.date]]
    y_ticks: list[tuple[float, str]]
    size: tuple[int, ...] = (WIDTH, HEIGHT, LEFT, RIGHT, BOTTOM)


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20 ... that reaches `least`."""
    power = 10 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= least * (1 - 1e-9))


def chart(series: dict[str, list[CurvePoint]], measure: Measure, colours: dict[str, str]) -> Chart | None:
    """`series` holds each block's or treatment's points by date. None unless one has two."""
    known = dict(list(series.items())[:MOST_CURVES])
    if not any(len(points) > 1 for points in known.values()):
        return None
    every = [reading for points in known.values() for reading in points]
    dates = sorted({reading.date for reading in every})
    # An interval around 0 can be very wide, and is cut off rather than flatten the curves.
    highest = max([1, *(reading.high or reading.value for reading in every if reading.value)])
    step = round_step(highest / 5)
    top = min(math.ceil(highest / step) * step, 100)
    any_audited = any(reading.audited for reading in every)

    def x(date: datetime.date, shift: float = 0) -> float:
        return round(LEFT + 30 + (date - dates[0]) / (dates[-1] - dates[0]) * (RIGHT - LEFT - 60) + shift, 1)

    def y(value: float) -> float:
        return round(BOTTOM - min(value / top, 1.04) * (BOTTOM - TOP), 1)

    curves = []
    for name, points in known.items():
        # Side by side, so that the intervals of one date do not hide each other.
        shift = 6 * (list(colours).index(name) - (len(colours) - 1) / 2) if name in colours else 0
        marks = [
            Point(
                x(date, shift),
                y(value),
                None if low is None else y(low),
                None if high is None else y(high),
                any_audited and not audited,
                f"{name}, {date}: {value:.1f}",
            )
            for date, audited, value, low, high in points
        ]
        curves.append(Curve(name, colours.get(name), marks))
    x_ticks = [(x(dates[0]), dates[0])]
    for date in dates[1:]:
        if x(date) - x_ticks[-1][0] > 60:
            x_ticks.append((x(date), date))
    y_ticks = [(y(at * step), f"{at * step:g}") for at in range(round(top / step) + 1)]
    return Chart(measure, sorted(curves, key=lambda curve: bool(curve.colour)), x_ticks, y_ticks)


def readings(rows: list[SummaryRow], measure: Measure) -> list[CurvePoint]:
    return [
        CurvePoint(row.date, row.audit == "audited", value, low, high)
        for row in rows
        for value, low, high in [figure(row, measure)]
        if row.date and value is not None
    ]


def colours_for(worst_first: list[str], all_names: list[str]) -> dict[str, str]:
    """Where there are few blocks, each has one colour in the whole report."""
    names = all_names if len(all_names) <= COLOURED else worst_first[:COLOURED]
    return {name: colour for name, colour in zip(names, SERIES, strict=False) if name in worst_first}
