"""What a survey says about its input and its figures. The texts are in the catalogue's section `notes`."""

from pomoscope.phrases.voice import Message


def note(code: str, /, **values: object) -> Message:
    return Message(f"notes.{code}", values)
