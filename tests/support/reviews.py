"""One photo of one leaf, for tests of corrections and edits."""

from pomoscope.inference.scales import load_scale
from pomoscope.records import Category, Finding, Result, Run

BOX = (1, 2, 30, 40)
RUST = Finding(
    organ="leaf", disease="rust", confidence=0.7, box=BOX, grade="light", area_pct=3, lesions=[[5, 5]], category="rust"
)
PHOTO = Result(source="北区/a.jpg", fingerprint="f1", width=100, height=80, findings=[RUST])
RUN = Run(
    pomoscope_version="",
    model="",
    model_checksum="",
    unit="organ",
    categories=[Category(name, "leaf", name) for name in ("healthy", "rust", "scab")],
    scale=load_scale(),
    settings={},
)
