import numpy as np
import pytest
from support.videos import backdrop

from pomoscope.media.frames import Frame
from pomoscope.records import Finding, Result
from pomoscope.rendering.scenes import render_scene
from pomoscope.results.pooling import Pool
from pomoscope.tracking.motion import measure_motion, view_of
from pomoscope.tracking.pacing import Pacer
from pomoscope.tracking.tracker import Tracker

WIDTH, HEIGHT, LEAVES = 480, 270, 30


@pytest.fixture(scope="module", params=["orchard", "paper"])
def row(request):
    return render_scene(
        [("rust", 4), ("healthy", 0)] * (LEAVES // 2), size=(2100, HEIGHT + 20), background=request.param
    )


@pytest.mark.parametrize("shift", [0, 3, 40, 140, -150])
def test_motion_is_found_however_far_it_jumps(shift):
    world = backdrop(800, 200)
    before, after = (view_of(world[:, left : left + 256], 1024) for left in (300, 300 + shift))
    moved = measure_motion(before, after).carry(np.array([[500.0, 100, 600, 200]]))
    np.testing.assert_allclose(moved, [[500 - 4 * shift, 100, 600 - 4 * shift, 200]], atol=4)


def test_a_blank_picture_has_no_motion():
    view = view_of(np.zeros((90, 120, 3), np.uint8), 120)
    assert measure_motion(view, view).carry(np.array([[1.0, 2, 3, 4]])).tolist() == [[1, 2, 3, 4]]


@pytest.mark.parametrize("rate", [30, 5])
@pytest.mark.parametrize("seconds", [3, 8])
def test_a_shaky_pan_with_a_fallible_detector_counts_each_leaf_once(row, rate, seconds):
    """At 5 frames a second, the quick pan moves further than a leaf's width from one frame to the next."""
    random, tracker, pool, results = np.random.default_rng(0), Tracker(), Pool(None), []
    pacer = Pacer(every_frame=True)
    steps = np.linspace(0, 1, rate * seconds)
    for index, left in enumerate(((steps + 0.03 * np.sin(4 * np.pi * steps)) * (2100 - WIDTH)).astype(int)):
        top = int(10 + 9 * np.sin(11 * index / rate))
        frame = Result(source="a", width=WIDTH, height=HEIGHT, frame=index, time_s=index / rate)
        for truth in row.truth:
            box = (np.subtract(truth.box, [left, top] * 2) + random.normal(0, 3, 4)).clip(0, [WIDTH, HEIGHT] * 2)
            if box[2] - box[0] > 25 and random.random() > 0.1:
                frame.findings.append(Finding(organ="leaf", disease=truth.disease, confidence=0.8, box=tuple(box)))
        if random.random() < 0.1:
            x, y = random.uniform(0, 200, 2)
            frame.findings.append(Finding(organ="leaf", disease="scab", confidence=0.3, box=(x, y, x + 40, y + 40)))
        glance = pacer(
            Frame(index=index, time_s=index / rate, stored=row.pixels[top : top + HEIGHT, left : left + WIDTH])
        )
        tracker.advance(glance.view, glance.motion)
        boxes = np.reshape([finding.box for finding in frame.findings], (-1, 4))
        for finding, number in zip(frame.findings, tracker.match(boxes, ["leaf"] * len(boxes), frame), strict=True):
            finding.track = number
        tracker.commit(frame)
        results += pool.add(frame, None)
    diseases = [finding.disease for result, _ in (*results, *pool.finish()) for finding in result.findings]
    assert len(diseases) == pytest.approx(LEAVES, rel=0.1)
    assert diseases.count("rust") == pytest.approx(LEAVES / 2, abs=2)


def test_a_lesion_of_a_few_pixels_is_carried_with_its_leaf_and_not_with_the_backdrop():
    behind, leaf = backdrop(800, 144), backdrop(40, 40, seed=1) // (3, 1, 3)
    tracker, pacer, numbers = Tracker(), Pacer(), []
    for index in range(40):
        pixels, left = behind[:, 2 * index : 2 * index + 256].copy(), 210 - 5 * index
        pixels[50:90, left : left + 40] = leaf
        glance = pacer(Frame(index=index, time_s=index / 30, stored=pixels))
        tracker.advance(glance.view, glance.motion)
        if glance.observed:
            frame, box = Result(source="a", width=256, height=144, time_s=index / 30), (left + 19, 69, left + 21, 71)
            (number,) = tracker.match(np.array([box], float), [None], frame)
            frame.findings = [Finding(organ=None, disease="rust", confidence=0.9, box=box, track=number)]
            tracker.commit(frame)
            numbers.append(frame.findings[0].track)
    assert 3 < len(numbers) < 14 and set(numbers) == {1}


def test_a_near_leaf_that_passed_a_far_one_unseen_keeps_its_number():
    behind, leaves = backdrop(800, 144), [backdrop(30, 30, seed=1) // (3, 1, 3), backdrop(30, 30, seed=2) // (1, 2, 4)]
    tracker, pacer, numbers = Tracker(), Pacer(every_frame=True), []
    # Both are hidden for a while, and the nearer passes the other.
    for index in range(14):
        pixels, lefts = behind[:, 4 * index : 4 * index + 256].copy(), (150 - 4 * index, 182 - 9 * index)
        boxes = [(left, 50, left + 30, 80) for left in lefts if not 1 < index < 13]
        for (left, *_), leaf in zip(boxes, leaves, strict=False):
            pixels[50:80, left : left + 30] = leaf
        glance = pacer(Frame(index=index, time_s=index / 10, stored=pixels))
        tracker.advance(glance.view, glance.motion)
        frame = Result(source="a", width=256, height=144, time_s=index / 10)
        found = zip(boxes, tracker.match(np.reshape(boxes, (-1, 4)).astype(float), ["leaf"] * 2, frame), strict=True)
        frame.findings = [Finding(organ="leaf", disease="rust", confidence=0.9, box=box, track=n) for box, n in found]
        tracker.commit(frame)
        numbers.append([finding.track for finding in frame.findings])
    assert numbers[0] == numbers[-1] == [1, 2]
