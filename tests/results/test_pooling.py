from hypothesis import given
from hypothesis import strategies as st

from pomoscope.inference.scales import load_scale
from pomoscope.records import Finding, Result
from pomoscope.results.pooling import Pool

WHOLE, CUT = (20, 20, 60, 60), (0, 20, 70, 90)


def leaf(disease="rust", area=3.0, box=WHOLE, confidence=0.8, track=1, **more):
    return Finding(organ="leaf", disease=disease, confidence=confidence, box=box, area_pct=area, track=track, **more)


def pooled(frames, rate=5, scale="four-grade"):
    pool, results = Pool(scale and load_scale(scale)), []
    for index, findings in enumerate(frames):
        frame = Result(source="a.mp4", width=100, height=100, frame=index, time_s=index / rate, findings=findings)
        results += pool.add(frame, index)
    results += pool.finish()
    assert all(result.frame == extra for result, extra in results)
    return [result for result, _ in results]


def test_a_video_without_leaves_still_has_a_result():
    assert pooled([]) == []
    assert [(result.frame, result.findings) for result in pooled([[], []])] == [(0, [])]


def test_the_vote_the_median_area_and_the_best_frame():
    views = [leaf("healthy", 0, confidence=0.99), leaf(area=4), leaf(area=60), leaf(area=7, confidence=0.9)]
    (result,) = pooled([[view] for view in views])
    (finding,) = result.findings
    assert (result.frame, finding.disease, finding.area_pct, finding.grade) == (3, "rust", 7, "moderate")


def test_doubt_estimates_and_the_shares_of_two_diseases_are_pooled_too():
    def view(area, **more):
        return [leaf(area=area, second_disease="scab", first_area_pct=area / 5, second_area_pct=area * 0.8, **more)]

    (result,) = pooled(
        [view(40, confidence=0.9, doubtful=True), view(10, area_estimated=True), view(5, area_estimated=True)]
    )
    (f,) = result.findings
    assert (f.area_pct, f.first_area_pct, f.first_grade, f.second_area_pct) == (10, 2, "light", 8)
    assert (f.doubtful, f.area_estimated) == (False, True)
    (result,) = pooled([view(40, confidence=0.9), *[[leaf(doubtful=True)]] * 2])
    (f,) = result.findings
    assert (f.second_disease, f.first_grade, f.second_area_pct, f.doubtful) == (None, None, None, True)


def test_views_cut_by_the_edge_count_for_less():
    (result,) = pooled([[leaf("healthy", 0, CUT)]] * 4 + [[leaf()]] * 2)
    assert (result.frame, result.findings[0].disease) == (4, "rust")


def test_visual_grades_and_second_diseases_are_voted_on():
    views = [leaf(area=None, grade="severe", confidence=0.9)] + [
        leaf(area=None, grade="light", second_disease="scab")
    ] * 2
    (finding,) = pooled([[view] for view in views], scale=None)[0].findings
    assert (finding.grade, finding.area_pct, finding.second_disease) == ("light", None, "scab")


def test_a_flicker_is_not_a_leaf_but_one_frame_of_a_time_lapse_is():
    frames = [[leaf()]] + [[]] * 30
    assert pooled(frames, rate=30)[0].findings == []
    assert len(pooled(frames, rate=1)[0].findings) == len(pooled(frames[:1])[0].findings) == 1


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(2, 30), st.integers(0, 29)), min_size=1, max_size=8))
def test_every_track_and_every_best_frame_comes_once(tracks):
    frames = [[] for _ in range(90)]
    for number, (start, length, peak) in enumerate(tracks):
        for step in range(length):
            frames[start + step].append(leaf(track=number, confidence=0.9 if step == peak else 0.5))
    results = pooled(frames)
    assert sorted(f.track for result in results for f in result.findings) == list(range(len(tracks)))
    assert len({result.frame for result in results}) == len(results)


def test_a_long_approach_does_not_outvote_the_views_near_enough_to_judge():
    def verdict(box):
        (result,) = pooled([[leaf("unknown", None, box)]] * 40 + [[leaf()]] * 3)
        return result.findings[0].disease, result.findings[0].grade

    assert verdict((30, 30, 50, 50)) == ("rust", "light")
    assert verdict(WHOLE) == ("unknown", None)  # as near, so another plant that fooled the model for a moment


def test_carried_verdicts_have_no_vote():
    frames = [[leaf("healthy", 0)], *[[leaf("healthy", 0, examined=False)]] * 20, [leaf()], [leaf()]]
    (result,) = pooled(frames)
    assert (result.frame, result.findings[0].disease, result.findings[0].examined) == (21, "rust", True)


def test_a_track_that_comes_back_within_a_minute_is_one_finding():
    (result,) = pooled([[leaf()]] * 3 + [[]] * 250 + [[leaf()]] * 3)
    assert len(result.findings) == 1


def test_what_is_taken_for_a_leaf_faintly_and_now_and_then_does_not_count():
    pool, results = Pool(None), []
    for index in range(40):
        faint = [leaf("unknown", None, confidence=0.2, track=n) for n in ((1, 2) if index % 8 == 2 else (1,))]
        frame = Result(source="a.mp4", width=100, height=100, frame=index, time_s=index / 10, findings=faint)
        frame.observed = index % 2 == 0
        results += pool.add(frame, None)
    assert [finding.track for result, _ in (*results, *pool.finish()) for finding in result.findings] == [1]
