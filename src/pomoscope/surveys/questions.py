"""What a survey asks when its input can be read in two ways. It never picks one."""

import shlex
from typing import Literal

from msgspec import Struct

from pomoscope.errors import PomoscopeError
from pomoscope.phrases.voice import Message


class Question(Struct):
    code: Literal["column", "scale", "folders", "date_order", "fill", "blanks"]
    why: Message  # names no option, so that a form can show it
    option: str  # the keyword of `survey` that answers it
    choices: list[str]
    key: str | None = None  # where that keyword takes a dictionary
    examples: list[str] = []

    def answers(self) -> str:
        """As on the command line."""
        flag = "--column" if self.option == "columns" else f"--{self.option.replace('_', '-')}"
        given = (f"{self.key}={choice}" if self.key else choice for choice in self.choices)
        return " or ".join(f"{flag} {shlex.quote(answer)}" for answer in given)


class UnansweredError(PomoscopeError):
    def __init__(self, *questions: Question) -> None:
        super().__init__("\n".join(f"{each.why} Answer with, for example, {each.answers()}." for each in questions))
        self.questions = list(questions)
