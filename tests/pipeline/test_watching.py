import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from support.models import GREEN, RED, YELLOW, paint
from support.videos import backdrop, examining_model, row_of_leaves, walk_past

from pomoscope import Analyser, PomoscopeError, Watcher, assess, draw, masks, watch

RUSTY = paint((256, 192), [((60, 50, 160, 150), GREEN), ((90, 80, 130, 120), RED)])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Analyser(examining_model(tmp_path_factory.mktemp("model")))


def fixed_view(*leaves):
    view = backdrop(256, 192)
    view[..., 2] -= 30
    for left, colour in leaves:
        view[70:120, max(0, left) : max(0, left + 50)] = colour
    return view


def test_each_track_is_told_once_and_soon_also_if_its_leaf_comes_back(model):
    frames = walk_past(row_of_leaves(18), 120, shake=2, path=(0, 1, 1, 0))
    told, told_by_then = [], []
    for _ in watch(((frame, 1.8e9 + n / 10) for n, frame in enumerate(frames)), model, on_track=told.append):
        told_by_then.append(len(told))
    assert len({result.findings[0].track for result in told}) == len(told) == 18
    assert sorted(f.disease for result in told for f in result.findings) == ["healthy"] * 12 + ["rust"] * 6
    assert told_by_then[25] == 0 < told_by_then[60]


def test_frames_may_come_without_times_and_in_one_buffer(model):
    def refilled():
        buffer = np.empty((192, 256, 3), np.uint8)
        for buffer[:] in walk_past(row_of_leaves(12), 40):
            yield buffer

    told = []
    results = list(watch(refilled(), model, on_track=told.append))
    assert [(result.frame, result.time_s) for result in results] == [(n, None) for n in range(40)]
    assert [result.time_s for result in told] == [None] * 12


def test_a_reader_that_stops_early_is_told_of_open_tracks(model):
    told = []
    results = watch([RUSTY] * 9, model, on_track=told.append)
    assert [next(results).findings[0].track for _ in range(3)] == [1, 1, 1]
    results.close()
    assert [result.findings[0].disease for result in told] == ["rust"]


def test_another_leaf_in_the_same_place_is_another_track(model):
    views = [fixed_view((100, GREEN))] * 3 + [fixed_view()] * 9 + [fixed_view((100, YELLOW))] * 3
    views += [fixed_view()] * 9 + [fixed_view((100, GREEN))] * 3
    results = watch([(view, n / 2) for n, view in enumerate(views)], model)
    assert [f.track for result in results for f in result.findings] == [1, 1, 1, 2, 2, 2, 1, 1, 1]


def test_what_passes_a_fixed_camera_in_under_a_second_is_counted(model):
    views = [fixed_view()] * 20 + [fixed_view((left, RED)) for left in range(-50, 270, 14)] + [fixed_view()] * 20
    told = []
    results = list(watch([(view, n / 30) for n, view in enumerate(views)], model, on_track=told.append))
    assert [result.findings[0].disease for result in told] == ["rust"]
    assert sum(result.observed for result in results[:20]) <= 2


@pytest.mark.parametrize(("level", "reason"), [(0, "dark"), (20, "dark"), (255, "grey")])
def test_a_blind_camera_is_told_apart_at_once(model, level, reason):
    blind = np.full_like(RUSTY, level)
    results = watch([(view, n / 30) for n, view in enumerate([RUSTY, RUSTY, blind, blind, RUSTY])], model)
    assert [(r.unassessed, len(r.findings)) for r in results] == [(None, 1)] * 2 + [(reason, 0)] * 2 + [(None, 1)]
    assert (assess(blind, model).unassessed, assess(fixed_view(), model).unassessed) == (reason, None)


def test_times_may_be_datetimes(model):
    start, watcher = datetime(2026, 6, 25, 9, tzinfo=UTC), Watcher(model)
    watcher(RUSTY, start)
    result = watcher(RUSTY, start + timedelta(seconds=0.25))
    assert (result.time_s, result.taken_at) == (0.25, "2026-06-25T09:00:00.250+00:00")


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([RUSTY[..., 0]], "H×W×3"),
        (RUSTY, "H×W×3"),
        ([(RUSTY, 2), (RUSTY, 1)], "in order"),
        ([(RUSTY, 2), RUSTY], "or with none"),
        ([RUSTY, (RUSTY, 2)], "or with none"),
        ([(RUSTY, float("nan"))], "not a time"),
        ([(RUSTY, "noon")], "not a time"),
    ],
)
def test_bad_frames_are_refused(model, frames, cause):
    with pytest.raises(PomoscopeError, match=cause):
        list(watch(frames, model))


def test_frames_may_change_size(model):
    results = watch([RUSTY, RUSTY[:160], RUSTY.swapaxes(0, 1), RUSTY[:8, :8], RUSTY], model)
    assert [len(result.findings) for result in results] == [1, 1, 1, 0, 1]


def test_a_result_as_a_dict_json_masks_and_a_picture(model):
    result = assess(RUSTY, model)
    assert result.to_dict() == json.loads(result.to_json())
    assert result.to_dict()["findings"][0]["disease"] == "rust"
    ((organ, lesions),) = masks(result)
    assert organ.shape == (192, 256) and organ[100, 70] and lesions[100, 110] and not lesions[100, 70]
    assert 100 * lesions.sum() / organ.sum() == pytest.approx(result.findings[0].area_pct, abs=1)
    before = RUSTY.copy()
    drawn = draw(result, RUSTY)
    assert drawn.shape == RUSTY.shape and (drawn != RUSTY).any() and (before == RUSTY).all()
    with pytest.raises(PomoscopeError, match="upright"):
        draw(result, RUSTY.swapaxes(0, 1))
