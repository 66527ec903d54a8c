"""A model folder and its card: the only contract between training and the runtime.

A folder holds card.json and, for each stage, STAGE.onnx to run and STAGE.safetensors to fine-tune from. Both store
weights in f16; the graphs cast them to f32. Weights may borrow their kernels from the graph, and a graph may carry
ranges for INT8 (`training.borrowing`, `inference.integers`). Every graph takes `images`:
float32, N×3×H×W, RGB, 0 to 255.

An examiner has a memory of its training crops, which `teach` needs. A taught one also has the adjustment of its
outputs, its examples, and the report on them.
"""

import hashlib
import shutil
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from pomoscope.errors import PomoscopeError
from pomoscope.records import Category, Scale, Unit
from pomoscope.storage.files import replacing, write_json
from pomoscope.storage.stored import read_record

CARD_VERSION = 2
CARD_FILE = "card.json"
BUNDLED = Path(__file__).parent / "bundled"
DEFAULT_MODEL = "orchard"
MEMORY_FILE = "memory.npz"
ADJUSTMENT_FILE, EXAMPLES_FILE, TEACHING_FILE = "adjustment.npz", "examples.npz", "teaching.json"

Stage = Literal["detector", "examiner"]
# How a detector's `boxes` output (N×A×K) is read; `logits` is N×A×classes, before the sigmoid.
#   grid: A runs over the cells of strides 8, 16 and 32, row by row. K is left, top, right, bottom distances in
#         cells: four numbers, or four runs of K/4 logits whose softmax mean is the distance. H and W are any
#         multiples of 32.
#   corners: K is x0, y0, x1, y1 in input pixels. The input is always imgsz × imgsz.
Head = Literal["grid", "corners"]


class Zoom(Struct, frozen=True, kw_only=True):
    """When the detector looks again at twice the size. Sides are in pixels of the network's input."""

    most: int = 4  # times imgsz
    max_enlargement: float = 1.6  # of the picture's own pixels
    widest: float = 2.0  # a picture that is longer for its width gets as many pixels as one of this shape
    small_side: int = 40  # a box with a shorter long side is a hint of organs that need more pixels
    hint_score: float = 0.15  # weaker boxes are no hint
    hints: int = 2  # that call for a closer look
    close_up_share: float = 0.35  # of the picture's long side; a sure box this long makes it a close-up
    close_up_hints: int = 8
    sure_score: float = 0.5
    inside: float = 0.8  # the share of a box that makes it a piece or a member of a larger one
    members: int = 3  # a box that holds this many stronger ones is a group, not an organ
    max_decoded_pixels: int = 16_000_000


class Search(Struct, frozen=True, kw_only=True):
    """How the detector goes over a picture. Version 1 cards rely on these defaults, so never change one."""

    decoded_side: int = 800  # a photo is decoded with at least this long a side, if it has it
    max_boxes: int = 300  # in one picture or tile
    max_candidates: int = 3000  # before suppression
    tile_overlap: float = 0.2  # the least share of a tile that its neighbour sees too
    max_tiles_across: int = 40
    tile_piece: float = 0.6  # a tile's box with this share inside a larger one is a piece of that
    zoom: Zoom | None = None


class Viewing(Struct, frozen=True, kw_only=True):
    """How the examiner crops organs and reads its masks. As with `Search`, never change a default."""

    decoded_side: int = 1000  # crops are cut from the decoded photo, so it needs more pixels than the detector
    margin: float = 0.06  # around the box, as a share of each side
    min_side: int = 56  # an organ whose box is shorter than this, in decoded pixels, is too small to judge
    # A box is listed at the detector's threshold. It gets a verdict from this many times that, or from the score below.
    naming_factor: float = 1.5
    naming_score: float = 0.5
    min_organ_share: float = 0.05  # of the crop; a smaller mask is no basis for an area
    faintest_lesion: float = 0.1  # a probability
    # Two boxes too unlike for suppression can still frame one organ, which must count once.
    same_organ: float = 0.6  # the share of the weaker one's mask that stronger ones cover
    nested: float = 0.85  # the share of the smaller box that lies in the other
    overlap_side: int = 256  # masks are compared on a picture of this size


class Questions(Struct, frozen=True, kw_only=True):
    """Thresholds on an examiner's `answers`, chosen on val. Each answer is a probability."""

    judgeable: float = 0.5  # an organ that is less likely to be the crop's own, and clear enough, is `unknown`
    judgeable_if_damaged: float = 0.0  # a higher bar for damage, as another plant's would raise the incidence
    healthy: float = 0.5  # an organ that is less likely than this to be damaged is healthy
    damaged: float = 0.5  # from here it is damaged; between the two it is `unknown`
    sure: float = 0.75  # a verdict with less confidence is marked as doubtful
    least_area_pct: float = 0.1  # of an estimate


class Taught(Struct, frozen=True, kw_only=True):
    """What `teach` added to an examiner. With it, ADJUSTMENT_FILE changes the graph's outputs."""

    trained: int  # the graph's own categories are the first this many
    photos: list[str] = []  # the fingerprints of the examples
    # An organ that the detector does not know is looked for in the whole picture, unless a judged one covers this much.
    dominant_share: float = 0.15


