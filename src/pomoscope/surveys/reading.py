"""How a survey's input was read, for the user to check before trusting any figure."""

import datetime

from msgspec import Struct

from pomoscope.phrases.voice import Message, Voice
from pomoscope.surveys.questions import Question
from pomoscope.surveys.visits import Visit


class TableReading(Struct, kw_only=True):
    name: str
    rows: int
    used: dict[str, str]  # each heading's role, as `--column` takes it
    kept: list[str]  # passed through to the outputs
    ignored: list[str]

    def used_as(self, say: Voice) -> list[str]:
        """In English, roles are named as `--column` takes them."""

        def named(role: str) -> str:
            return say(f"roles.{role}") if say.language != "en" and say.has("roles", role) else role

        return [
            name if name.casefold() == named(role) else say("survey.as_role", name=name, role=named(role))
            for name, role in self.used.items()
        ]

    def __str__(self) -> str:
        lists = {"Used": self.used_as(Voice("en")), "Passed through": self.kept, "Ignored": self.ignored}
        said = (f"{title}: {', '.join(names)}." for title, names in lists.items() if names)
        return " ".join([f"{self.name}: {self.rows:,} rows.", *said])


class VisitReading(Struct, kw_only=True):
    block: str
    treatment: str | None
    date: datetime.date | None
    trees: int
    photos: int
    units: int  # leaves, fruit or lesions. One that a table rates apart for several diseases counts once
    method: str


class Reading(Struct, kw_only=True):
    """With questions, nothing else is known yet."""

    tables: list[TableReading] = []
    visits: list[VisitReading] = []
    treatments: list[str] = []
    notes: list[Message] = []
    questions: list[Question] = []


def visit_reading(visit: Visit) -> VisitReading:
    method, block, treatment, date = visit.place
    return VisitReading(
        block=block,
        treatment=treatment,
        date=date,
        trees=len(visit.trees),
        photos=len(visit.photos),
        units=sum(visit.totals().values()),
        method=method.name,
    )
