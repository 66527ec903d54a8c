"""Labels in the form that checksums are taken of, which must not change when `Label` gains a field."""

from collections.abc import Iterable

from msgspec.structs import asdict

from pomoscope.datasets.dataset import Label

FIRST_FIELDS = ("category", "box", "second_category", "outline", "lesions", "area_pct", "difficult", "area")


def for_checksum(labels: Iterable[Label]) -> list[dict[str, object]]:
    """Fields that came after 0.2.0 count only where they are set, so that its runs can be continued."""
    return [
        {name: value for name, value in asdict(label).items() if name in FIRST_FIELDS or value is not None}
        for label in labels
    ]
