"""What people write in cells for a disease, an organ or a grade."""

import re

from pomoscope.datasets.categories import GRADES, ORGANS, describe
from pomoscope.diseases import BY_ANY_NAME
from pomoscope.records import HEALTHY, UNKNOWN
from pomoscope.surveys.names import name_key

ORGAN_WORDS = ORGANS | {"fruits": "fruit", "apples": "fruit", "shoots": "shoot", "foliar": "leaf", "foliage": "leaf"}
ORGAN_WORDS |= {"叶片": "leaf", "叶": "leaf", "果实": "fruit", "果": "fruit"}
# Every name of a disease, with spaces between its words.
DISEASE_WORDS = {
    name.replace("_", " "): disease.name for name, disease in BY_ANY_NAME.items() if disease.name != UNKNOWN
}
NO_DISEASE = re.compile(
    r"none|nil|no|0|ok|clean|sound|normal|negative|absent|symptomless|asymptomatic|un(infected|diseased|affected)"
    r"|(no|not|non|without|free of)[ _-](?!assessed|scored|rated|recorded|done|data|sure|known|identified).+"
    r"|.+[ _-]free|无|无病.?|无症状|未发病|正常|健康?[叶果][片实]?"
)
NOT_JUDGED = re.compile(
    r"\?+|nd|missing|lost|dead|fallen|unscored|no data|not[ _-].+|缺失?|缺测|未调查|未知|死亡|无法判断"
)
YES = re.compile(r"yes|y|true|x|\+|present|positive|diseased|infected|是|有|发病")
GRADE_WORDS = {grade: grade for grade in GRADES} | {
    **dict.fromkeys(("slight", "mild", "low", "轻", "轻度", "轻微"), "light"),
    **dict.fromkeys(("medium", "中", "中度", "中等"), "moderate"),
    **dict.fromkeys(("heavy", "high", "重", "重度", "严重"), "severe"),
    **dict.fromkeys(("none", "clean", "健康", "无", "无病"), HEALTHY),
}
NUMERALS = "零一二三四五六七八九"
SEPARATORS = re.compile(r"[+,;&、和及]|(?<=\w) ?/ ?(?=\w)|\band\b")


def diseases_in(cell: str) -> list[str]:
    """`scab + rust` and `scab, rust` name two. A name that is not known is a disease of the user's own."""
    names = (_disease(part.strip()) for part in SEPARATORS.split(name_key(cell)) if part.strip())
    return list(dict.fromkeys(name for name in names if name))


def _disease(text: str) -> str | None:
    if NO_DISEASE.fullmatch(text):
        return HEALTHY
    if NOT_JUDGED.fullmatch(text):
        return UNKNOWN
    text = re.sub(r"^苹果树?|\(.*\)$", "", text).strip() or text
    return describe(text).disease


def with_digits(text: str) -> str:
    """`三级` is `3级`."""
    return re.sub(f"[{NUMERALS}](?=级)", lambda found: str(NUMERALS.index(found[0])), text)


def organ_named(cell: str) -> str | None:
    """The organ that stands beside a disease, as in `fruit scab` or `healthy leaf`."""
    words = re.split(r"[\W_]+", name_key(cell))
    return next((ORGANS[word] for word in words if word in ORGANS), None) if len(words) > 1 else None


def organ_in(cell: str) -> str:
    return ORGAN_WORDS.get(name_key(cell), name_key(cell))


def presence(cell: str) -> bool | None:
    """Yes or no, or None for any other word."""
    return True if YES.fullmatch(key := name_key(cell)) else False if key in ("n", "false", "否") else _absent(key)


def _absent(key: str) -> bool | None:
    return False if key == HEALTHY or NO_DISEASE.fullmatch(key) else None


def is_blank(cell: str) -> bool:
    return not cell or bool(NOT_JUDGED.fullmatch(key := cell.casefold()) and not NO_DISEASE.fullmatch(key))
