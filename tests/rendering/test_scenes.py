import numpy as np
import pytest

from pomoscope.boxes import iou
from pomoscope.media.masks import fill_rings
from pomoscope.rendering.scenes import pan, render_scene
from pomoscope.rendering.symptoms import SYMPTOMS


@pytest.mark.parametrize("disease", SYMPTOMS)
def test_the_truth_is_what_was_drawn(disease):
    sick, well = (render_scene([leaf], size=(320, 320), background="paper") for leaf in ((disease, 10), ("healthy", 0)))
    (truth,) = sick.truth
    blade, lesions = (fill_rings(rings, sick.pixels.shape) for rings in (truth.outline, truth.lesions))
    rows, columns = np.nonzero(blade)
    assert truth.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    assert truth.area_pct == pytest.approx(100 * lesions.sum() / blade.sum())
    assert truth.area_pct == pytest.approx(10, abs=1.5)
    assert not (lesions & ~blade).any()
    greenness = sick.pixels[..., 1] / (sick.pixels[..., 0] + 1.0)
    assert greenness[lesions].mean() < greenness[blade & ~lesions].mean() - 0.2
    assert (well.truth[0].area_pct, well.truth[0].lesions) == (0, [])


def test_seeded_and_without_overlap():
    a, b, c = (render_scene([("rust", 3)] * 6, size=(600, 400), seed=seed) for seed in (1, 1, 2))
    assert (a.pixels == b.pixels).all()
    assert (a.pixels != c.pixels).any()
    boxes = np.array([finding.box for finding in a.truth])
    assert (iou(boxes, boxes) > 0).sum() == 6
    views = list(pan(a.pixels, 200, 5))
    assert (np.hstack(views[::2]) == a.pixels).all()
