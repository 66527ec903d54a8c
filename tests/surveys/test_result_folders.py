from msgspec.structs import replace
from pytest import approx
from support.surveys import LEAF_CLASSES, analysed, leaves, photo, rows_of, write_results

from pomoscope.inference.scales import load_scale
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
