"""Hand-built ONNX models that find things by colour, so that pipeline tests need neither torch nor trained weights.

`colour_model(folder)` writes a model folder; `paint(...)` and `write_photo(...)` make pictures for it.

The detector takes what is nearly one of its colours as an object. At each cell it measures how far the run of such
pixels reaches left, right, up and down, so it boxes upright rectangles to within a few pixels.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from pomoscope.card import Card, DetectorCard, ExaminerCard, Questions, graph_path, read_card, write_card
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.records import Category, Grade, Scale
from pomoscope.teaching.memory import write_memory

GREEN, YELLOW, RED, BLUE = (0, 200, 0), (220, 220, 0), (220, 0, 0), (0, 0, 220)
GREY = (128, 128, 128)
COLOURS = (GREEN, YELLOW, RED, BLUE)
CATEGORIES = [
    Category("healthy", "leaf", "healthy", "healthy"),
    Category("light", "leaf", "mosaic", "light"),
    Category("severe", "leaf", "mosaic", "severe"),
]
VISUAL = Scale("visual", "visual", (Grade("healthy", 0), Grade("light", 1), Grade("severe", 2)))
VERDICTS = [
    Category("healthy", "leaf", "healthy"),
    Category("rust", "leaf", "rust"),
    Category("other", None, "unknown"),
]


def paint(size, rectangles, background=GREY):
    """An RGB array of `size` (width, height) with each (box, colour) filled in."""
    pixels = np.full((size[1], size[0], 3), background, np.uint8)
    for box, colour in rectangles:
        x0, y0, x1, y1 = (max(0, round(value)) for value in box)
        pixels[y0:y1, x0:x1] = colour
    return pixels


def write_photo(path, rectangles=(((40, 30, 120, 100), GREEN),), size=(256, 192), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(paint(size, rectangles)).save(path, **options)
    return path


def colour_model(folder, *, categories=CATEGORIES, imgsz=256, unit="organ", examiner=False, name="colours"):
    """Classes follow COLOURS: by default GREEN is healthy, YELLOW light mosaic and RED severe mosaic.

    With `examiner`, any of the COLOURS is a leaf; RED on it is rust, with its area, and a BLUE one is unknown.
    """
    folder.mkdir(parents=True, exist_ok=True)
    scale = VISUAL if categories is CATEGORIES and not examiner else None
    groups = [[index] for index in range(len(categories))]
    second = None
    if examiner:
        categories, groups = [Category("leaf", "leaf")], [[0, 1, 2, 3]]
        second = ExaminerCard(arch="colours", imgsz=96, categories=VERDICTS, measured=["healthy", "rust"])
        _examiner_graph().save(graph_path(folder, "examiner"))
    _detector_graph(groups).save(graph_path(folder, "detector"))
    detector = DetectorCard(arch="colours", imgsz=imgsz, categories=list(categories))
    write_card(folder, Card(name=name, unit=unit, detector=detector, examiner=second, scale=scale))
    return folder


def spotted_leaf(seed, spots=(), leaf=GREEN):
    """The rectangles of a leaf with a spot of each colour, placed by the seed. The first is the leaf's."""
    rng = np.random.default_rng(seed)
    x, y, side = (int(rng.integers(*span)) for span in ((8, 90), (8, 40), (110, 145)))
    corners = np.array([x, y]) + rng.integers(10, 75, (len(spots), 2))
    boxes = [(*corner, *corner + rng.integers(16, 28)) for corner in corners]
    return [((x, y, x + side, y + side), leaf), *zip(boxes, spots, strict=True)]


