"""What a column's heading says: that it names a row's place or subject, or which values it holds."""

import re
from functools import lru_cache

from msgspec import Struct

from pomoscope.inference.scales import scale_in
from pomoscope.records import HEALTHY, Scale
from pomoscope.storage.photo_lists import PLACE_COLUMNS
from pomoscope.storage.tables import heading_key
from pomoscope.surveys.dates import find_date
from pomoscope.surveys.tables.words import DISEASE_WORDS, GRADE_WORDS, ORGAN_WORDS, with_digits

# Of several columns with one role, that whose name is earliest here counts.
LABELS = {
    "site": ("orchard", "farm", "field", "location", "trial", "果园", "地点", "调查地点"),
    "block": ("blk", "blocks", "区组", "地块"),
    "replicate": ("rep", "reps", "repl", "replication", "repetition", "重复"),
    "plot": ("parcel", "小区"),
    "treatment": (
        *PLACE_COLUMNS["treatment"],
        "treatments",
        "treat",
        "tmt",
        "fungicide",
        "product",
        "药剂处理",
        "药剂",
    ),
    "dose": ("dosage", "rate", "concentration", "timing", "剂量", "用量", "浓度", "稀释倍数", "倍数"),
    "cultivar": ("variety", "cv", "genotype", "品种"),
    "row": ("行",),
    "tree": (*PLACE_COLUMNS["tree"], "树", "株", "植株", "样树", "样株", "调查点", "样点"),
    "date": (*PLACE_COLUMNS["date"], "调查日期", "调查时间", "timestamp", "datetime"),
    "disease": ("pathogen", "diagnosis", "symptom", "trait", "病害", "病名", "病害种类", "病害类型"),
    "second_disease": ("disease 2",),
    "second_grade": (),
    "second_area_pct": (),
    "organ": ("plant part", "部位", "器官", "调查部位"),
    "photo": ("source", "image", "file", "照片"),
    "leaf": ("fruit", "叶", "叶片", "叶序", "果"),
    "scale": (),
    "round": ("visit", "assessment", "week", "day", "days", "dat", "dai", "daa", "month", "time", "year", "调查次数"),
}
PLACES = ("site", "block", "replicate", "plot", "treatment", "row", "tree", "date")
LABEL_ENDINGS = ("", "id", "no", "name", "code", "nr", "num", "number", "编号", "号", "名称")
_ROLES = {
    heading_key(name) + ending: (role, rank)
    for role, others in LABELS.items()
    for rank, name in enumerate((role, *others))
    for ending in LABEL_ENDINGS
}
# Numbers that say where or under what conditions, and cannot change a count.
HARMLESS = re.compile(
    r"\b(id|code|unnamed|x|y|shoot|branch|sample|spur|cluster|side|rater|scout|observer|lat\w*|long?|longitude|lng|alt"
    r"|easting|northing|utm|gps"
    r"|altitude|elev\w*|age|year|plant(ed|ing)|height|dose|rate|temp\w*|rain\w*|humidity|rh|bbch|stage|yield|rootstock)\b"
    r"|号|年份|树龄|剂量|倍数|浓度|温度|湿度|经度|纬度|海拔"
)
VISIT_DATE = re.compile(r"assess|(?<![a-z])(rat|scor|scout)(ed|ing)|evaluat|observ|sampl|survey|visit|调查|观察|采样")
OTHER_DATE = re.compile(r"plant|graft|spray|appli|treat|inocul|bloom|flower|定植|栽|嫁接|[施喷打用]药|处理|接种|花")
# Figures that somebody worked out from the counts.
DERIVED = re.compile(r"incidence|\bindex\b|\bdsi\b|\bdi\b|efficacy|audpc|病情指数|病指|率|防效|防治效果")

