"""`pomoscope models`."""

import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from pomoscope.cli.output import JsonOption, print_json

if TYPE_CHECKING:
    from pomoscope.jobs.models import Listing, ModelDescription


def register(app: typer.Typer) -> None:
    app.command()(models)


def models(
    name: Annotated[str | None, typer.Argument(help="A bundled model, a model folder or an architecture.")] = None,
    classes: Annotated[
        int | None, typer.Option(help="Count an architecture's size with this many classes.", show_default="4")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the bundled models and the architectures, or describe one."""
    from pomoscope.jobs.models import Listing, describe_model, list_models

    if name is None and classes is not None:
        raise typer.BadParameter("name an architecture too.", param_hint="--classes")
    result = list_models() if name is None else describe_model(name, classes=classes)
    if as_json:
        print_json(result)
    else:
        typer.echo("\n".join(_listing(result) if isinstance(result, Listing) else _description(result)))


def _listing(listing: "Listing") -> Iterator[str]:
    yield "Bundled models, for detect --model"
    yield from (_row(f"  {name}", summary) for name, summary in listing.models.items())
    yield "\nArchitectures, for train --arch"
    for summary, names in groupby(listing.architectures, listing.architectures.__getitem__):
        yield f"  {', '.join(names)}\n      {summary}"


def _description(about: "ModelDescription") -> Iterator[str]:
    import yaml

    yield f"{about.name}: {about.summary}" if about.summary else about.name
    if about.parameters is not None:
        yield _row("Parameters", f"{about.parameters:,} (unfused, {about.classes} classes)")
    if about.gflops is not None:
        yield _row("GFLOPs", f"{about.gflops:.3f} (convolutions only, {about.imgsz} × {about.imgsz} px)")
    if card := about.card:
        yield f"{'Folder':<12}{about.folder}"
        for stage in card.stages:
            part = getattr(card, stage)
            yield _row(stage.capitalize(), f"{part.arch} at {part.imgsz} px, threshold {part.confidence:.2f}")
        yield _row("Classes", ", ".join(category.name for category in card.categories))
        for title, lines in (("Data", card.sources), ("Terms", [card.terms]), ("Limits", card.limits)):
            yield from (_row("" if index else title, line) for index, line in enumerate(filter(None, lines)))
        if card.results:
            results = yaml.safe_dump(card.results, sort_keys=False, allow_unicode=True, default_flow_style=None)
            yield "Results\n" + textwrap.indent(results.rstrip(), "  ")


def _row(title: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=f"{title:<11} ", subsequent_indent=" " * 12) or title
