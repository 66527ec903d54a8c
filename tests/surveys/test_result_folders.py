import pytest
from msgspec.structs import replace
from pytest import approx
from support.surveys import LEAF_CLASSES, analysed, leaves, photo, rows_of, write_results

from pomoscope.inference.scales import load_scale
from pomoscope.jobs.survey import survey
from pomoscope.records import Category, Result


def test_every_file_is_accounted_for(tmp_path):
    photos = [
        photo("a/1.jpg", leaves(2, 2, unknown=3)),
        photo("a/copy.jpg", fingerprint="a/1.jpg"),
        photo("a/sky.jpg", []),
        Result(source="a/cut.jpg", status="error", error="cut off"),
    ]
    survey = analysed(write_results(tmp_path / "r", photos), write_results(tmp_path / "again", photos[:1]))
    assert survey.accounting == {
        "used": 1,
        "no organ found": 1,
        "not assessed": 0,
        "duplicate": 2,
        "outside every block": 0,
        "unreadable": 1,
    }
    rust, scab = rows_of(survey)
    assert (scab.units, scab.unknown, scab.incidence_pct, scab.area_pct, scab.audit) == (4, 3, 50, 5, "unaudited")
    assert (scab.cluster, scab.clusters, scab.incidence_low) == ("photo", 1, None)
    assert (rust.disease, rust.incidence_pct) == ("rust", 0)


def test_trees_are_the_clusters_where_they_are_known(tmp_path):
    def width(folder):
        photos = [photo(folder(n) + f"/{n}.jpg", leaves(9, 1) if n < 10 else leaves(4, 6)) for n in range(20)]
        (row,) = rows_of(analysed(write_results(tmp_path, photos)), "scab")
        return row.cluster, row.clusters, row.incidence_high - row.incidence_low

    by_tree, by_photo = width(lambda n: f"a/{n // 5}"), width(lambda n: "a")
    assert (by_tree[:2], by_photo[:2]) == (("tree", 4), ("photo", 20))
    assert by_tree[2] > 2 * by_photo[2]


def test_a_second_disease_has_incidence_but_no_index(tmp_path):
    found = [replace(leaves(scab=1)[0], second_disease="rust"), *leaves(3)]
    rust, scab = rows_of(analysed(write_results(tmp_path, [photo("a.jpg", found)])))
    assert (rust.incidence_pct, rust.dsi, rust.area_pct) == (25, None, None)
    assert (scab.incidence_pct, scab.dsi) == (25, approx(100 / 6))


def test_models_and_scales_are_never_pooled(tmp_path):
    folders = [
        write_results(tmp_path / "a", [photo("1.jpg")]),
        write_results(tmp_path / "b", [photo("1.jpg")], model_checksum="1"),
        write_results(tmp_path / "c", [photo("1.jpg")], scale=load_scale("horsfall-barratt")),
    ]
    assert [(row.method, row.units) for row in rows_of(analysed(*folders), "scab")] == [
        ("m", 4),
        ("m (2)", 4),
        ("m (3)", 4),
    ]


def test_lesions_and_models_blind_to_healthy_leaves_give_no_incidence(tmp_path):
    photos = [photo("1.jpg", leaves(scab=5)), photo("2.jpg", []), photo("3.jpg", []), photo("4.jpg", leaves(rust=1))]
    for run in ({"unit": "lesion"}, {"categories": LEAF_CLASSES[1:]}):
        survey = analysed(write_results(tmp_path, photos, **run))
        (row,) = rows_of(survey, "scab")
        assert (row.lesions, row.photos, row.photo_share_pct, survey.accounting["used"]) == (5, 4, 25, 4)
        assert (row.incidence_pct, row.units, row.dsi) == (None, None, None)


def test_organs_are_pooled_when_healthy_ones_are_not_told_apart(tmp_path):
    categories = [Category("healthy", None, "healthy"), Category("rot", "fruit", "rot"), LEAF_CLASSES[1]]
    found = [*leaves(scab=1), replace(leaves(1)[0], organ=None)]
    (row,) = rows_of(analysed(write_results(tmp_path, [photo("1.jpg", found)], categories=categories)), "scab")
    assert (row.organ, row.incidence_pct) == ("fruit or leaf", 50)