# The words of a heading over values. Longer words are matched first.
CLUES = {
    "area": ("area", "coverage", "cover", "面积"),
    "percent": ("%", "pct", "percent", "percentage", "百分比", "比例", "占比"),
    "grade": ("grade", "score", "rating", "class", "category", "level", "病级", "等级", "级别", "级数", "分级", "级"),
    "severity": ("severity", "sev", "value", "intensity", "严重度", "严重程度", "程度"),
    "assessed": (
        "total",
        "assessed",
        "examined",
        "inspected",
        "sampled",
        "checked",
        "counted",
        "scored",
        "sample size",
    ),
    "diseased": ("diseased", "infected", "affected", "symptomatic", "sick", "positive", "发病", "感病", "病"),
    "lesions": ("lesions", "lesion", "spots", "病斑"),
    "count": ("count", "counts", "n", "number", "num", "no", "freq", "frequency", "qty", "quantity", "cnt", "tally"),
    "": (
        "of",
        "in",
        "on",
        "with",
        "per",
        "each",
        "the",
        "at",
        "by",
        "disease",
        "apple",
        "visual",
        "scale",
        "各",
        "苹果",
        "病害",
        "片",
        "个",
    ),
}
CLUES["assessed"] += ("调查", "总", "合计")
CLUES["count"] += ("数量", "数", "频数")
WORDS = {word: ("clue", clue) for clue, words in CLUES.items() for word in words}
WORDS |= {word: ("level", grade) for word, grade in GRADE_WORDS.items()}
WORDS |= {word: ("organ", organ) for word, organ in ORGAN_WORDS.items()}
WORDS |= {word: ("disease", name) for word, name in DISEASE_WORDS.items() if name != HEALTHY}
WORDS |= {"健": ("level", HEALTHY), "g": ("clue", "grade"), "l": ("organ", "leaf"), "x": ("clue", "")}
WORDS |= {"scabbed": ("disease", "scab"), "各级": ("clue", "count")}
WORD = re.compile(
    "|".join(
        rf"(?<![a-z]){re.escape(word)}(?![a-z])" if word.isascii() and word != "%" else word
        for word in sorted(WORDS, key=len, reverse=True)
    )
    + r"|\d+"
)
SCALE = re.compile(r"(?<![\d.])[01] ?(?:[-–~]|to) ?\d+(?:-\d+)*|0(?:[,/] ?\d+){2,}")
AREA_CLASS = re.compile(r"(?:[<>≤≥]=? ?|[\d.]+ ?%? ?(?:[-–~]|to) ?)[\d.]+ ?%|(?:0|100) ?%")
BOUNDS = re.compile(r"\(.*\d.*%.*\)")  # as in `1 (1-5%)`


class Heading(Struct, kw_only=True):
    """Over values. `scab grade (0-5)`, `1级` and `2026-06-25` all say something."""

    clues: frozenset[str] = frozenset()
    disease: str | None = None
    organ: str | None = None
    date: str | None = None
    level: str | None = None  # a grade's name or number, or the number of a leaf
    scale: Scale | None = None
    rest: str = ""  # the words that were not understood


def label_role(heading: str) -> tuple[str, int] | None:
    """The role and the name's rank among those of the role."""
    key = heading_key(heading)
    plain = heading_key(re.sub(r"\([^()]*\)$", "", heading)) if "%" not in heading else key
    found = _ROLES.get(key) or (_ROLES.get(plain) if _ROLES.get(plain, ("leaf",))[0] in (*PLACES, "dose") else None)
    return found or _date_role(heading.casefold())


def _date_role(heading: str) -> tuple[str, int] | None:
    """Of a longer heading. The day of planting or spraying is not that of the visit."""
    if not re.search(r"(?<![a-z])date(?![a-z])|日期", heading):
        return None
    if VISIT_DATE.search(heading):
        return "date", 98
    return None if OTHER_DATE.search(heading) else ("date", 99)


@lru_cache(maxsize=4096)
def read_heading(text: str) -> Heading:
    if AREA_CLASS.fullmatch(text):
        return Heading(clues=frozenset(["count"]), level="0" if text.rstrip("% ") == "0" else text)
    heading, clues = Heading(), set()
    text = re.sub(r"(?i)[ _](per|/) ?_?(shoot|tree|plot|cluster)$", "", text)
    if found := find_date(text):
        heading.date, text = found[0], text.replace(found[0], " ")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_|(?<=\d)\.0$|\.", " ", with_digits(text)).casefold()
    if not re.search(r"0 ?(-|–|to) ?100", text) and re.search(r"\d", BOUNDS.sub("", text)):
        text = BOUNDS.sub("", text)
    if found := SCALE.search(text):
        heading.scale, text = scale_in(found[0]), text.replace(found[0], " ")
        clues.add("grade" if heading.scale else "percent" if found[0].endswith("100") else "severity")
    for word in WORD.findall(text):
        kind, meaning = WORDS.get(word, ("level", word))
        if kind == "clue":
            clues.add(meaning)
        elif getattr(heading, kind) in (None, meaning):
            setattr(heading, kind, meaning)
        elif kind != "level" or word.isdigit() == (heading.level or "").isdigit():  # but `1 light` is one grade
            heading.rest += f"{word} "
        if word in ("leaves", "fruits", "apples", "shoots"):
            clues.add("plural")
    heading.rest = " ".join(re.findall(r"[^\W_]+", heading.rest + WORD.sub(" ", text)))
    heading.clues = frozenset(clues - {""})
    return heading
