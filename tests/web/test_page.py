"""The page in real Chromium, against the real command."""

import base64
import re

import pytest
from support.models import GREEN, RED, YELLOW, colour_model
from support.page import PHONE, WIDE, chromium, find_chromium, photo, serving
from support.videos import row_of_leaves, walk_past, write_video

from pomoscope.records import Category
from pomoscope.web.app import STATIC

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(not find_chromium(), reason="needs Chromium")

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def site(tmp_path_factory, models):
    folder = tmp_path_factory.mktemp("site")
    (folder / "camera.mjpeg").write_bytes(photo(GREEN, RED, format="JPEG"))
    odd = colour_model(folder / "odd", name="odd", categories=[Category(MARKUP), Category("constructor")])
    options = [part for model in (*models, odd) for part in ("--model", model)]
    with serving(folder / "work", *options) as server, chromium(folder / "camera.mjpeg") as browser:
        yield server, browser


@pytest.fixture
def visit(site):
    """Opens the page, and fails the test on any error in its scripts or any request to another address."""
    server, browser = site
    pages, faults = [], []

    def visit(screen=WIDE, locale="en-GB", script=""):
        pages.append(page := browser.new_page(locale=locale, reduced_motion="reduce", **screen))
        page.set_default_timeout(60_000)
        page.add_init_script(script)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: server.url in request.url or faults.append(request.url))
        page.goto(server.url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert faults == []


def choose(page, kind, files):
    chosen = [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files.items()]
    page.locator(f"input[name={kind}]").set_input_files(chosen)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_folder_is_filtered_reviewed_and_downloaded(visit, tmp_path):
    files = {"north/a.png": photo(GREEN, YELLOW, RED), "south/a.png": photo(GREEN), "cut.jpg": b"", "._a.png": b"x"}
    for name, content in (files | {"notes.txt": b"x"}).items():
        (tmp_path / "果园" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "果园" / name).write_bytes(content)
    page = visit()
    page.locator("input[name=folder]").set_input_files(tmp_path / "果园")
    expect(page.locator("h1")).to_have_text("果园")
    expect(page.locator(".tile")).to_contain_text(["the file is empty", "north/a.png", "south/a.png"])
    expect(page.get_by_text("1 file was left out")).to_be_visible()
    page.click("[name=grade-severe]")
    expect(page.locator(".tile")).to_have_count(1)
    page.click(".tile")
    rows = page.locator(".finding .what")
    expect(rows).to_have_text(["HealthyLeaf", "MosaicLeaf · Light", "MosaicLeaf · Severe"])

    press(page, "2", "ArrowUp", "r", "1", "Shift+S", "ArrowUp", "Delete", "z", "Delete", "d")
    expect(page.locator(".prompt")).to_be_visible()
    picture = page.locator(".layer").bounding_box()
    page.mouse.move(picture["x"] + picture["width"] / 2, picture["y"] + picture["height"] * 0.75)
    page.mouse.down()
    page.mouse.move(picture["x"] + picture["width"] * 0.75, picture["y"] + picture["height"] * 0.875, steps=3)
    page.mouse.up()
    reviewed = ["Rust + ScabLeaf · Light", "MosaicLeaf · Severe", "HealthyLeaf"]
    expect(rows).to_have_text(reviewed)
    page.reload()
    expect(rows).to_have_text(reviewed)
    press(page, "Enter")
    expect(page.locator(".tile .confirmed")).to_have_count(1)

    page.click("[name=download]")
    with page.expect_download() as download:
        page.click("[name='findings.csv']")
    added = download.value.path().read_text("utf-8-sig").splitlines()[3].split(",")
    assert added[2] == "healthy"
    assert [float(value) for value in added[9:13]] == pytest.approx([128, 144, 192, 168], abs=1)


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
    expect(page.locator(".heading")).to_contain_text("model areas, confidence 60%")
    for key, layer in (("k", ".stage .lesions"), ("x", ".stage .label")):
        expect(page.locator(layer)).to_be_visible()
        press(page, key)
        expect(page.locator(layer)).to_be_hidden()
    width = page.locator(".layer").bounding_box()["width"]
    page.click(".tools [name=add]")
    assert page.locator(".layer").bounding_box()["width"] == pytest.approx(1.6 * width, abs=1)
    page.fill("[name=area]", "3")
    press(page, "Enter")
    expect(page.locator(".finding .what")).to_have_text("RustLeaf · Light · 3.0%")
    page.go_back()
    expect(page.locator(".tile .edited")).to_be_visible()
    page.click("[name=again]")
    page.check("[value=grades]")
    page.click(".sheet .primary")
    expect(page.locator(".tile")).to_contain_text("Mosaic")


def test_a_dropped_folder_is_read_to_its_end_and_the_gallery_pages(visit, tmp_path):
    (folder := tmp_path / "block/tree-1").mkdir(parents=True)
    for number in range(105):  # browsers list a folder a hundred entries at a time
        (folder / f"{number}.png").write_bytes(photo(GREEN))
    page = visit()
    page.wait_for_selector(".drop")
    drag = {"x": 300, "y": 300, "data": {"items": [], "files": [str(folder.parent)], "dragOperationsMask": 1}}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", drag | {"type": step})
    expect(page.locator("[name=disease-healthy] b")).to_have_text("105")
    expect(page.locator("h1")).to_have_text("block")
    page.locator(".tile").nth(59).click()
    press(page, "ArrowRight")
    expect(page.locator(".position")).to_have_text("61 / 105")


def test_names_stay_text(visit):
    page = visit()
    page.check("[value=odd]")
    page.fill("[name=name]", MARKUP)
    choose(page, "files", {"a&b #1%.png": photo(GREEN, YELLOW)})
    expect(page.locator(".finding b")).to_have_text([MARKUP, "constructor"])
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".layer img")).to_have_js_property("naturalWidth", 256)
    assert page.locator("[onerror]").count() == 0


