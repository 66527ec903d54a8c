"""Reading what a finding means, and correcting it without losing anything."""

import io
import zipfile

import pytest
from msgspec.structs import replace
from support.models import GREEN, RED, YELLOW
from support.page import PHONE, WIDE, analysed, photo
from support.visits import address, both_languages, drag, everywhere, expect, findings, press, write_results

from pomoscope.diseases import DISEASES
from pomoscope.records import Finding

THREE = {"a.png": photo(RED, GREEN), "b.png": photo(GREEN), "c.png": photo(RED, RED)}


def reviews(api, batch):
    return [item["review"] for item in api.get(f"{batch}/items").json()["items"]]


@everywhere
def test_only_a_photo_that_was_seen_is_confirmed_and_that_can_be_undone(visit, api):
    batch = analysed(api, THREE, model="areas")
    page = visit(address(batch, "?source=a.png"))
    page.click("[name=area]", position={"x": 10, "y": 10})
    press(page, "ControlOrMeta+a", "3")
    page.click("[name=confirm]", delay=300)  # the area is saved while the button is down
    expect(page.locator(".position")).to_have_text("2 / 3")
    assert findings(api, batch, "a.png")[0]["area_pct"] == 3
    page.dblclick("[name=confirm]", delay=60)
    expect(page.locator(".position")).to_have_text("3 / 3")
    expect(page.locator("[name=confirm]")).to_be_enabled()
    assert reviews(api, batch) == ["confirmed", "confirmed", "unreviewed"]
    press(page, "z", "z")
    expect(page.locator(".viewer .badge.edited")).to_be_visible()
    assert reviews(api, batch) == ["edited", "unreviewed", "unreviewed"]
    page.reload()
    page.click("[name=next]")
    expect(page.locator(".position")).to_have_text("2 / 3")


@both_languages
def test_a_save_from_an_older_tab_is_refused(visit, api):
    batch = analysed(api, {"a.png": photo(YELLOW)})
    page = visit(address(batch, "?source=a.png"))
    expect(page.locator(".finding .what")).to_have_text(page.verdicts("mosaic light"))
    graded = {"box": findings(api, batch, "a.png")[0]["box"], "organ": "leaf", "disease": "mosaic", "grade": "severe"}
    api.put(f"{batch}/item?source=a.png", json={"findings": [graded]}).raise_for_status()
    page.click("[name=confirm]")
    expect(page.locator("#toast")).to_have_text(page.says("stale", "errors"))
    expect(page.locator(".finding .what")).to_have_text(page.verdicts("mosaic severe"))
    assert reviews(api, batch) == ["edited"]


@both_languages
def test_organ_disease_and_area_agree(visit, api):
    batch = analysed(api, {"a.png": photo(RED)}, model="areas")
    page = visit(address(batch, "?source=a.png"))
    rows = page.locator(".finding .what")
    expect(page.locator(".side [name=disease-rust]")).to_be_visible()
    expect(page.locator("[name=disease-rot]")).to_have_count(0)
    press(page, "o")
    expect(page.locator("#toast")).to_contain_text(page.term("rot"))
    press(page, "l", "o", "d")
    expect(page.locator("[name=add-leaf]")).to_have_attribute("aria-pressed", "true")
    drag(page, (128, 100), (192, 168))
    expect(rows).to_have_count(2)
    assert [(f["organ"], f["disease"]) for f in findings(api, batch, "a.png")] == [
        ("fruit", "rot"),
        ("leaf", "healthy"),
    ]
    press(page, "ArrowUp", "l")
    expect(rows.first).to_contain_text(page.term("unidentified"))
    page.fill("[name=area]", "0")
    press(page, "Enter")
    expect(rows).to_have_text(page.verdicts("healthy", "healthy"))


@everywhere
def test_a_box_is_moved_and_resized_and_a_photo_removed_with_undo(visit, api):
    batch = analysed(api, THREE, model="areas")
    (before, _), page = findings(api, batch, "a.png"), visit(address(batch, "?source=a.png"))
    x0, y0, x1, y1 = before["box"]
    page.wait_for_selector(".grip")
    with page.expect_response("**/item?*"):
        drag(page, ((x0 + x1) / 2, y1), ((x0 + x1) / 2 + 5, y1 + 6))
    expect(page.locator(".viewer .badge.edited")).to_be_visible()
    with page.expect_response("**/item?*"):
        drag(page, (x1 + 5, y1 + 6), (x1, y1 + 10))
    moved, _ = findings(api, batch, "a.png")
    assert moved["box"] == pytest.approx([x0 + 5, y0 + 6, x1, y1 + 10], abs=1)
    assert (moved["disease"], moved["area_pct"]) == ("rust", before["area_pct"])
    press(page, "z", "z")
    expect(page.locator(".viewer .badge.edited")).to_have_count(0)

    page.click("[name=removePhoto]")
    expect(page.locator(".position")).to_have_text("1 / 2")
    page.click("[name=undoRemoval]")
    expect(page.locator(".position")).to_have_text("1 / 3")
    page.click("[name=removePhoto]")
    expect(page.locator(".position")).to_have_text("1 / 2")
    page.click(".viewer [name=close]")
    expect(page.locator(".heading")).to_contain_text(page.says("photoCount", n=2))
    assert "a.png" not in api.get(f"{batch}/results/findings.csv").text
    page.click(".names summary")
    page.click("[name=putBack]")
    expect(page.locator(".tile")).to_have_count(3)


