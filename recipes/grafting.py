"""Real lesions moved onto other real leaves, and taken off their own.

Each disease was photographed by few cameras in few places. With the same lesion on leaves of every source, and the
same leaf with and without it, only the symptom is left to tell the class.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.media.masks import fill_rings
from pomoscope.media.photos import read_photo
from pomoscope.training.augment.geometry import rotation, shift


@dataclass
class Leaf:
    pixels: np.ndarray  # the whole photo
    organ: np.ndarray  # booleans, as are the lesions
    lesions: np.ndarray
    second_lesions: np.ndarray | None = None

    @classmethod
    def read(cls, sample: Sample, label: Label) -> "Leaf":
        pixels = read_photo(sample.path).pixels
        return cls(pixels, fill_rings(label.outline or [], pixels.shape), fill_rings(label.lesions or [], pixels.shape))

    @property
    def area_pct(self) -> float:
        return 100 * np.count_nonzero(self.lesions & self.organ) / np.count_nonzero(self.organ)

    def green(self) -> np.ndarray:
        sound = (self.organ & ~self.lesions)[::3, ::3]
        return np.median(self.pixels[::3, ::3][sound], axis=0).astype(np.float32)

    def frame(self) -> np.ndarray:
        """The map from a round leaf of unit size to this one."""
        m = cv2.moments(self.organ.view(np.uint8), binaryImage=True)
        spreads, axes = np.linalg.eigh(np.array([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]]) / m["m00"])
        matrix = shift(m["m10"] / m["m00"], m["m01"] / m["m00"])
        matrix[:2, :2] = axes * np.sqrt(spreads)
        return matrix

    def covered(self, colours: np.ndarray, alpha: np.ndarray, lesions: np.ndarray) -> "Leaf":
        """This leaf with `colours` laid on it, and nothing on its background."""
        alpha = alpha * cv2.GaussianBlur(self.organ.astype(np.float32), (3, 3), 0) * self.organ
        pixels = cv2.blendLinear(colours.clip(0, 255).astype(np.uint8), self.pixels, alpha, 1 - alpha)
        return Leaf(pixels, self.organ, (self.lesions | lesions) & self.organ)


def graft(donor: Leaf, host: Leaf, rng: np.random.Generator, *, whole: bool) -> Leaf:
    """`whole` maps blade onto blade, which keeps the share diseased. Otherwise lesions keep their shape and move."""
    source, target = donor.frame(), host.frame()
    if whole:
        matrix = target @ np.diag([*rng.choice([-1, 1], 2), 1]) @ np.linalg.inv(source)
    else:
        zoom = np.sqrt(abs(np.linalg.det(target) / np.linalg.det(source))) * np.exp(rng.uniform(-0.7, 0.3))
        rows, columns = np.nonzero(donor.lesions)
        pick, place = rng.integers(len(rows)), target @ (*rng.uniform(-1.2, 1.2, 2), 1)
        turn = rotation(rng.uniform(0, 360)) @ np.diag([zoom, zoom, 1])
        matrix = shift(*place[:2]) @ turn @ shift(-columns[pick], -rows[pick])

    core = cv2.GaussianBlur(donor.lesions.astype(np.float32), (0, 0), 0.8)
    alpha = np.minimum(1, 2.5 * cv2.GaussianBlur(core, (0, 0), 1.5)) * donor.organ
    # Lesions follow the host's light part of the way; the leaf around them takes on the host's green.
    gain = np.float32((host.green().mean() + 20) / (donor.green().mean() + 20)) ** rng.uniform(0.3, 0.7)
    if donor.lesions.any():  # they must not burn out to white
        gain = min(gain, 245 / np.float32(donor.pixels[donor.lesions].mean(0).max() + 25))
    colours = donor.pixels * gain + (1 - np.minimum(1, 1.3 * core))[..., None] * (host.green() - donor.green() * gain)
    layers = np.dstack([colours, alpha]).astype(np.float32)
    if (zoom := np.sqrt(abs(np.linalg.det(matrix)))) < 0.7:
        layers = cv2.GaussianBlur(layers, (0, 0), 0.3 / zoom)
    size = host.organ.shape[::-1]
    layers, core = cv2.warpAffine(layers, matrix[:2], size), cv2.warpAffine(core, matrix[:2], size)
    return host.covered(layers[..., :3], layers[..., 3], core > 0.45)


def cure(leaf: Leaf, rng: np.random.Generator) -> Leaf:
    """Fill each lesion and its halo with the colour around it and the grain of a neighbouring patch."""
    reach = max(3, round(np.sqrt(np.count_nonzero(leaf.organ)) * 0.035))
    gone = cv2.dilate(leaf.lesions.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2))
    sound, pixels = (leaf.organ & (gone == 0)).astype(np.float32)[..., None], leaf.pixels.astype(np.float32)
    window = (6 * reach + 1,) * 2
    around = (cv2.blur(pixels * sound, window) + 1e-3 * leaf.green()) / (cv2.blur(sound, window)[..., None] + 1e-3)
    grain = ((pixels - cv2.blur(pixels, (7, 7))) * sound).clip(-15, 15)
    colours = around + np.roll(grain, rng.choice([-4, 4], 2) * reach, (0, 1))
    alpha = np.minimum(1, 1.6 * cv2.blur(gone.astype(np.float32), (reach, reach)))
    return Leaf(leaf.covered(colours, alpha, leaf.lesions).pixels, leaf.organ, np.zeros_like(leaf.organ))


def single_lesions(leaf: Leaf) -> list[np.ndarray]:
    """Each compact lesion that is large enough to show its texture: 32×32 RGB and opacity, with room around it."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(leaf.lesions.view(np.uint8))
    found = []
    for part, (x, y, width, height, pixels) in enumerate(stats[1:count].tolist(), 1):
        margin = max(width, height) // 4
        window = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
        if pixels > max(60, 0.5 * width * height) and leaf.organ[window].all():
            layers = np.dstack([leaf.pixels[window], parts[window] == part]).astype(np.float32)
            found.append(cv2.resize(layers, (32, 32), interpolation=cv2.INTER_AREA))
    return found


def scatter(
    host: Leaf, lesions: list[np.ndarray], sizes: np.ndarray, colour: np.ndarray, rng: np.random.Generator
) -> Leaf:
    """Real lesions of the given widths, in shares of the leaf, with their own texture but `colour` as their mean."""
    rows, columns = np.nonzero(host.organ)
    canvas = np.dstack([host.pixels, np.zeros_like(host.organ)]).astype(np.float32)
    for size in sizes:
        side = max(5, round(1.5 * size * np.sqrt(len(rows))))
        lesion = np.rot90(lesions[rng.integers(len(lesions))], rng.integers(4)).copy()
        lesion[..., :3] *= colour / (lesion[lesion[..., 3] > 0.5, :3].mean(0) + 1)
        lesion = cv2.resize(lesion, (side, max(4, round(side * rng.uniform(0.65, 1)))), interpolation=cv2.INTER_AREA)
        pick = rng.integers(len(rows))
        place = canvas[rows[pick] :, columns[pick] :][: len(lesion), :side]
        if place.shape == lesion.shape:
            alpha = cv2.GaussianBlur(lesion[..., 3], (3, 3), 0.6)
            place[..., :3] = np.where((alpha > place[..., 3])[..., None], lesion[..., :3], place[..., :3])
            place[..., 3] = np.maximum(place[..., 3], alpha)
    return host.covered(canvas[..., :3], canvas[..., 3], canvas[..., 3] > 0.45)
