"""Notes and errors as results hold them: codes, or the English sentences that version 0.2.0 stored."""

from pomoscope.phrases.catalogue import catalogue
from pomoscope.phrases.voice import Message, message
from pomoscope.records import Result

# What tells each of those sentences, and its code. This list is closed: whatever is new is stored as a code.
SENTENCES = {
    "The photo is very dark": "photo_notes.dark",
    "The photo has no colour": "photo_notes.grey",
    "Transparent parts were": "photo_notes.transparent",
    "These leaves are rendered, not photographed.": "notes.rendered",
    "Unaudited. No person": "notes.unaudited",
    "Partly audited. Figures": "notes.partly_audited",
    "Audited. A person": "notes.audited",
    "Photos aimed at sick leaves": "notes.sampling",
    ": the file is empty": "file_errors.empty_file",
    ": not a photo.": "file_errors.not_photo",
    "cut off": "file_errors.damaged",
    ": too large (": "file_errors.too_large",
    ": larger than the limit": "file_errors.too_large",
}


def stored_note(note: str) -> Message:
    """A photo's note, or a run's notice."""
    if note in catalogue("en")["photo_notes"]:
        return message(f"photo_notes.{note}")
    code = next((code for start, code in SENTENCES.items() if note.startswith(start)), None)
    return message(code) if code else message("format.verbatim", text=note)


def stored_error(result: Result) -> Message:
    """Why a file could not be read. In English this is the stored sentence, which has the details."""
    error, code = result.error or result.source, result.error_code
    if code in catalogue("en")["file_errors"]:
        return message(f"file_errors.{code}", error=error)
    known = (code for part, code in SENTENCES.items() if part in error and code.startswith("file_errors"))
    return message(next(known, "file_errors.other"), error=error)