@both_languages
def test_a_finding_is_explained_without_scrolling_among_a_hundred(visit, api, models, tmp_path):
    both = {"second_disease": "rust", "first_grade": "moderate", "first_area_pct": 9, "second_grade": "light"}
    scab = Finding(organ="leaf", disease="scab", confidence=0.96, box=(0, 0, 24, 18), grade="moderate", area_pct=12)
    crowd = [
        Finding(organ="leaf", disease="healthy", confidence=0.9, box=(x, y, x + 24, y + 18), grade="healthy")
        for x in range(0, 250, 25)
        for y in range(0, 190, 19)
    ]
    crowd[-2:] = [
        replace(scab, **changes)
        for changes in (
            {"area_estimated": True, "doubtful": True},
            both | {"second_area_pct": 3, "box": (9, 9, 50, 50)},
        )
    ]
    results = write_results(tmp_path, {"a.png": photo(GREEN)}, models[1], crowd)
    (batch,) = api.post("/api/folders", json={"path": str(results)}).json()
    for screen in (PHONE, WIDE):
        page = visit(f"#/batch/{batch['id']}?source=a.png", screen)
        shown = {
            "grade": f"{page.term('moderate')} · {page.says('areaBetween', **{'from': 5, 'to': 25})}",
            "area": page.says("areaEstimated", n="12.0"),
            "confidence": page.says("barelySure", share="96%"),
            "next": DISEASES["scab"].next_step[page.language],
        }
        for name, words in shown.items():
            expect(page.locator(f"[data-of={name}]")).to_have_text(words)
            expect(page.locator(f"[data-of={name}]")).to_be_in_viewport(ratio=0.95)
        for control in ("[name=finding-98]", "[name=confirm]", ".badge.doubtful"):
            expect(page.locator(".viewer").locator(control)).to_be_in_viewport(ratio=0.95)
        expect(page.locator(".label")).to_have_count(1)
        press(page, "ArrowDown")
        expect(page.locator("[data-of=second]")).to_contain_text(page.term("light"))
        expect(page.locator("[data-of=next]")).to_be_in_viewport(ratio=0.95)
    expect(page.locator(".side [name=grade-severe]")).to_be_in_viewport(ratio=1)
    page.select_option("[name=second_grade]", "severe")
    expect(page.locator("[data-of=second]")).to_contain_text(page.term("severe"))
    expect(page.locator("[data-of=first]")).to_contain_text(page.term("moderate"))
    dataset = zipfile.ZipFile(io.BytesIO(api.get(f"/api/batches/{batch['id']}/dataset.zip").content))
    assert b"severe" in dataset.read("details.json")
    press(page, "ArrowUp", "i")
    expect(page.locator("[name=finding-98] .what")).to_have_text(page.verdicts("unidentified moderate"))


@both_languages
def test_limits_stand_by_the_model_and_the_guide_tells_organs_apart(visit):
    page = visit()
    page.check("[value=lesions]")
    expect(page.locator(".limits")).to_contain_text("It counts lesions")
    page.click("a[href='#/diseases']")
    scab = page.locator(".disease", has=page.locator("h2", has_text=page.term("scab")))
    expect(scab).to_contain_text(DISEASES["scab"].confused_with[page.language])
    leaf, fruit = scab.locator(".finders small").all_inner_texts()
    assert "lesions" in fruit and "lesions" not in leaf


def test_chips_count_photos_heed_each_other_and_outlast_a_change_of_language(visit, api):
    batch = analysed(api, {"a.png": photo(RED, RED, YELLOW), "b.png": photo(YELLOW, GREEN), "c.png": photo(GREEN)})
    page = visit(address(batch))
    expect(page.locator(".chip b")).to_have_text(
        ["2", "2", "2", "1", "3"]
    )  # mosaic, healthy; light, severe; unreviewed
    page.click("[name=grade-severe]")
    expect(page.locator(".chip b")).to_have_text(["1", "2", "1", "1"])
    page.click("[name=language]")
    expect(page.locator(".chip[aria-pressed=true]")).to_have_text("重度1")
    expect(page.locator(".tile")).to_have_count(1)


@both_languages
def test_two_analyses_stand_side_by_side(visit, api):
    first = analysed(api, THREE)
    second = analysed(api, {}, copy_of=first.split("/")[-1], model="areas")
    page = visit(address(second, "/compare"))
    expect(page.locator(".figure")).to_have_text(page.says("differing", n=2, shared=3))
    expect(page.locator(".pair .tag").first).to_have_text(page.term("rust"))
    expect(page.locator(".pair").first.locator(".tile").last).to_contain_text(page.term("mosaic"))
    page.check("[name=all]")
    expect(page.locator(".pair")).to_have_count(3)
