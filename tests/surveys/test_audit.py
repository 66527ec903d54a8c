import pytest
from pytest import approx
from support.surveys import analysed, check, leaves, photo, rows_of, write_results

from pomoscope.errors import PomoscopeError
from pomoscope.surveys.audit import audit_progress, draw_audit

MODEL, TRUTH = leaves(2, 2), leaves(6, 2)


def photos(count):
    return [photo(f"a/{n}.jpg", MODEL) for n in range(count)]


@pytest.fixture
def folder(tmp_path):
    return write_results(tmp_path, photos(40))


def scab(folder):
    return rows_of(analysed(folder), "scab")[0]


def test_a_sample_is_enlarged_but_never_drawn_again(folder):
    assert audit_progress(folder) is None
    first = draw_audit(folder, 8, seed=1).photos
    assert len(set(first)) == 8
    assert draw_audit(folder, 3).photos == first
    assert draw_audit(folder).photos[:8] == first
    assert len(audit_progress(folder).photos) == 30
    with pytest.raises(PomoscopeError, match="already has an audit"):
        draw_audit(folder, seed=2)


def test_photos_added_later_have_the_same_chance(folder):
    first = draw_audit(folder, 20, seed=1).photos
    write_results(folder, photos(400))
    assert set(first) < set(later := audit_progress(folder).photos)
    assert 130 < len(later) < 270


def test_format_1_still_gives_the_same_photos(folder):
    stored = '{"format_version": 1, "seed": 7, "cutoff": 0.1, "checked_before": ["a/0.jpg"]}'
    (folder / "audit.json").write_text(stored)
    assert audit_progress(folder).photos == ["a/26.jpg", "a/11.jpg", "a/34.jpg"]
    for text, message in ((stored.replace(": 1,", ": 2,"), "newer Pomoscope"), (stored[:20], "not an audit")):
        (folder / "audit.json").write_text(text)
        with pytest.raises(PomoscopeError, match=message):
            audit_progress(folder)


def test_the_sample_corrects_the_whole(folder):
    check(folder, draw_audit(folder, 10, seed=1).photos, TRUTH)
    row, (agreed,) = scab(folder), analysed(folder).agreement
    assert (row.model_incidence_pct, row.incidence_pct, row.dsi) == approx((50, 25, 100 / 6))
    assert (row.audit, row.audit_photos, row.units) == ("audited", 10, 200)
    assert (agreed.photos, agreed.matched, agreed.missed, agreed.missed_healthy, agreed.false) == (10, 40, 40, 40, 0)
    assert (agreed.same_disease_pct, agreed.grade_kappa) == (100, 1)


def test_only_the_unbroken_start_of_a_partly_finished_audit_counts(folder):
    drawn = draw_audit(folder, 12, seed=1).photos
    check(folder, drawn[:4] + drawn[5:7] + drawn[8:], TRUTH)
    check(folder, drawn[4:5], TRUTH, confirmed=False)
    assert (scab(folder).audit, audit_progress(folder).next) == ("unaudited", drawn[4])
    check(folder, drawn[4:5], TRUTH)
    assert (scab(folder).audit, scab(folder).audit_photos, scab(folder).incidence_pct) == ("audited", 7, approx(25))


def test_corrections_outside_the_sample_are_not_counted_twice(folder):
    check(folder, ["a/0.jpg", "a/1.jpg"], TRUTH)
    assert (scab(folder).audit, scab(folder).incidence_pct) == ("unaudited", approx(100 * 80 / 168))
    drawn = draw_audit(folder, 10, seed=1).photos
    assert not {"a/0.jpg", "a/1.jpg"} & set(drawn)
    check(folder, drawn + [f"a/{n}.jpg" for n in range(20, 30)], TRUTH)
    assert scab(folder).incidence_pct == approx(25)
    assert scab(folder).units > 208


def test_checking_every_photo_leaves_nothing_to_estimate(folder):
    check(folder, draw_audit(folder, 6, seed=1).photos, TRUTH)
    sampled = scab(folder)
    check(folder, [result.source for result in photos(40)], TRUTH)
    whole = scab(folder)
    assert (whole.audit, whole.units, whole.incidence_pct) == ("audited", 320, 25)
    assert sampled.incidence_low < whole.incidence_low


def test_a_folder_without_an_audit_makes_the_visit_partly_audited(folder):
    check(folder, draw_audit(folder, 6, seed=1).photos, TRUTH)
    other = write_results(folder / "other", [photo("a/more.jpg")])
    assert rows_of(analysed(folder, other), "scab")[0].audit == "partly audited"


def test_every_block_and_date_gets_enough_photos(tmp_path):
    sizes = {"a/2026-06-01": 60, "a/2026-07-01": 8, "b/2026-06-01": 7, "b/2026-07-01": 3}
    folder = write_results(tmp_path, [photo(f"{at}/{n}.jpg", MODEL) for at in sizes for n in range(sizes[at])])
    drawn = draw_audit(folder, 12, seed=1)
    assert [(visit.drawn, visit.enough) for visit in drawn.visits] == [(5, False)] * 3 + [(3, False)]
    check(folder, drawn.photos, TRUTH)
    assert all(visit.enough for visit in audit_progress(folder).visits)
    assert {(row.audit, round(row.incidence_pct)) for row in rows_of(analysed(folder), "scab")} == {("audited", 25)}
    assert [visit.drawn for visit in draw_audit(folder).visits] == [15, 8, 7, 3]


def test_an_audit_reads_any_photo_list_that_a_survey_does(tmp_path):
    folder = write_results(tmp_path, [photo("a.jpg")])
    (tmp_path / "list.csv").write_text("文件名,地块,日期\na.jpg,东园,05/06/2026", "gbk")
    (visit,) = draw_audit(folder, photo_list=tmp_path / "list.csv", encoding="gbk", date_order="dmy").visits
    assert (visit.block, str(visit.date)) == ("东园", "2026-06-05")
