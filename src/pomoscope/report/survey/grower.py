"""The report's first page, in plain sentences. Every list is cut short, so that it prints on one sheet."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from pomoscope.phrases.voice import Message, counted, message, some
from pomoscope.report.survey.sections import Pictured, Section, Subject, cases_in, disease_on, pictured
from pomoscope.surveys.analysis import Survey
from pomoscope.surveys.decisions import DecisionRow
from pomoscope.surveys.summary import Tally, curves_of, figure, latest_of

MAIN_DISEASES, PICTURES, NAMED, THRESHOLDS = 3, 3, 3, 4
VERDICTS = ("above", "undecided", "below")


class MainDisease(Struct):
    section: Section
    sentences: list[Message]
    pictures: list[Pictured]


class GrowersPage(Struct, kw_only=True):
    opening: list[Message]
    thresholds: list[tuple[Message, dict[str, Message]]]  # each with the blocks of each verdict
    has_more_thresholds: bool
    main: list[MainDisease]
    closing: list[Message]


def growers_page(survey: Survey, sections: list[Section], groups: dict[Subject, list[Tally]]) -> GrowersPage:
    main = [section for section in sections if cases_in(section.latest)][:MAIN_DISEASES]
    shown = {section.subject for section in main}
    others = {key: latest_of(tallies) for key, tallies in groups.items() if cases_in(tallies) and key not in shown}
    also = [_mention(key, latest) for key, latest in others.items() if cases_in(latest)]
    earlier = [disease_on(key[2], key[1]) for key in others if not cases_in(others[key])]
    closing = [message("grower.also", diseases=some(also, 8))] * bool(also)
    closing += [message("grower.earlier", diseases=some(earlier))] * bool(earlier)
    thresholds = _thresholds(survey.decisions)
    return GrowersPage(
        opening=list(_opening(survey, bool(main))),
        thresholds=thresholds[:THRESHOLDS],
        has_more_thresholds=len(thresholds) > THRESHOLDS,
        main=[
            MainDisease(
                each, [*_extent(each.latest), *_change(each), *_worst_trees(each.latest)], _photos(survey, each)
            )
            for each in main
        ],
        closing=closing,
    )


def _places(tallies: list[Tally]) -> Message:
    is_trial = any(tally.row.treatment for tally in tallies)
    return counted(len({tally.label for tally in tallies}), "plot" if is_trial else "block")


def _percent(value: float) -> str:
    return f"{value:.{1 if 0 < value < 1 or 99 < value < 100 else 0}f}%"


def _share(tally: Tally) -> Message | str:
    value, before = _percent(figure(tally.row, tally.headline)[0] or 0), tally.row.model_incidence_pct
    if tally.row.audit_photos and before is not None:
        return message("grower.audited", share=value, before=_percent(before))
    return value


def _opening(survey: Survey, has_disease: bool) -> Iterator[Message]:
    latest = [tally for tally in latest_of(survey.tallies) if tally.row.units != 0]
    if not latest:
        yield message("grower.nothing_assessed")
        return
    most: dict[tuple[object, ...], int] = defaultdict(int)  # diseases share their leaves
    for tally in latest:
        row = tally.row
        key = "photo" if row.units is None else row.organ, row.method, tally.label
        most[key] = max(most[key], row.units or row.photos or 0)
    totals = Counter[str]()
    for (unit, *_), count in most.items():
        totals[str(unit)] += count
    things = [counted(count, unit) for unit, count in totals.most_common()]
    yield message("grower.looked", things=things, blocks=_places(latest))
    if not has_disease:
        yield message("grower.no_disease")
        return
    overall: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for tally in latest_of(survey.overall):
        overall[tally.row.method, tally.row.organ].append(tally)
    shares = []
    for (_, organ), tallies in list(overall.items())[:NAMED]:
        units = sum(tally.row.units or 0 for tally in tallies)
        if units == totals[organ] > 0:  # else the sentence would be of a part
            free = units - cases_in(tallies)
            share = _percent(100 * free / units)
            shares.append(message("grower.free_of", free=free, things=counted(units, organ), share=share))
    if shares:
        yield message("grower.free", shares=shares)


def _extent(latest: list[Tally]) -> Iterator[Message]:
    rows, affected = [tally.row for tally in latest], [tally for tally in latest if cases_in([tally])]
    more = []
    if all(row.trees or row.units == 0 for row in rows):
        trees = counted(sum(row.trees or 0 for row in rows), "tree")
        more.append(message("grower.on_trees", n=sum(row.trees_affected or 0 for row in rows), trees=trees))
    if len(rows) > 1:
        more.append(message("grower.in_blocks", n=len(affected), blocks=_places(latest)))
    if rows[0].units is None:
        photos = counted(sum(len(tally.assessed) for tally in latest), "photo")
        with_lesions = round(sum(float(tally.diseased.sum()) for tally in latest))
        yield message(
            "grower.lesions", things=counted(cases_in(latest), "lesion"), n=with_lesions, photos=photos, more=more
        )
    else:
        things = counted(sum(row.units or 0 for row in rows), rows[0].organ)
        yield message("grower.found", n=cases_in(latest), things=things, more=more)
    if len(rows) > 1:
        named = [message("format.aside", text=tally.label, aside=_share(tally)) for tally in affected[:NAMED]]
        yield message("grower.most", blocks=named)
        return
    code = "grower.one_block_photos" if rows[0].units is None else "grower.one_block"
    yield message(code, block=latest[0].label, share=_share(latest[0]))
    _, low, high = figure(rows[0], latest[0].headline)
    if low is not None:
        yield message("grower.range", low=low, high=high)


def _change(section: Section) -> Iterator[Message]:
    last = {id(tally) for tally in section.latest}
    revisited = [curve[-1] for curve in curves_of(section.tallies) if len(curve) > 1 and id(curve[-1]) in last]
    judged = [tally for tally in revisited if tally.row.change_low is not None]
    judged.sort(key=lambda tally: -abs(tally.row.change_pct or 0))
    rose = [_from_to(tally) for tally in judged if (tally.row.change_low or 0) > 0]
    fell = [_from_to(tally) for tally in judged if (tally.row.change_high or 0) < 0]
    if rose:
        yield message("grower.rose", blocks=some(rose, NAMED))
    if fell:
        yield message("grower.fell", blocks=some(fell, 1 if rose else NAMED))
    if len(judged) > len(rose) + len(fell):
        yield message("grower.steady_elsewhere" if rose or fell else "grower.steady")
    if unjudged := [tally.label for tally in revisited if tally.row.change_low is None]:
        yield message("grower.uncompared", blocks=some(unjudged, NAMED))
    if not revisited:
        yield message("grower.first_visit")


def _from_to(tally: Tally) -> Message:
    now = figure(tally.row, tally.headline)[0] or 0
    before = round(now - (tally.row.change_pct or 0), 9) + 0.0
    return message("grower.from_to", block=tally.label, before=_percent(before), now=_percent(now))


def _worst_trees(latest: list[Tally]) -> Iterator[Message]:
    trees = []
    for tally in latest:
        sick, seen = (tally.visit.by_cluster(each).round().tolist() for each in (tally.diseased, tally.assessed))
        place = f"{tally.label} / " * (len(latest) > 1)
        # The added healthy leaves keep a tree with one leaf seen from coming first.
        assessed = ((at, name) for at, name in tally.visit.trees if seen[at])
        trees += [(sick[at] / (seen[at] + 4), place + name, sick[at], seen[at]) for at, name in assessed]
    worst = heapq.nlargest(NAMED, (tree for tree in trees if tree[0]), key=lambda tree: tree[0])
    if worst and len(trees) > 1:
        named = [message("grower.tree", tree=name, n=sick, of=seen) for _, name, sick, seen in worst]
        yield message("grower.worst_trees", trees=named)


def _photos(survey: Survey, section: Section) -> list[Pictured]:
    """From the latest visits, where there are any."""
    visits = {tally.visit.place[1:] for tally in section.latest}
    cases = survey.worst.get(section.subject, [])
    recent = [case for case in cases if (case.photo.block, case.photo.treatment, case.photo.date) in visits]
    made = {id(case): picture for case, picture in section.cases}
    found = [(case, made.get(id(case)) or pictured([case])[0][1]) for case in (recent or cases)[:PICTURES]]
    return [(case, picture) for case, picture in found if picture]


def _mention(key: Subject, latest: list[Tally]) -> Message:
    if latest[0].row.units is None:
        return message("grower.other_lesions", disease=key[2], things=counted(cases_in(latest), "lesion"))
    return message("grower.other", disease=key[2], things=counted(cases_in(latest), key[1]))


def _thresholds(decisions: list[DecisionRow]) -> list[tuple[Message, dict[str, Message]]]:
    """Those that a block is above come first."""
    groups: dict[tuple[str, str, str, float], dict[str, list[Message | str]]] = defaultdict(lambda: defaultdict(list))
    for row in in_order(decisions):
        block: Message | str = " · ".join(filter(None, (row.block, row.treatment)))
        if row.more_clusters:
            block = message("grower.settle", block=block, things=counted(row.more_clusters, row.cluster))
        groups[row.disease, row.organ, row.measure, row.threshold_pct][row.verdict].append(block)
    return [
        (
            message(
                "grower.threshold",
                subject=disease_on(disease, organ),
                measure=message(f"measure_words.{measure}"),
                pct=f"{pct:g}" + "%" * (measure != "dsi"),
            ),
            {
                verdict: message(f"grower.{verdict}", blocks=some(blocks, 2 if verdict == "undecided" else 4))
                for verdict, blocks in verdicts.items()
            },
        )
        for (disease, organ, measure, pct), verdicts in groups.items()
    ]


def in_order(decisions: list[DecisionRow]) -> list[DecisionRow]:
    return sorted(decisions, key=lambda row: (VERDICTS.index(row.verdict), -(row.value_pct or 0)))
