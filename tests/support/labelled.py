"""Small labelled datasets, and photos with enough texture to tell copies from other photos."""

import json

import numpy as np
from PIL import Image

from pomoscope.boxes import Detections
from pomoscope.datasets.dataset import Label, Sample

LINE = "1 0.5 0.5 0.25 0.5\n"
BOX = (60, 30, 100, 90)  # LINE in a photo of the default size


def texture(seed, size=(160, 120)):
    coarse = np.random.default_rng(seed).integers(30, 200, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def make(root, files):
    """Write each file: a number is a photo's seed, a dict or list is JSON, and the rest is itself."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, int | Image.Image):
            (texture(content) if isinstance(content, int) else content).save(path)
        else:
            content = json.dumps(content) if isinstance(content, dict | list) else content
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def yolo(root, line=LINE, **more):
    files = {"data.yaml": "names: [healthy, rust]\n", "images/a.jpg": 0, "labels/a.txt": line}
    return make(root, files | more)


def voc_xml(name="rust", box=BOX, size=(160, 120)):
    corners = "".join(f"<{tag}>{v}</{tag}>" for tag, v in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation>\n<size><width>{size[0]}</width><height>{size[1]}</height></size>\n"
        f"<object><name>{name}</name><bndbox>{corners}</bndbox></object>\n</annotation>"
    )


def coco_document(annotations=({},), names=("healthy", "rust"), **image):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 160, "height": 120} | image],
        "categories": [{"id": index, "name": name} for index, name in enumerate(names, 1)],
        "annotations": [
            {"id": index, "image_id": 1, "category_id": 2, "bbox": [60, 30, 40, 60]} | changes
            for index, changes in enumerate(annotations, 1)
        ],
    }


def sample(*labels, **fields):
    """A photo that is not on disk, from (category, box) pairs."""
    labels = [Label(category=category, box=box) for category, box in labels]
    return Sample(**{"path": None, "name": "a", "width": 500, "height": 500, "labels": labels} | fields)


def detections(*rows):
    """From (category, box, score) triples."""
    boxes = np.array([row[1] for row in rows], float).reshape(-1, 4)
    return Detections(boxes, np.array([row[2] for row in rows], float), np.array([row[0] for row in rows], int))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