def teachable_model(folder):
    """The two-stage colour model with the three questions and a memory. To it, YELLOW spots are healthy, and a crop
    without any of the COLOURS cannot be judged."""
    card = read_card(colour_model(folder, examiner=True))
    card.examiner.categories = [*VERDICTS, Category("unidentified", "leaf", "unidentified")]
    card.examiner.questions = Questions()
    _questions_graph().save(graph_path(folder, "examiner"))
    write_card(folder, card)
    samples = []
    for seed in range(48):
        rectangles = spotted_leaf(seed, *[((),), ([RED],), ((), BLUE)][seed % 3])
        path = write_photo(folder.with_name(f"{folder.name}-data") / f"{seed}.png", rectangles)
        labels, split = [Label(category=seed % 3, box=rectangles[0][0])], "train" if seed < 30 else "val"
        samples.append(Sample(path=path, name=path.name, width=256, height=192, labels=labels, split=split))
    write_memory(folder, Dataset(root=folder, categories=VERDICTS, samples=samples))
    return folder


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.outputs = [], [], []

    def __call__(self, kind, *inputs, output=None, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.asarray(value)
                array = array.astype(np.float32) if array.dtype.kind == "f" else array
                self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        if output:
            self.outputs.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        self.nodes.append(helper.make_node(kind, names, [output or f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def mix(self, planes, weights, bias=None):
        weights = np.array(weights, float)
        return self("Conv", planes, weights[:, :, None, None], np.zeros(len(weights)) if bias is None else bias)

    def colour_planes(self):
        """For each of COLOURS, 1 where the pixel is nearest to it, else 0."""
        bright = self("Clip", self.mix("images", np.eye(3) / 8, np.full(3, -10.0)), 0.0, 1.0)
        signs = np.where(np.array(COLOURS) > 0, 1.0, -1.0)
        return self("Relu", self.mix(bright, signs, 1.0 - (signs > 0).sum(1)))

    def save(self, path):
        images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["n", 3, "h", "w"])
        graph = helper.make_graph(self.nodes, "colours", [images], self.outputs, self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


def _detector_graph(groups):
    g = Graph()
    planes = g.mix(g.colour_planes(), [[index in group for index in range(4)] for group in groups])
    fine = g("AveragePool", planes, kernel_shape=[2, 2], strides=[2, 2])
    solid = g("Clip", g.mix(fine, [[4.0] * len(groups)], [-1.0]), 0.0, 1.0)

    reaches = []
    for axis, backwards in ((3, True), (2, True), (3, False), (2, False)):
        # Only the rows, or columns, through the cells' centres; then runs of solid pixels, by doubling.
        run = alive = g("Slice", solid, [2], [10**6], [5 - axis], [4])
        for step in (1, 2, 4, 8, 16, 32, 64):
            pads = np.zeros(8, np.int64)
            pads[axis if backwards else axis + 4] = step
            window = ([0], [-step]) if backwards else ([step], [10**6])
            further, still = (g("Slice", g("Pad", plane, pads), *window, [axis]) for plane in (run, alive))
            run, alive = g("Add", run, g("Mul", alive, further)), g("Mul", alive, still)
        reaches.append(g("Slice", run, [1 if backwards else 2], [10**6], [axis], [4]))
    distances = g("Mul", g("Concat", *reaches, axis=1), 0.25)
    filled = g("AveragePool", fine, kernel_shape=[4, 4], strides=[4, 4])
    logits = g("Sub", g("Mul", filled, 40.0), 37.0)

    for name, level in (("logits", logits), ("boxes", distances)):
        # The two coarser strides never find anything.
        pools = (g("MaxPool", level, kernel_shape=[k, k], strides=[k, k]) for k in (2, 4))
        levels = [level, *(g("Sub", g("Mul", pool, 0.0), 30.0) for pool in pools)]
        cells = g("Concat", *(g("Reshape", each, [0, 0, -1]) for each in levels), axis=2)
        g("Transpose", cells, perm=[0, 2, 1], output=name)
    return g


def _examiner_graph():
    return _examined([])[0]


def _examined(further_verdicts):
    g = Graph()
    planes = g.colour_planes()
    seen = g("GlobalMaxPool", g("AveragePool", planes, kernel_shape=[2, 2], strides=[2, 2]))
    weights = [[0, 0, -16, -16], [0, 0, 16, -16], [0, 0, 0, 16], *[[0] * 4] * len(further_verdicts)]
    g("Flatten", g.mix(seen, weights, [8.0, -8.0, -8.0, *further_verdicts]), output="verdicts")
    g("Identity", g.mix(planes, [[16, 16, 16, 16], [0, 0, 16, 0]], [-8.0, -8.0]), output="masks")
    return g, planes, seen


def _questions_graph():
    g, planes, seen = _examined([-8.0])
    cover = g("GlobalAveragePool", planes)
    weights = [[10, 0, 0, -10, 0, 0], [0, 0, 10, 0, 0, 0], [0, 0, 0, 0, 1, 1]]
    both = g("Concat", seen, g("Slice", cover, [1], [3], [1]), axis=1)
    g("Flatten", g.mix(both, weights, [-5.0, -5.0, 0.0]), output="answers")
    g("Identity", g.mix(planes, [[0, 0, 0, 0], [0, 0, 8, 0], [0, 0, 0, 0], [0, 8, 0, 0]]), output="kinds")
    colour = g("Mul", g("GlobalAveragePool", "images"), 1 / 255)
    darkest = g("Mul", g("GlobalMaxPool", g("Neg", "images")), 1 / 128)
    g("Flatten", g("Concat", seen, cover, colour, darkest, axis=1), output="embedding")
    return g
