import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.models import GREEN, RED, write_photo
from support.outliners import ColourOutliner

from pomoscope.datasets.dataset import Label, Sample
from pomoscope.errors import PomoscopeError
from pomoscope.labelling.choosing import trace
from pomoscope.labelling.outliner import Outliner, Prompt, Proposal
from pomoscope.labelling.refining import _views, refine_sample
from pomoscope.media.masks import fill_rings


def proposal(mask):
    return Proposal(np.where(mask, 8, -8).astype(np.float32), 0.9)


def test_a_leaf_keeps_its_lesions_and_midrib_and_loses_specks():
    leaf = np.zeros((200, 200), bool)
    leaf[40:160, 20:180] = True
    seen = leaf.copy()
    seen[60:80, 50:70] = seen[99:101] = False
    seen[5:10, 5:10] = True
    shape = trace(proposal(seen), 200, 200)
    assert shape.box == (20, 40, 180, 160)
    assert (fill_rings(shape.outline, leaf.shape) != leaf).sum() < 20


def test_neither_nothing_nor_the_background_is_a_shape():
    background = np.ones((100, 100), bool)
    background[15:85, 15:85] = False
    assert trace(proposal(background), 100, 100) is None
    assert trace(proposal(np.zeros((100, 100), bool)), 100, 100) is None


def test_large_and_tiny_boxes_are_outlined_in_full_size_pixels(tmp_path):
    truths = [(400, 300, 1400, 1100), (2001, 1503, 2031, 1527), (2050, 1510, 2075, 1530)]
    path = write_photo(tmp_path / "a.png", zip(truths, (GREEN, RED, RED), strict=True), size=(2400, 1600))
    for chosen, looks in ((truths, 2), (truths[:1], 1)):  # alone, the large box is found in a reduced decoding
        labels = [Label(category=0, box=(x0 - 3, y0 - 2, x1 + 2, y1 + 3)) for x0, y0, x1, y1 in chosen]
        outliner = ColourOutliner()
        sample = Sample(path=path, name="a.png", width=2400, height=1600, labels=labels)
        assert refine_sample(sample, labels, outliner, tighten=True) == len(chosen)
        assert outliner.looks == looks
        for label, truth in zip(labels, chosen, strict=True):
            assert label.box == truth
            points = np.reshape(label.outline[0], (-1, 2))
            assert [*points.min(0), *points.max(0)] == pytest.approx(truth, abs=1)


def test_an_outline_of_something_else_is_not_taken(tmp_path):
    path = write_photo(tmp_path / "a.png", [((50, 50, 70, 70), RED)])
    label = Label(category=0, box=(10, 10, 200, 150))
    sample = Sample(path=path, name="a.png", width=256, height=192, labels=[label])
    assert refine_sample(sample, [label], ColourOutliner(), tighten=True) == 0
    assert label == Label(category=0, box=(10, 10, 200, 150))


@given(st.lists(st.tuples(st.floats(0, 3990), st.floats(0, 290), st.floats(0.1, 500), st.floats(0.1, 500))))
def test_every_box_lies_in_exactly_one_view_inside_the_photo(corners):
    labels = [Label(category=0, box=(x, y, min(x + w, 4000), min(y + h, 300))) for x, y, w, h in corners]
    views = _views(labels, (0, 0, 4000, 300))
    assert sorted(id(label) for shown in views.values() for label in shown) == sorted(map(id, labels))
    for (left, top, right, bottom), shown in views.items():
        for x0, y0, x1, y1 in (label.box for label in shown):
            assert 0 <= left <= x0 < x1 <= right <= 4000
            assert 0 <= top <= y0 < y1 <= bottom <= 300


def test_a_folder_without_sam_is_named(tmp_path):
    with pytest.raises(PomoscopeError, match="cannot load SAM 2"):
        Outliner(str(tmp_path))


def test_a_saved_sam_runs_at_a_reduced_size_with_prompts_scaled_to_it(tmp_path):
    from transformers import Sam2Config, Sam2HieraDetConfig, Sam2Model

    channels = [64, 32, 16, 8]
    backbone = Sam2HieraDetConfig(hidden_size=8, embed_dim_per_stage=channels[::-1], blocks_per_stage=[1, 1, 1, 1])
    vision = {"backbone_config": backbone, "backbone_channel_list": channels}
    Sam2Model(Sam2Config(vision_config=vision, mask_decoder_config={"mlp_dim": 16})).save_pretrained(tmp_path)
    outliner = Outliner(str(tmp_path), size=128)
    given = {}
    outliner.network.register_forward_pre_hook(lambda _, __, inputs: given.update(inputs), with_kwargs=True)
    outliner.look(np.zeros((64, 256, 3), np.uint8))
    proposals = outliner.propose(Prompt((20, 10, 200, 50), inside=[(100, 30)], outside=[(2, 2)]))
    assert [each.mask(256, 64).shape for each in proposals] == [(64, 256)] * 3
    assert given["input_boxes"].ravel().tolist() == [10, 20, 100, 100]
    assert given["input_points"].ravel().tolist() == [50, 60, 1, 4]
    assert given["input_labels"].ravel().tolist() == [1, 0]
