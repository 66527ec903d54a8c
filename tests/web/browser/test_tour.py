"""The page's main routes, from dropping photos to downloading results."""

import base64

import pytest
from support.models import GREEN, RED, YELLOW
from support.page import photo
from support.videos import row_of_leaves, walk_past, write_video
from support.visits import MARKUP, choose, drag, everywhere, expect, press, write_files


@everywhere
def test_a_folder_is_filtered_reviewed_and_downloaded(visit, tmp_path):
    files = {"north/a.png": photo(GREEN, YELLOW, RED), "south/a.png": photo(GREEN), "cut.jpg": b"", "._a.png": b"x"}
    page = visit()
    choose(page, "folder", write_files(tmp_path / "果园", files | {"notes.txt": b"x"}))
    expect(page.locator("h1")).to_have_text("果园")
    expect(page.locator(".tile")).to_contain_text(["cut.jpg", "north/a.png", "south/a.png"])
    expect(page.locator(".names")).to_contain_text(f"notes.txt – {page.says('fate_not_media')}")
    page.click("[name=grade-severe]")
    expect(page.locator(".tile")).to_have_count(1)
    page.click(".tile")
    rows = page.locator(".finding .what")
    expect(rows).to_have_text(page.verdicts("healthy", "mosaic light", "mosaic severe"))

    press(page, "2", "ArrowUp", "r", "1", "Shift+S", "ArrowUp", "Delete", "z", "Delete", "d")
    expect(page.locator(".prompt")).to_be_visible()
    drag(page, (128, 144), (192, 168))
    reviewed = page.verdicts("rust+scab light", "mosaic severe", "healthy")
    expect(rows).to_have_text(reviewed)
    page.reload()
    expect(rows).to_have_text(reviewed)
    page.click("[name=confirm]")
    expect(page.locator(".tile .confirmed")).to_have_count(1)

    page.click("[name=download]")
    (added,) = [
        row for row in page.download("findings.csv") if row["disease"] == "healthy" and "north" in row["source"]
    ]
    assert [float(added[side]) for side in ("x0", "y0", "x1", "y1")] == pytest.approx([128, 144, 192, 168], abs=1)
    assert {"cut.jpg", "notes.txt", "south/a.png"} < {row["source"] for row in page.download("photos.csv")}


def test_one_dropped_photo_opens_with_zoom_and_layers(visit):
    page = visit()
    page.check("[value=areas]")
    page.locator("[name=confidence]").fill("0.6")
    page.evaluate(
        """(content) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], "a.png"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        base64.b64encode(photo(RED)).decode(),
    )
    expect(page.locator(".side .symptoms")).to_contain_text("yellow to orange")
    expect(page.locator(".heading")).to_contain_text("model areas, least confidence 60%")
    for key, layer in (("k", ".stage .lesions"), ("x", ".stage .label")):
        expect(page.locator(layer)).to_be_visible()
        press(page, key)
        expect(page.locator(layer)).to_be_hidden()
    width = page.locator(".layer").bounding_box()["width"]
    page.click(".tools [name=add]")
    assert page.locator(".layer").bounding_box()["width"] == pytest.approx(1.6 * width, abs=1)
    page.fill("[name=area]", "3")
    press(page, "Enter")
    expect(page.locator(".finding .what")).to_have_text("Rust · Light")
    page.go_back()
    expect(page.locator(".tile .edited")).to_be_visible()
    page.click("[name=again]")
    page.check("[value=grades]")
    page.click(".sheet .primary")
    expect(page.locator(".tile")).to_contain_text("Mosaic")


def test_a_dropped_folder_is_read_to_its_end_and_the_gallery_pages(visit, tmp_path):
    (folder := tmp_path / "block/tree-1").mkdir(parents=True)
    for number in range(105):  # browsers list a folder a hundred entries at a time
        (folder / f"{number}.png").write_bytes(photo(GREEN) + bytes(number))
    page = visit()
    page.wait_for_selector(".drop")
    dropped = {"x": 300, "y": 300, "data": {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", dropped | {"type": step})
    expect(page.locator("[name=disease-healthy] b")).to_have_text("105")
    expect(page.locator("h1")).to_have_text("block")
    page.locator(".tile").nth(59).click()
    page.wait_for_selector(".position")
    press(page, "ArrowRight")
    expect(page.locator(".position")).to_have_text("61 / 105")


def test_names_stay_text(visit):
    page = visit()
    page.check("[value=odd]")
    page.fill("[name=name]", MARKUP)
    choose(page, "files", {"a&b #1%.png": photo(GREEN, YELLOW)})
    expect(page.locator(".finding .what")).to_have_text([MARKUP, "constructor"])
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".layer img")).to_have_js_property("naturalWidth", 256)
    assert page.locator("[onerror]").count() == 0


def test_a_video_is_counted_and_plays(visit, tmp_path):
    page = visit()
    choose(page, "files", {"walk.mp4": write_video(tmp_path / "a.mp4", walk_past(row_of_leaves(6), 12)).read_bytes()})
    expect(page.locator("[name=disease-mosaic]")).to_be_visible()
    page.click(".chip:has-text('walk.mp4')")
    expect(page.locator("video")).to_have_js_property("ended", True)


def test_the_live_camera_finds_keeps_outlives_its_batch_and_reports_its_loss(visit, api):
    page = visit()
    page.click("nav >> text=Camera")
    page.click("[name=start]")
    expect(page.locator(".live .label")).to_contain_text(["Healthy", "Mosaic · Severe"])
    page.click("[name=shutter]")
    expect(page.get_by_text("1 photo kept")).to_be_visible()
    first = page.get_attribute(".under a", "href")
    api.delete(first.replace("#/batch", "/api/batches")).raise_for_status()
    page.click("[name=shutter]")
    expect(page.locator(".under a")).not_to_have_attribute("href", first)
    page.evaluate("document.querySelector('video').srcObject.getTracks()[0].stop()")
    expect(page.locator(".cover")).to_contain_text("The camera was lost")
    expect(page.locator(".live .label")).to_have_count(0)
    page.click("text=1 photo kept")
    expect(page.locator(".tile")).to_contain_text("Mosaic")
