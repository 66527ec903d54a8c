"""A small dataset of rendered leaves, for tests that train."""

from PIL import Image

from pomoscope.datasets.categories import describe_all
from pomoscope.datasets.dataset import Dataset, Label, Sample
from pomoscope.rendering.scenes import render_scene

DISEASES = ["healthy", "rust"]


def rendered_dataset(folder, train=8, val=2):
    folder.mkdir(parents=True, exist_ok=True)
    samples = []
    for number, split in enumerate(["train"] * train + ["val"] * val):
        category = number % 2
        scene = render_scene([(DISEASES[category], 8 * category)], size=(160, 128), seed=number)
        path = folder / f"{number}.png"
        Image.fromarray(scene.pixels).save(path)
        labels = [Label(category=category, box=t.box, outline=t.outline, lesions=t.lesions) for t in scene.truth]
        samples.append(Sample(path=path, name=path.name, width=160, height=128, labels=labels, split=split))
    return Dataset(root=folder, categories=describe_all(DISEASES)[0], samples=samples)
