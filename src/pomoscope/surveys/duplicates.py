"""Photos that show what an earlier one showed: a copy of its file, or the same shot in another format."""

from pomoscope.records import Result
from pomoscope.results.twins import is_heif, twin_key
from pomoscope.surveys.visits import SurveyedPhoto


class Duplicates:
    def __init__(self) -> None:
        self._by_content: dict[str, SurveyedPhoto] = {}
        self._by_shot: dict[int, tuple[str | None, SurveyedPhoto]] = {}

    def original(self, result: Result, photo: SurveyedPhoto) -> SurveyedPhoto | None:
        """The earlier photo, if there is one. The frames of one video are not copies of each other."""
        first = self._by_content.setdefault(result.fingerprint, photo) if result.fingerprint else photo
        if (first.results, first.source) != (photo.results, photo.source):
            return first
        if shot := twin_key(result.source, result.taken_at):
            taken, first = self._by_shot.setdefault(hash(shot[0]), (shot[1], photo))
            is_same_time = taken == shot[1] or None in (taken, shot[1])  # converting a photo may drop its date
            if is_heif(first.source) != is_heif(photo.source) and is_same_time:
                return first
        return None

    def next_folder(self) -> None:
        """Names mean nothing across result folders."""
        self._by_shot.clear()