class DetectorCard(Struct, kw_only=True):
    """The stage that finds boxes."""

    arch: str
    head: Head = "grid"
    imgsz: int  # the photo's long side is scaled to this
    categories: list[Category]
    confidence: float = 0.25  # chosen on val
    iou: float = 0.5  # of two boxes that overlap more, whatever their classes, the weaker goes
    search: Search = Search()


class ExaminerCard(Struct, kw_only=True):
    """The optional stage that looks closely at each box, names its diseases and draws its masks.

    Outputs: `verdicts`, N×categories logits, and `masks`, N×2×h×w logits (organ, lesions). With `questions` also:
    `answers`, N×3 (the logit that the organ can be judged, the logit that it is damaged, and its damaged share from
    0 to 1); `kinds`, N×categories×h×w logits of each lesion pixel's disease; and `embedding`, N×D.
    """

    arch: str
    imgsz: int
    categories: list[Category]  # one with the disease `unknown` stands for other plants and objects
    # A less likely name gives `unidentified`; without `questions`, `unknown`. Chosen on val, as are the next two.
    confidence: float = 0.5
    second_confidence: float = 0.5
    lesion_confidence: float = 0.5
    measured: list[str] = []  # names of the categories whose area is read from the mask; `questions` estimates others
    questions: Questions | None = None
    viewing: Viewing = Viewing()
    taught: Taught | None = None

    @property
    def trained_categories(self) -> list[Category]:
        """Those of the graph and its weights."""
        return self.categories[: self.taught.trained] if self.taught else self.categories

    @property
    def taught_organs(self) -> set[str]:
        """The masks and areas of the graph mean nothing on these."""
        return {c.organ for c in self.categories if c.organ} - {c.organ for c in self.trained_categories}


class Card(Struct, kw_only=True):
    format_version: int = CARD_VERSION
    name: str
    summary: str = ""
    unit: Unit = "organ"
    detector: DetectorCard
    examiner: ExaminerCard | None = None
    scale: Scale | None = None  # visual grades that the detector's classes carry
    training: dict[str, Any] = {}  # for each stage, the values really used
    results: dict[str, Any] = {}
    sources: list[str] = []
    terms: str = ""
    limits: list[str] = []

    @property
    def categories(self) -> list[Category]:
        """All that the model can say."""
        return (self.examiner or self.detector).categories

    @property
    def taught_on(self) -> list[str]:
        return self.examiner.taught.photos if self.examiner and self.examiner.taught else []

    @property
    def stages(self) -> list[Stage]:
        return ["detector", "examiner"] if self.examiner else ["detector"]


def bundled_names() -> list[str]:
    return sorted(card.parent.name for card in BUNDLED.glob(f"*/{CARD_FILE}"))


def find_model(model: str | Path) -> Path:
    """The folder of a bundled model's name, a model folder, or a training run."""
    if isinstance(model, str) and model in bundled_names():
        return BUNDLED / model
    for folder in (Path(model), Path(model) / "model"):
        if (folder / CARD_FILE).is_file():
            return folder
    raise PomoscopeError(
        f"{model}: no such model. Give a folder that holds {CARD_FILE}, or one of: {', '.join(bundled_names())}."
    )


def read_card(folder: Path) -> Card:
    return read_record(folder / CARD_FILE, Card, CARD_VERSION, "a model card", "Copy or export the model again")


def write_card(folder: Path, card: Card) -> None:
    write_json(folder / CARD_FILE, replace(card, format_version=CARD_VERSION))


def graph_path(folder: Path, stage: Stage) -> Path:
    return folder / f"{stage}.onnx"


def weights_path(folder: Path, stage: Stage) -> Path:
    return folder / f"{stage}.safetensors"


def copy_stage(stage: Stage, source: Path, target: Path) -> None:
    """Every file that the stage has. A model runs without its weights, memory and examples."""
    beside = (MEMORY_FILE, ADJUSTMENT_FILE, EXAMPLES_FILE, TEACHING_FILE) if stage == "examiner" else ()
    for path in (graph_path(source, stage), weights_path(source, stage), *(source / name for name in beside)):
        if path.exists():
            with replacing(target / path.name) as scratch:
                shutil.copyfile(path, scratch)


def model_checksum(folder: Path, card: Card) -> str:
    """SHA-256 of all that decides the findings: the graphs and their settings, but not the card's prose."""
    stages = [stage and _settings(stage) for stage in (card.detector, card.examiner)]
    digest = hashlib.sha256(msgspec.json.encode([card.unit, *stages, card.scale]))
    adjustment = [folder / ADJUSTMENT_FILE] if card.examiner and card.examiner.taught else []
    for path in (*(graph_path(folder, stage) for stage in card.stages), *adjustment):
        try:
            digest.update(path.read_bytes())
        except FileNotFoundError as error:
            raise PomoscopeError(f"{error.filename}: missing. Copy or export the whole model folder again.") from error
    return digest.hexdigest()


def _settings(stage: DetectorCard | ExaminerCard) -> dict[str, Any]:
    """Without what a version 1 card implies: its checksum must stay, or its result folders could not be continued."""
    return {name: value for name, value in asdict(stage).items() if value not in (Search(), Viewing(), None)}