def test_a_video_is_counted_and_plays(visit, tmp_path):
    page = visit()
    choose(page, "files", {"walk.mp4": write_video(tmp_path / "a.mp4", walk_past(row_of_leaves(6), 12)).read_bytes()})
    expect(page.locator("[name=disease-mosaic] b")).to_have_text("4")
    page.click(".chip:has-text('walk.mp4')")
    expect(page.locator("video")).to_have_js_property("ended", True)


def test_sending_can_be_cancelled_and_tried_again(visit):
    page = visit()
    page.route("**/files?name=b.png", lambda route: None)  # never answered
    with page.expect_response("**/files?name=a.png"):
        choose(page, "files", {"a.png": photo(GREEN), "b.png": photo(RED)})
    expect(page.locator(".progress")).to_contain_text("Sending")
    page.click("[name=cancel]")
    expect(page.get_by_text("b.png: cancelled")).to_be_visible()
    page.unroute("**/files?name=b.png")
    page.click("[name=retry]")
    expect(page.locator(".tile")).to_have_count(2)


def test_the_live_camera_finds_keeps_and_reports_its_loss(visit):
    page = visit()
    page.click("nav >> text=Camera")
    page.click("[name=start]")
    expect(page.locator(".live .label")).to_contain_text(["Healthy", "Mosaic · Severe"])
    page.click("[name=shutter]")
    expect(page.get_by_text("1 photo kept")).to_be_visible()
    page.evaluate("document.querySelector('video').srcObject.getTracks()[0].stop()")
    expect(page.locator(".cover")).to_contain_text("The camera was lost")
    expect(page.locator(".live .label")).to_have_count(0)
    page.click("text=1 photo kept")
    expect(page.locator(".tile")).to_contain_text("Mosaic")


def test_a_phone_without_live_video_sends_audits_and_surveys_in_chinese(visit):
    page = visit(PHONE, "zh-CN", "delete Navigator.prototype.mediaDevices")  # as on any address but loopback

    def shows(selector, words):
        expect(page.locator(selector).first).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    shows("h1", "苹果树")
    page.tap("nav >> text=相机")
    shows(".cover", "请直接拍照")
    assert page.get_attribute("input[name=capture]", "capture") == "environment"
    choose(page, "capture", {"image.png": photo(YELLOW, GREEN)})
    shows(".finding", "花叶病")
    page.tap(".viewer [name=close]")
    page.wait_for_url(lambda url: "?" not in url)
    choose(page, "files", {f"{n}.png": photo(YELLOW, GREEN, shift=n) for n in range(1, 6)})
    shows(".heading", "6 张照片")
    page.tap(".tabs >> text=抽检")
    page.tap("[name=draw]")
    page.tap("[name=check]")
    for number in range(1, 7):
        shows(".position", f"{number} / 6")
        page.tap("[name=confirm]")
    shows(".figure", "6 / 6")
    page.wait_for_url(lambda url: "?" not in url)
    page.tap("a.primary")
    page.tap("[name=survey]")
    shows("tbody tr", "50.0")
    shows("ul.notice", "已抽检")
    page.tap("[name=language]")
    shows("h2.section", "Mosaic")
    page.tap("nav >> text=Diseases")
    shows(".disease", "virus")


def test_both_languages_have_every_phrase(visit):
    english, chinese = visit().evaluate(
        "Promise.all(['en', 'zh'].map(async (code) => (await import(`/static/text/${code}.js`)).default))"
    )
    for part in ("phrases", "terms", "models"):
        assert english[part].keys() == chinese[part].keys()
    for key, phrase in english["phrases"].items():
        assert set(re.findall(r"{\w+}", str(phrase))) == set(re.findall(r"{\w+}", chinese["phrases"][key]))
    used = {key for path in STATIC.rglob("*.js") for key in re.findall(r'\bt\("(\w+)"', path.read_text("utf-8"))}
    assert used <= english["phrases"].keys()
