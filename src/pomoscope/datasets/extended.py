"""Labels and samples with the fields that only COCO and VOC have."""

from pomoscope.datasets import dataset


class Label(dataset.Label, kw_only=True):
    difficult: bool = False
    area: float | None = None


class Sample(dataset.Sample, kw_only=True):
    crowds: list[Label] = []