def test_a_tracked_leaf_counts_once_and_a_video_is_one_file(tmp_path):
    def video(name):
        found = [replace(finding, track=track) for track, finding in enumerate(leaves(1, 1))]
        return [photo(name, found, frame=n, time_s=n / 10, fingerprint="same") for n in range(30)]

    survey = analysed(write_results(tmp_path, video("walk.mp4") + video("copy.mp4")))
    (row,) = rows_of(survey, "scab")
    assert (row.units, row.diseased, survey.accounting["used"], survey.accounting["duplicate"]) == (2, 1, 1, 1)


def test_runs_with_other_settings_are_not_pooled(tmp_path):
    settings = {"a": {"confidence": 0.3}, "b": {"confidence": 0.3, "engine": "onnxruntime"}, "c": {"confidence": 0.6}}
    folders = [write_results(tmp_path / name, [photo(f"{name}.jpg")], settings=settings[name]) for name in settings]
    assert [(row.method, row.units) for row in rows_of(analysed(*folders), "scab")] == [("m", 8), ("m (2)", 4)]


def test_grey_and_dark_photos_and_the_jpeg_of_a_heic_are_not_counted(tmp_path):
    photos = [photo("1.HEIC"), photo("1.JPG"), photo("2.jpg", unassessed="grey"), photo("3.jpg", unassessed="dark")]
    survey = analysed(write_results(tmp_path, photos))
    assert [each.status for each in survey.photos] == ["used", "duplicate", "not assessed", "not assessed"]
    assert rows_of(survey, "scab")[0].units == 4


def test_unidentified_damage_has_its_own_row_and_counts_as_diseased(tmp_path):
    found = [replace(each, area_estimated=each.disease == "unidentified") for each in leaves(2, 1, unidentified=1)]
    survey = analysed(write_results(tmp_path, [photo("1.jpg", found)]))
    (row,) = rows_of(survey, "unidentified")
    assert (row.incidence_pct, row.dsi, row.area_pct, row.area_estimated) == approx((25, 100 / 6, 2.5, 1))
    assert (survey.photos[0].diseased, rows_of(survey, "scab")[0].units) == (2, 4)
    assert "are estimates" in str(survey.notes[-1])


def test_each_of_two_diseases_has_its_own_grade_and_area(tmp_path):
    own = {"first_area_pct": 24, "first_grade": "moderate", "second_area_pct": 4, "second_grade": "light"}
    found = [replace(leaves(scab=1, area=28)[0], second_disease="rust", **own), *leaves(1)]
    first = survey(write_results(tmp_path / "r", [photo("2026-06-01/1.jpg", found)]), out=tmp_path / "out")
    for report in (first, survey(first.out / "leaves.csv", out=tmp_path / "again")):
        assert [(row.disease, round(row.dsi), row.area_pct) for row in report.summary] == [
            ("rust", 17, 2),
            ("scab", 33, 12),
        ]


def test_only_the_main_leaf_can_be_counted(tmp_path):
    photos = [
        photo(f"{n}.jpg", [*leaves(3), replace(leaves(**{name: 1})[0], box=(100, 50, 300, 250))])
        for n, name in enumerate(("scab", "healthy", "unknown"))
    ]
    (_, row) = survey(write_results(tmp_path / "r", photos), out=tmp_path / "out", main_only=True).summary
    assert (row.diseased, row.units, row.unknown) == (1, 2, 1)


@pytest.mark.parametrize(("side", "noted"), [(300, True), (25, False)])
def test_a_note_says_when_the_background_of_close_ups_is_counted(tmp_path, side, noted):
    photos = [photo("a.jpg", [*leaves(3), replace(leaves(scab=1)[0], box=(100, 0, 100 + side, side))])]
    notes = survey(write_results(tmp_path / "r", photos), out=tmp_path / "out").notes
    assert any(note.startswith("3 of the 4 counted") for note in notes) == noted


def test_result_folders_are_found_at_any_depth(tmp_path):
    for name in ("top", "top/inner", "top/.again", "2026/west"):
        write_results(tmp_path / "all" / name, [photo(f"{name[-4:]}.jpg")])
    (tmp_path / "all/2026/loop").symlink_to(tmp_path / "all")
    assert survey(tmp_path / "all", out=tmp_path / "out").accounting["used"] == 3
