"""Running `survey` on batches and attachments, with errors that point at the page's fields."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, to_builtins

from pomoscope.errors import PomoscopeError
from pomoscope.inference.scales import is_scale_name
from pomoscope.phrases import Language
from pomoscope.phrases.voice import cause_of
from pomoscope.surveys.thresholds import Threshold
from pomoscope.web.batch import Batch, place_name
from pomoscope.web.counting import refresh_counts
from pomoscope.web.desk import Desk
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routing import Text
from pomoscope.web.workspace import file_within

OPTION = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")
OTHER_NAMES = {"column": "columns", "no_coordinates": "coordinates"}  # of options, as fields


class NewSurvey(Struct, kw_only=True, forbid_unknown_fields=True):
    """The options of `pomoscope survey`. Tables, the photo list, the blocks and a scale file name attachments."""

    batches: list[str] = []
    tables: list[str] = []
    photo_list: str | None = None
    blocks: str | None = None
    scale: str | None = None
    folders: Text | None = None
    control: Text | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: Text | None = None
    columns: Annotated[dict[str, Text], Meta(max_length=2000)] = {}
    fill: dict[Text, Text] = {}
    blanks: Literal["zero", "unscored"] | None = None
    main_only: bool = False
    coordinates: bool = True
    thresholds: Annotated[list[Threshold], Meta(max_length=200)] = []
    title: Text = "Orchard survey"
    comment: str | None = None
    language: Language = "en"


def reading_options(desk: Desk, asked: NewSurvey) -> dict[str, Any]:
    """The arguments that `survey` and `preview_survey` share."""

    def attached(field: str, name: str) -> Path:
        try:
            return file_within(desk.workspace.attachments, name)
        except RefusalError as error:
            raise RefusalError(404, "no_attachment", f"{field}: no such file was attached.", field) from error

    batches = [desk.workspace.batch(batch_id) for batch_id in asked.batches]
    for batch in batches:
        refresh_counts(batch, desk.galleries)
    scale: str | Path | None = asked.scale
    if asked.scale and not is_scale_name(asked.scale):
        scale = attached("scale", asked.scale)
    plain = ("folders", "control", "date_order", "encoding", "columns", "fill", "blanks", "main_only")
    return {name: getattr(asked, name) for name in plain} | {
        "sources": [*(batch.whole() for batch in batches), *(attached("tables", name) for name in asked.tables)],
        "photo_list": asked.photo_list and attached("photo_list", asked.photo_list),
        "blocks": asked.blocks and attached("blocks", asked.blocks),
        "scale": scale,
        "names": {batch.results: name for batch in batches if (name := _new_place(batch))},
    }


def _new_place(batch: Batch) -> str | None:
    """The name that the folder of a renamed batch's photos would have now."""
    name = place_name(batch.record.name, batch.record.dropped_folder)
    return None if batch.in_place or name == batch.record.photos_folder else name


@contextmanager
def naming_fields(desk: Desk) -> Iterator[None]:
    """An error that names options of the command gets their fields, which the page shows by their labels."""
    from pomoscope.surveys.questions import UnansweredError

    try:
        yield
    except RefusalError:
        raise
    except UnansweredError as error:
        detail, first = " ".join(str(question.why) for question in error.questions), error.questions[0]
        detail += f" Answer in `{first.option}`; /api/survey-preview gives the choices."
        raise RefusalError(400, "questions", detail, first.option) from error
    except PomoscopeError as error:
        names = {found[0]: found[1].replace("-", "_") for found in OPTION.finditer(str(error))}
        fields = {option: OTHER_NAMES.get(name, name) for option, name in names.items()}
        fields = {option: field for option, field in fields.items() if field in NewSurvey.__struct_fields__}
        detail = OPTION.sub(lambda found: f"`{fields[found[0]]}`" if found[0] in fields else found[0], str(error))
        field, why = next(iter(fields.values()), error.field), without_paths(desk, to_builtins(cause_of(error)))
        values = {} if isinstance(why, str) else {"why": why}
        raise RefusalError(400, "survey_input", detail, field, **values) from error.__cause__


def without_paths(desk: Desk, value: Any) -> Any:
    """Plain data, in whose texts files are named as the page names them."""
    if isinstance(value, dict):
        return {name: without_paths(desk, each) for name, each in value.items()}
    if isinstance(value, list):
        return [without_paths(desk, each) for each in value]
    return desk.workspace.without_paths(value) if isinstance(value, str) else value
